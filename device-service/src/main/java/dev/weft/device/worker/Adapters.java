package dev.weft.device.worker;

import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.device.carrier.Carrier;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.offload.Engine;
import dev.weft.device.path.PathFinder;
import dev.weft.device.verbs.Commons;
import dev.weft.device.verbs.SavedAdapter;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Share;
import dev.weft.kit.resource.Names;
import dev.weft.kit.rpc.Change;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The adapters that the directory places on this worker, spread over a few loops. */
public final class Adapters implements AutoCloseable {
  private static final int MAX_LOOPS = 4;

  private final String worker;
  private final DirectoryCache directory;
  private final Commons commons;
  private final PathFinder paths;
  private final HostNetwork network;
  private final Carrier carrier;
  private final Map<AdapterModel, ModelMeters> meters = new EnumMap<>(AdapterModel.class);
  private final List<Shard> shards;

  /** An adapter is added and removed on its own loop. */
  private final Map<Long, HostedAdapter> hosted = new ConcurrentHashMap<>();

  private final Map<Long, SavedAdapter> saved;
  private final CompletableFuture<Void> restored = new CompletableFuture<>();
  private boolean closed;

  /** Reads this worker's rows. Its adapters come back once the directory confirms them. */
  public Adapters(
      String worker,
      ServiceKit kit,
      DirectoryCache directory,
      Carrier carrier,
      PathFinder paths,
      RegionFiles files,
      HostNetwork network)
      throws IOException {
    this.worker = worker;
    this.directory = directory;
    this.carrier = carrier;
    this.paths = paths;
    this.network = network;
    kit.events().open(worker);
    commons =
        new Commons(
            kit.journal(),
            kit.events()::row,
            files,
            Share.STORED.budget(),
            Share.QUEUED.budget(),
            new Random());
    saved = SavedAdapter.loadAll(kit.database(), worker);
    Set<Path> wanted = new HashSet<>();
    saved.values().forEach(adapter -> wanted.addAll(adapter.files(files)));
    files.keepOnly(wanted);
    for (AdapterModel model : AdapterModel.values()) {
      meters.put(model, new ModelMeters(kit.meters(), model.id()));
    }
    int loops = Math.min(MAX_LOOPS, Runtime.getRuntime().availableProcessors());
    shards =
        IntStream.range(0, loops)
            .mapToObj(number -> Shard.on(new EventLoop("adapters-" + number), carrier))
            .toList();
  }

  /** Makes and removes adapters to match the directory, and returns once they are ready. */
  public synchronized void follow(DirectoryUpdate update) {
    if (closed) {
      return;
    }
    for (long uid : update.getRemovedAdaptersList()) {
      if (hosted.containsKey(uid)) {
        shardOf(uid).loop().await(() -> take(uid).destroy());
      }
    }
    for (AdapterEntry entry : update.getAdaptersList()) {
      if (entry.getWorker().equals(worker) && !hosted.containsKey(entry.getUid())) {
        SavedAdapter rows = saved.remove(entry.getUid());
        shardOf(entry.getUid()).loop().await(() -> add(entry, rows));
      } else if (hosted.containsKey(entry.getUid())) {
        Objects.requireNonNull(hosted.get(entry.getUid())).follow(entry);
      }
    }
    if (update.getSnapshot()) {
      saved.values().forEach(gone -> gone.purge(commons.journal(), commons.files()));
      saved.clear();
    }
    if (update.getAdaptersCount() + update.getRemovedAdaptersCount() > 0) {
      paths.adaptersChanged();
    }
    restored.complete(null);
  }

  /** Completes once the first directory has been followed. */
  public CompletableFuture<Void> restored() {
    return restored;
  }

  /** Finds the adapter that a resource's name starts with. */
  public HostedAdapter require(String name) {
    AdapterEntry entry = directory.requireAdapter(Names.root(name));
    HostedAdapter adapter = hosted.get(entry.getUid());
    if (adapter == null) {
      directory.awaitCurrent();
      adapter = hosted.get(entry.getUid());
    }
    if (adapter == null) {
      throw ApiException.unavailable(
          "ADAPTER_NOT_HERE",
          "%s is not running on %s. Try again, through the gateway."
              .formatted(entry.getName(), worker));
    }
    return adapter;
  }

  /** Runs a task on the loop of the adapter that a name starts with. */
  public <T> T call(String name, Function<Verbs, T> task) {
    return require(name).call((verbs, _) -> task.apply(verbs));
  }

  /** Like {@link #call}, for a task that only one model's engine can serve. */
  public <E extends Engine, T> T callModel(
      String name, AdapterModel model, Class<E> type, BiFunction<Verbs, E, T> task) {
    return require(name)
        .call(
            (verbs, engine) -> {
              if (!type.isInstance(engine)) {
                throw ApiException.failedPrecondition(
                    "WRONG_MODEL",
                    "%s is of %s. This call needs an adapter whose model is %s."
                        .formatted(Names.root(name), verbs.model().getName(), model.id()));
              }
              return task.apply(verbs, type.cast(engine));
            });
  }

  /** Like {@link #call}, and commits what the task changed along with its answer. */
  public <R extends Message> R change(
      String name, Message request, Change<R> change, BiFunction<Verbs, Engine, R> task) {
    return require(name)
        .carry(
            request,
            (verbs, engine) -> {
              R answer = task.apply(verbs, engine);
              var _ = verbs.ledger().commit(rows -> change.commit(answer, rows));
              return answer;
            });
  }

  /** Like {@link #change}, for a change that has no answer. */
  public Empty delete(String name, Message request, Change<Empty> change, Consumer<Verbs> task) {
    return change(
        name,
        request,
        change,
        (verbs, _) -> {
          task.accept(verbs);
          return Empty.getDefaultInstance();
        });
  }

  @Override
  public synchronized void close() {
    closed = true;
    restored.completeExceptionally(EventLoop.shuttingDown());
    for (Shard shard : shards) {
      shard
          .loop()
          .await(
              () -> {
                shard.host().use(null);
                uidsOn(shard).forEach(uid -> take(uid).close(EventLoop.shuttingDown()));
              });
    }
    shards.forEach(shard -> shard.loop().close());
  }

  String worker() {
    return worker;
  }

  HostNetwork network() {
    return network;
  }

  List<Shard> shards() {
    return shards;
  }

  Shard shardOf(long uid) {
    return shards.get(Math.floorMod(uid, shards.size()));
  }

  List<Long> uidsOn(Shard shard) {
    return hosted.keySet().stream().filter(uid -> shardOf(uid).equals(shard)).toList();
  }

  /** Returns an adapter's engine, for use on its loop alone. */
  @Nullable Engine engine(long uid) {
    HostedAdapter adapter = hosted.get(uid);
    return adapter == null ? null : adapter.engine;
  }

  private void add(AdapterEntry entry, @Nullable SavedAdapter rows) {
    Shard shard = shardOf(entry.getUid());
    AdapterModel model = AdapterModel.of(entry.getModel());
    ModelMeters totals = Objects.requireNonNull(meters.get(model));
    var verbs = new Verbs(entry, shard.loop(), commons, totals);
    if (rows == null) {
      verbs.initialize();
    } else {
      rows.restoreInto(verbs);
    }
    Engine engine = shard.plug(entry, verbs, directory, paths, network, totals);
    hosted.put(entry.getUid(), new HostedAdapter(shard, verbs, engine, entry));
  }

  private HostedAdapter take(long uid) {
    carrier.detach(uid);
    return Objects.requireNonNull(hosted.remove(uid));
  }
}
