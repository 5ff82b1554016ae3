package dev.weft.device.path;

import com.google.common.collect.MapMaker;
import dev.weft.api.internal.v1.Impairment;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The rate limits on cables. Each worker books all workers' traffic, so together they keep one. */
public final class Throttles {
  private static final Executor SOON = CompletableFuture.delayedExecutor(2, TimeUnit.MILLISECONDS);

  private final Map<String, Throttle> byKey = new MapMaker().weakValues().makeMap();
  private final AtomicBoolean shareIsDue = new AtomicBoolean();
  private volatile @Nullable Consumer<Map<String, Long>> others;

  /** Passes on, from now on, how many bytes this worker has put through each limit. */
  public void shareWith(Consumer<Map<String, Long>> otherWorkers) {
    others = otherWorkers;
  }

  /** Books what another worker has sent. */
  public void book(Map<String, Long> octetsByKey) {
    octetsByKey.forEach(
        (key, octets) -> {
          Throttle throttle = byKey.get(key);
          if (throttle != null) {
            throttle.bookForOthers(octets);
          }
        });
  }

  /** The one throttle of a rate limit, for as long as a route holds it. */
  Throttle of(Impairment limit) {
    return byKey.computeIfAbsent(
        limit.getKey(),
        _ -> new Throttle(limit.getFault().getRateLimit().getBitsPerSecond(), this::shareSoon));
  }

  private void shareSoon() {
    Consumer<Map<String, Long>> to = others;
    if (to != null && shareIsDue.compareAndSet(false, true)) {
      SOON.execute(() -> share(to));
    }
  }

  private void share(Consumer<Map<String, Long>> to) {
    shareIsDue.set(false);
    Map<String, Long> octets = new HashMap<>();
    byKey.forEach((key, throttle) -> octets.put(key, throttle.takeUnshared()));
    octets.values().removeIf(count -> count == 0);
    to.accept(octets);
  }
}
