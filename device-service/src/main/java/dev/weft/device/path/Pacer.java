package dev.weft.device.path;

import dev.weft.api.internal.v1.Impairment;
import dev.weft.api.internal.v1.Loss;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one route to the rate limits on its path. As under link-level flow control, its senders
 * wait, and nothing is queued or lost.
 */
final class Pacer {
  /** A limit, and the way to the port that has it. A partition's is the sender's own. */
  private record Limit(Throttle throttle, @Nullable Fate heldAt) {}

  private final Route route;
  private final List<Limit> limits = new ArrayList<>();
  private long restUntil;
  private @Nullable Fate slowest;
  private long uncountedWait;

  Pacer(Route route, List<Leg> legs) {
    this.route = route;
    for (Leg leg : legs) {
      for (Impairment impairment : leg.path().getImpairmentsList()) {
        if (impairment.getFault().hasRateLimit()) {
          Fate heldAt = Fate.plain(leg.found).endingAt(impairment.getHop(), Loss.Cause.NONE);
          limits.add(new Limit(route.owner.finder.throttles().of(impairment), heldAt));
        }
      }
    }
    if (route.path().getRateLimitMbps() > 0) {
      limits.add(
          new Limit(new Throttle(route.path().getRateLimitMbps() * 1_000_000L, () -> {}), null));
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
        slowest = limit.heldAt;
        uncountedWait = Math.min(paidAt - now, limit.throttle.nanosFor(octets));
      }
    }
  }

  /** A sender has to wait, which counts at the port that holds it back. */
  void countWait() {
    if (slowest != null && uncountedWait > 0) {
      route.owner.transmitter.tally(slowest).waitNanos += uncountedWait;
      uncountedWait = 0;
    }
  }
}
