package dev.weft.device.worker;

import com.google.protobuf.Message;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.device.offload.Engine;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** An adapter as other threads see it: every use of it is a task on its loop. */
public final class HostedAdapter {
  final Engine engine;
  private final Shard shard;
  private final Verbs verbs;

  /** Why it takes no more calls. Only its loop reads and writes this. */
  private @Nullable ApiException closed;

  /** What its loop was last told. Only the directory's watch uses this. */
  private AdapterEntry entry;

  HostedAdapter(Shard shard, Verbs verbs, Engine engine, AdapterEntry entry) {
    this.entry = entry;
    this.shard = shard;
    this.verbs = verbs;
    this.engine = engine;
  }

  /** Runs a task on the loop, and waits for its result. */
  public <T> T call(BiFunction<Verbs, Engine, T> task) {
    return shard.loop().call(() -> run(task));
  }

  /** Like {@link #call}, for a user's change, which the adapter's model may delay or refuse. */
  public <T> T carry(Message request, BiFunction<Verbs, Engine, T> task) {
    CompletableFuture<T> outcome = call((_, _) -> verbs.hooks().carry(request, () -> run(task)));
    return Waits.get(outcome);
  }

  /** Runs a task on the loop without waiting for it. */
  public void execute(Runnable task) {
    shard.loop().execute(task);
  }

  static ApiException deleted() {
    return ApiException.notFound("ADAPTER_NOT_FOUND", "The adapter has been deleted.");
  }

  /** Returns once its loop has acted on the faults and the ports of a newer entry. */
  void follow(AdapterEntry next) {
    if (!next.getFaultsList().equals(entry.getFaultsList())) {
      shard.loop().await(() -> engine.onFaults(next.getFaultsList()));
    }
    if (!next.getPortsList().equals(entry.getPortsList())) {
      shard.loop().await(() -> verbs.events().follow(next.getPortsList()));
    }
    entry = next;
  }

  /** Stops it for a shutdown, leaving its rows and files. */
  void close(ApiException why) {
    closed = why;
    engine.bindings().responders().close();
    engine.close();

    verbs.close(why);
  }

  /** Resets its streams, and deletes its rows and files. */
  void destroy() {
    engine.releaseAll();
    close(deleted());
    verbs.purge();
  }

  private <T> T run(BiFunction<Verbs, Engine, T> task) {
    if (closed != null) {
      throw closed;
    }
    return task.apply(verbs, engine);
  }
}
