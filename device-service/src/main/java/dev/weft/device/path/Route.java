package dev.weft.device.path;

import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Loss;
import dev.weft.api.internal.v1.Path;
import dev.weft.device.meters.Drop;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The way from one adapter's port to one address, whichever path that now takes. */
public final class Route {
  final Routes owner;
  final GetPathRequest request;

  /** What slows or harms its packets. Null on a clear path, which thus pays for none of it. */
  @Nullable Gauntlet gauntlet;

  private final List<Runnable> waiting = new ArrayList<>(0);
  private PathFinder.@Nullable Found found;

  Route(Routes owner, GetPathRequest request) {
    this.owner = owner;
    this.request = request;
  }

  /** Runs an action on the loop once the path is known and current, which may be at once. */
  public void whenCurrent(Runnable action) {
    if (isCurrent()) {
      action.run();
      return;
    }
    waiting.add(action);
    if (waiting.size() == 1) {
      owner.find(request, this::take);
    }
  }

  /** The latest path. There is one whenever a sender has its turn. */
  public Path path() {
    return found().path();
  }

  /** Says whether the latest path ends at an adapter. */
  public boolean reachesAdapter() {
    return Leg.reachesAdapter(path());
  }

  /** Says whether packets on the latest path can arrive at all. */
  public boolean delivers() {
    return reachesAdapter() && path().getLoss() == Loss.Cause.NONE;
  }

  public boolean violatesPartition() {
    return !path().getViolation().isEmpty();
  }

  /** Counts, at this route's own port, a packet that came in for a QP of another partition. */
  public void countForeignPkey() {
    owner.meters.dropped(Drop.BAD_PKEY);
    countAtOwnPort(Loss.Cause.QP_PKEY, tally -> tally.packets++);
  }

  /** Counts, at this route's own port, the marks of a packet that came in. */
  public void countCongestion(boolean fecn, boolean becn) {
    countAtOwnPort(
        Loss.Cause.NONE,
        tally -> {
          tally.fecns += fecn ? 1 : 0;
          tally.becns += becn ? 1 : 0;
        });
  }

  /** Says whether its path is known, and as the fabric now stands. */
  public boolean isCurrent() {
    return found != null && owner.finder.holds(found);
  }

  /** Asks for the current path, unless that has been done. */
  public void refresh() {
    if (waiting.isEmpty()) {
      whenCurrent(() -> {});
    }
  }

  PathFinder.Found found() {
    return Objects.requireNonNull(found);
  }

  /** An old path serves as well as a current one, if it names that port. */
  private void countAtOwnPort(Loss.Cause cause, Consumer<Fate.Tally> count) {
    Runnable action = () -> count.accept(owner.transmitter.tally(Fate.atOwnPort(found(), cause)));
    if (found != null && path().getPortIdsCount() > 0) {
      action.run();
    } else {
      whenCurrent(action);
    }
  }

  private void take(PathFinder.Found answer) {
    found = answer;
    if (gauntlet == null && Gauntlet.isNeeded(this)) {
      gauntlet = new Gauntlet(this);
    }
    if (gauntlet != null) {
      gauntlet.followPath();
    }
    List<Runnable> actions = List.copyOf(waiting);
    waiting.clear();
    actions.forEach(this::whenCurrent);
  }
}
