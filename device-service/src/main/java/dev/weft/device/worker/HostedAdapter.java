package dev.weft.device.worker;

import dev.weft.device.offload.Engine;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.error.ApiException;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** An adapter as other threads see it: every use of it is a task on its loop. */
public final class HostedAdapter {
  final Engine engine;
  private final Shard shard;
  private final Verbs verbs;

  /** Why it takes no more calls. Only its loop reads and writes this. */
  private @Nullable ApiException closed;

  HostedAdapter(Shard shard, Verbs verbs, Engine engine) {
    this.shard = shard;
    this.verbs = verbs;
    this.engine = engine;
  }

  /** Runs a task on the loop, and waits for its result. */
  public <T> T call(BiFunction<Verbs, Engine, T> task) {
    return shard
        .loop()
        .call(
            () -> {
              if (closed != null) {
                throw closed;
              }
              return task.apply(verbs, engine);
            });
  }

  /** Runs a task on the loop without waiting for it. */
  public void execute(Runnable task) {
    shard.loop().execute(task);
  }

  static ApiException deleted() {
    return ApiException.notFound("ADAPTER_NOT_FOUND", "The adapter has been deleted.");
  }

  /** Stops it for a shutdown, leaving its rows and files. */
  void close(ApiException why) {
    closed = why;
    verbs.close(why);
  }

  /** Resets its streams, and deletes its rows and files. */
  void destroy() {
    engine.releaseAll();
    close(deleted());
    verbs.purge();
  }
}
