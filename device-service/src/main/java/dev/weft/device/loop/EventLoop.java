package dev.weft.device.loop;

import dev.weft.kit.call.RequestId;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One thread that is the only writer of its adapters. It sleeps when there is nothing to do. */
public final class EventLoop implements Executor, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EventLoop.class);
  private static final int TASKS_BETWEEN_ALARMS = 256;
  private static final long NANOS_PER_MILLI = 1_000_000;
  private static final long SHORT_WAIT_NANOS = 100_000;
  private static final long NAP_NANOS = 20_000;

  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final NavigableSet<Alarm> alarms =
      new TreeSet<>(
          Comparator.<Alarm>comparingLong(alarm -> alarm.deadline)
              .thenComparingLong(alarm -> alarm.serial));
  private final LongSupplier clock;
  private final Poller poller = new Poller();
  private final Thread thread;
  private final boolean stepped;

  /** It waits in the poller, where an unpark would not reach it. */
  private volatile boolean polling;

  private volatile boolean closed;
  private boolean running = true;
  private long alarmsSet;

  public EventLoop(String name) {
    long originNanos = System.nanoTime();
    clock = () -> System.nanoTime() - originNanos;
    stepped = false;
    thread = Thread.ofPlatform().name(name).daemon().unstarted(this::run);
    thread.start();
  }

  /**
   * Makes a loop that is told the time. The calling thread is its own, and must {@link #step} it.
   */
  public EventLoop(LongSupplier clock) {
    this.clock = clock;
    stepped = true;
    thread = Thread.currentThread();
  }

  /** Nanoseconds since the loop began, so that {@link Long#MAX_VALUE} can mean "never". */
  public long now() {
    return clock.getAsLong();
  }

  /** Runs a task after those already queued. Once the loop has closed, it is dropped. */
  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    if (!Thread.currentThread().equals(thread)) {
      LockSupport.unpark(thread);
      if (polling) {
        poller.wake();
      }
    }
  }

  /** Its sockets, for its own thread alone. They are closed with it. */
  public Poller poller() {
    return poller;
  }

  /** Runs a task and waits for its result or its refusal. For other threads only. */
  public <T> T call(Supplier<T> task) {
    CompletableFuture<T> result = CompletableFuture.supplyAsync(task, RequestId.carriedTo(this));
    if (closed) {
      throw shuttingDown();
    }
    return Waits.get(result);
  }

  /** Runs a task and waits for it. For other threads only. */
  public void await(Runnable task) {
    var _ =
        call(
            () -> {
              task.run();
              return true;
            });
  }

  public static ApiException shuttingDown() {
    return ApiException.unavailable("SHUTTING_DOWN", "The worker is shutting down.");
  }

  /** Runs what is queued, then stops. */
  @Override
  public void close() {
    closed = true;
    if (stepped) {
      poller.closeAll();
      return;
    }
    execute(() -> running = false);
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    while (running) {
      try {
        turn();
      } catch (RuntimeException | InternalError e) {
        LOG.error("A task failed on {}", thread.getName(), e);
      }
    }
    poller.closeAll();
  }

  /** Runs some of the tasks that are queued, and then the alarms that are due. */
  public void step() {
    Runnable task;
    for (int i = 0; i < TASKS_BETWEEN_ALARMS && running && (task = tasks.poll()) != null; i++) {
      task.run();
    }
    long now = now();
    while (!alarms.isEmpty() && alarms.first().deadline <= now) {
      Alarm due = alarms.first();
      due.cancel();
      due.action.run();
    }
  }

  /** The wait until it has something to do, or the largest long if it has nothing. */
  public long nanosToWork() {
    return tasks.isEmpty() ? nanosToAlarm() : 0;
  }

  private void turn() {
    step();
    if (!running) {
      return;
    }
    if (!poller.isEmpty()) {
      poll();
    } else if (tasks.isEmpty()) {
      LockSupport.parkNanos(nanosToAlarm());
    }
  }

  private void poll() {
    long nanos = nanosToWork();
    if (poller.takeExpectation()) {
      nanos = Math.min(nanos, NAP_NANOS);
    }
    if (nanos >= NANOS_PER_MILLI) {
      polling = true; // Before the last look at the tasks, so that none is missed.
      try {
        poller.poll(tasks.isEmpty() ? Math.min(nanos / NANOS_PER_MILLI, Integer.MAX_VALUE) : 0);
      } finally {
        polling = false;
      }
    } else if (poller.poll(0) == 0 && nanos > 0) {
      // A selector waits in whole milliseconds.
      LockSupport.parkNanos(Math.min(nanos, SHORT_WAIT_NANOS));
    }
  }

  private long nanosToAlarm() {
    return alarms.isEmpty() ? Long.MAX_VALUE : alarms.first().deadline - now();
  }

  /** Makes an alarm that is not yet set. */
  public Alarm alarm(Runnable action) {
    return new Alarm(action);
  }

  /** A timer that only the loop's thread may use. */
  public final class Alarm {
    private final Runnable action;
    private long deadline = Long.MAX_VALUE;
    private long serial;

    private Alarm(Runnable action) {
      this.action = action;
    }

    /** Rings at this time, unless it is already set to ring sooner. */
    public void ringBy(long time) {
      if (time < deadline) {
        cancel();
        deadline = time;
        serial = alarmsSet++;
        alarms.add(this);
      }
    }

    public void cancel() {
      if (deadline != Long.MAX_VALUE) {
        alarms.remove(this);
        deadline = Long.MAX_VALUE;
      }
    }
  }
}
