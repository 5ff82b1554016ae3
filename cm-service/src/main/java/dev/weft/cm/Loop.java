package dev.weft.cm;

import dev.weft.cm.connection.Timers;
import dev.weft.kit.call.RequestId;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one thread that owns the connection manager. Each turn runs the timers and the tasks that are
 * queued, and then sends and saves all that they produced, in batches.
 */
final class Loop {
  private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
  private static final int MAX_QUEUED = 4_096;
  private static final Duration LONGEST_SLEEP = Duration.ofMillis(500);

  private final BlockingQueue<Runnable> queue = new ArrayBlockingQueue<>(MAX_QUEUED);
  private final Timers timers;
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private boolean stopping;

  Loop(Timers timers) {
    this.timers = timers;
  }

  void start(Runnable endOfTurn) {
    Thread.ofPlatform().name("cm").daemon().start(() -> turn(endOfTurn));
  }

  /** Queues a task, waiting while the queue is full. Once the loop has stopped, none runs. */
  void execute(Runnable task) {
    try {
      while (!queue.offer(task, LONGEST_SLEEP.toNanos(), TimeUnit.NANOSECONDS)) {
        refuseIfStopped();
      }
    } catch (InterruptedException e) {
      throw Waits.interrupted();
    }
  }

  /** Runs a task on the loop, and returns its result or throws its refusal. */
  <T> T call(Supplier<T> task) {
    return await(submit(task));
  }

  /** Runs a task on the loop, and does not wait for it. */
  <T> CompletableFuture<T> submit(Supplier<T> task) {
    return CompletableFuture.supplyAsync(task, RequestId.carriedTo(this::execute));
  }

  /** Runs a task on the loop, and waits for it. */
  void run(Runnable task) {
    await(CompletableFuture.runAsync(task, RequestId.carriedTo(this::execute)));
  }

  /** Waits for something that the loop will complete. */
  <T> T await(Future<T> future) {
    while (!Waits.within(future, LONGEST_SLEEP)) {
      refuseIfStopped();
    }
    return Waits.get(future);
  }

  /** Runs a last task, finishes that turn, and returns once the thread has ended. */
  void stop(Runnable lastTask) {
    execute(
        () -> {
          stopping = true;
          lastTask.run();
        });
    stopped.join();
  }

  private void turn(Runnable endOfTurn) {
    long start = System.nanoTime();
    List<Runnable> tasks = new ArrayList<>();
    try {
      while (!stopping) {
        long sleepNanos = Math.min(timers.nanosToNext(), LONGEST_SLEEP.toNanos());
        Runnable first = queue.poll(sleepNanos, TimeUnit.NANOSECONDS);
        guarded(() -> timers.advance(System.nanoTime() - start, Instant.now()));
        if (first != null) {
          tasks.add(first);
          queue.drainTo(tasks);
        }
        for (int i = 0; i < tasks.size() && !stopping; i++) {
          guarded(tasks.get(i));
        }
        tasks.clear();
        guarded(endOfTurn);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      stopped.complete(null);
    }
  }

  /** A bug in one connection's handling must not stop all the others. */
  static void guarded(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException e) {
      LOG.error("The connection manager failed inside", e);
    }
  }

  void refuseIfStopped() {
    if (stopped.isDone()) {
      throw ApiException.shuttingDown();
    }
  }
}
