package dev.weft.device.path;

import dev.weft.api.internal.v1.Branch;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.v1.Route.Result;
import java.util.ArrayList;
import java.util.List;

/** A stretch that a packet crosses once: all of a unicast path, or one cable of a tree. */
final class Leg {
  final PathFinder.Found found;
  final List<Hazard> hazards = new ArrayList<>();

  /** The legs that each get a copy of what arrives at its end. */
  final List<Leg> next = new ArrayList<>(0);

  /** It begins at the sender. */
  final boolean isRoot;

  /** When the last packet that keeps its place arrives. Jitter does not let one overtake it. */
  long lastInOrder;

  /** The index in its path of the first port that no other leg counts. */
  private final int firstPort;

  private Leg(PathFinder.Found found, boolean isRoot, int firstPort) {
    this.found = found;
    this.isRoot = isRoot;
    this.firstPort = firstPort;
  }

  static List<Leg> allOf(PathFinder.Found whole) {
    if (!whole.path().getMulticast()) {
      return List.of(new Leg(whole, true, 0));
    }
    List<Leg> legs = new ArrayList<>();
    for (Branch branch : whole.path().getBranchesList()) {
      var found =
          new PathFinder.Found(
              branch.getPath(), whole.fabricUid(), whole.epoch(), whole.adapterChanges());
      var leg = new Leg(found, branch.getParent() < 0, branch.getFirstPort());
      if (!leg.isRoot) {
        legs.get(branch.getParent()).next.add(leg);
      }
      legs.add(leg);
    }
    return legs;
  }

  static boolean reachesAdapter(Path path) {
    return path.getResult() == Result.DELIVERED && path.getPeerAdapterUid() != 0;
  }

  Path path() {
    return found.path();
  }

  /** The fate on this leg, unless a fault picks it, of a packet that came by an earlier one. */
  Fate after(Fate before) {
    return new Fate(
        found, path().getPortIdsCount(), path().getLoss(), before.damagedAt(), firstPort);
  }
}
