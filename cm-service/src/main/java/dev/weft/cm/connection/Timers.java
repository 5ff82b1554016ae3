package dev.weft.cm.connection;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The time as the state machines know it, and their deadlines. It moves only when it is told. */
public final class Timers {
  private final NavigableSet<Timer> running =
      new TreeSet<>(
          Comparator.<Timer>comparingLong(timer -> timer.dueNanos)
              .thenComparingLong(timer -> timer.order));
  private long nowNanos;
  private long started;
  private Instant wallTime;

  public Timers(Instant wallTime) {
    this.wallTime = wallTime;
  }

  /** One deadline, which can be set again and again. */
  public final class Timer {
    private long dueNanos;
    private long order;
    private Runnable action = () -> {};

    /** Replaces whatever this timer was set to do. */
    public void start(Duration delay, Runnable action) {
      stop();
      this.action = action;
      dueNanos = nowNanos + delay.toNanos();
      order = ++started;
      running.add(this);
    }

    public void stop() {
      running.remove(this);
    }
  }

  public Timer newTimer() {
    return new Timer();
  }

  /** The time of day, for records. Deadlines do not depend on it. */
  public Instant wallTime() {
    return wallTime;
  }

  /** Sets the time, given in nanoseconds since this object was made, and runs what is due. */
  public void advance(long nowNanos, Instant wallTime) {
    this.nowNanos = nowNanos;
    this.wallTime = wallTime;
    while (nanosToNext() <= 0) {
      running.removeFirst().action.run();
    }
  }

  /** The wait until a timer is due, or the largest long if none runs. */
  public long nanosToNext() {
    return running.isEmpty() ? Long.MAX_VALUE : running.first().dueNanos - nowNanos;
  }
}
