package dev.weft.kit.error;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Blocks a call's thread on a future, and passes its failure on as an {@link ApiException}. */
public final class Waits {
  private Waits() {}

  /** Waits for as long as it takes. */
  public static <T> T get(Future<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw ApiException.from(e);
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  /** Says whether the future succeeded within the limit. */
  public static boolean within(Future<?> future, Duration limit) {
    long start = System.nanoTime();
    try {
      if (future instanceof CompletableFuture<?> pending
          && !pending.isDone()
          && limit.compareTo(Doze.LONGEST) > 0) {
        Doze.on(pending);
      }
      future.get(limit.toNanos() - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
      return true;
    } catch (TimeoutException e) {
      return false;
    } catch (ExecutionException e) {
      throw ApiException.from(e);
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  /** Keeps the thread's interrupt, and returns the error for its caller. */
  public static ApiException interrupted() {
    Thread.currentThread().interrupt();
    return ApiException.shuttingDown();
  }
}
