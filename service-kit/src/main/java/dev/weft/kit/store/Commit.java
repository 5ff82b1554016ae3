package dev.weft.kit.store;

import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Rows on their way to PostgreSQL. They are retried until they arrive, and never undone. */
public final class Commit {
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(200);

  final CompletableFuture<Void> durable;
  private final BooleanSupplier isWriting;

  public Commit(CompletableFuture<Void> durable, BooleanSupplier isWriting) {
    this.durable = durable;
    this.isWriting = isWriting;
  }

  /** Blocks until the rows are committed, or throws UNAVAILABLE once PostgreSQL is away. */
  public void await() {
    while (!Waits.within(durable, CHECK_INTERVAL)) {
      if (!isWriting.getAsBoolean()) {
        throw ApiException.unavailable(
            "OUTCOME_UNKNOWN",
            "PostgreSQL is not taking writes, so this change may or may not last. Repeat the call"
                + " with the same Idempotency-Key, or read the resource once Weft is ready.");
      }
    }
  }

  /**
   * Runs an action once the rows are committed, however long that takes. It may run on the
   * journal's thread, so it must not block.
   */
  public void whenDurable(Runnable action) {
    var _ =
        durable
            .thenRun(action)
            .exceptionally(
                failure -> {
                  var _ = ApiException.from(failure); // Logs it.
                  return null;
                });
  }
}
