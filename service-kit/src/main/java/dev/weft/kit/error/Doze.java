package dev.weft.kit.error;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A short wait, whose timer all waiters share. A virtual thread's own timeout wakes the JVM's timer
 * thread twice, which costs more than most calls do, and nearly every wait ends long before it.
 */
final class Doze {
  static final Duration LONGEST = Duration.ofMillis(50);

  private static final Executor LATER =
      CompletableFuture.delayedExecutor(LONGEST.toNanos(), TimeUnit.NANOSECONDS, Runnable::run);
  private static final Set<CompletableFuture<Boolean>> SLEEPERS = ConcurrentHashMap.newKeySet(256);
  private static final AtomicBoolean TIMER_SET = new AtomicBoolean();

  private Doze() {}

  /** Returns once the future is done, or at any time up to {@link #LONGEST} from now. */
  @SuppressWarnings("UndefinedEquals") // Each alarm equals only itself.
  static void on(CompletableFuture<?> future) throws InterruptedException, ExecutionException {
    var alarm = new CompletableFuture<Boolean>();
    SLEEPERS.add(alarm);
    if (!TIMER_SET.get() && TIMER_SET.compareAndSet(false, true)) {
      LATER.execute(Doze::wakeAll);
    }
    try {
      CompletableFuture.anyOf(future, alarm).get();
    } finally {
      SLEEPERS.remove(alarm);
    }
  }

  private static void wakeAll() {
    TIMER_SET.set(false); // First, so that whoever comes too late for this pass sets it again.
    SLEEPERS.forEach(alarm -> alarm.complete(true));
  }
}
