package dev.weft.fabric.faults;

import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.error.ApiException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles each fabric's faults when they fall due. A fabric has a sleeping virtual thread only
 * while something is still to come.
 */
final class FaultTimers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FaultTimers.class);
  private static final long LEAST_REST_MILLIS = 20;
  private static final long MOST_REST_MILLIS = 1_000;

  private final Consumer<LiveFabric> settle;
  private final Map<LiveFabric, Long> dueTimes = new HashMap<>(); // One for each thread.
  private boolean closed;

  /** Takes what brings a fabric's faults up to the present, and then calls {@link #set}. */
  FaultTimers(Consumer<LiveFabric> settle) {
    this.settle = settle;
  }

  /** Replaces a fabric's due time, which may be {@link Millis#NEVER}. It never blocks. */
  synchronized void set(LiveFabric fabric, long due) {
    if (dueTimes.replace(fabric, due) != null) {
      notifyAll();
    } else if (due != Millis.NEVER) {
      dueTimes.put(fabric, due);
      Thread.ofVirtual().name("faults").start(() -> run(fabric));
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    notifyAll();
  }

  private void run(LiveFabric fabric) {
    try {
      while (awaitDue(fabric)) {
        Thread.sleep(settleOnce(fabric));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Returns how long to rest: as long as the work took, so that a flap gets at most half of a
   * fabric's time. What falls due meanwhile is settled together.
   */
  private long settleOnce(LiveFabric fabric) {
    long began = System.currentTimeMillis();
    try {
      settle.accept(fabric);
      return Math.clamp(System.currentTimeMillis() - began, LEAST_REST_MILLIS, MOST_REST_MILLIS);
    } catch (RuntimeException e) {
      LOG.debug("The faults of {} wait: {}", fabric.name(), ApiException.from(e).getMessage());
      return MOST_REST_MILLIS;
    }
  }

  /** Returns false, and gives up the fabric's entry, once nothing is to come. */
  private synchronized boolean awaitDue(LiveFabric fabric) throws InterruptedException {
    while (true) {
      long due = dueTimes.getOrDefault(fabric, Millis.NEVER);
      if (closed || due == Millis.NEVER) {
        dueTimes.remove(fabric);
        return false;
      }
      long left = due - System.currentTimeMillis();
      if (left <= 0) {
        return true;
      }
      wait(left);
    }
  }
}
