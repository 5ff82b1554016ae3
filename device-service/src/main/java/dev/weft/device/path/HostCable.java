package dev.weft.device.path;

import dev.weft.api.internal.v1.Path;
import org.jspecify.annotations.Nullable;

/** The cable that an adapter's real sockets are taken to use: its state, and its counters. */
public final class HostCable {
  private final Route route;
  private @Nullable Fate outbound;
  private @Nullable Fate inbound;

  public HostCable(Route route) {
    this.route = route;
  }

  public Route route() {
    return route;
  }

  /** Says whether it is known to carry packets as the fabric now stands. */
  public boolean isUp() {
    return route.isCurrent() && route.delivers();
  }

  public void countSent(int packets, long octets) {
    if (outbound == null || !outbound.found().equals(route.found())) {
      outbound = Fate.plain(route.found());
    }
    route.owner.meters.sent(packets, octets);
    count(outbound, packets, octets);
  }

  /** No other adapter reports these packets' way here. */
  public void countReceived(int packets, long octets) {
    PathFinder.Found found = route.found();
    if (inbound == null || inbound.found().epoch() != found.epoch()) {
      Path back =
          found.path().toBuilder()
              .clearPortIds()
              .addAllPortIds(found.path().getPortIdsList().reversed())
              .build();
      inbound =
          Fate.plain(
                  new PathFinder.Found(
                      back, found.fabricUid(), found.epoch(), found.adapterChanges()))
              .copiedOn(0);
    }
    count(inbound, packets, octets);
  }

  private void count(Fate fate, int packets, long octets) {
    Fate.Tally tally = route.owner.transmitter.tally(fate);
    tally.packets += packets;
    tally.octets += octets;
  }
}
