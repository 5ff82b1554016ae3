package dev.weft.device.path;

import dev.weft.api.internal.v1.Impairment;
import dev.weft.api.internal.v1.Loss;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps one route to the rate limits on its path. As under link-level flow control, its senders
 * wait, and nothing is queued or lost.
 */
final class Pacer {
  private static final int AT_SENDER = -1;

  /** A limit, and the index of the port that has it. A partition's is the sender's own. */
  private record Limit(Throttle throttle, int hop) {}

  private final Route route;
  private final List<Limit> limits = new ArrayList<>();
  private long restUntil;
  private int slowestHop = AT_SENDER;
  private long uncountedWait;

  Pacer(Route route) {
    this.route = route;
    for (Impairment impairment : route.path().getImpairmentsList()) {
      if (impairment.getFault().hasRateLimit()) {
        limits.add(new Limit(route.owner.finder.throttle(impairment), impairment.getHop()));
      }
    }
    if (route.path().getRateLimitMbps() > 0) {
      limits.add(new Limit(new Throttle(route.path().getRateLimitMbps() * 1_000_000L), AT_SENDER));
    }
  }

  /** When the route may send again. */
  long restUntil() {
    return restUntil;
  }

  long octetsPerTurn() {
    long octets = Long.MAX_VALUE;
    for (Limit limit : limits) {
      octets = Math.min(octets, limit.throttle.octetsPerTurn());
    }
    return octets;
  }

  void pay(long octets, long now) {
    for (Limit limit : limits) {
      long paidAt = now + limit.throttle.book(octets);
      if (paidAt > restUntil) {
        restUntil = paidAt;
        slowestHop = limit.hop;
        uncountedWait = Math.min(paidAt - now, limit.throttle.nanosFor(octets));
      }
    }
  }

  /** A sender has to wait, which counts at the port that holds it back. */
  void countWait() {
    if (slowestHop != AT_SENDER && uncountedWait > 0) {
      Fate held = Fate.plain(route.found()).endingAt(slowestHop, Loss.Cause.NONE);
      route.owner.transmitter.tally(held).waitNanos += uncountedWait;
      uncountedWait = 0;
    }
  }
}
