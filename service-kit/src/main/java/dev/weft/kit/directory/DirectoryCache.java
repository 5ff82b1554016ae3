package dev.weft.kit.directory;

import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryAck;
import dev.weft.api.internal.v1.DirectoryServiceGrpc;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.FabricEntry;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.resource.Names;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Reconnector;
import dev.weft.kit.rpc.Sender;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A copy of the directory, kept current by a watch. A change is answered only after each watcher
 * has taken it or been dropped, so what the copy lacks does not exist if the watch still answers.
 * While it is closed, the copy goes on serving what it has.
 */
public final class DirectoryCache implements AutoCloseable {
  private static final Duration WAIT_FOR_WATCH = Duration.ofSeconds(3);

  private final Map<String, WorkerEntry> workers = new ConcurrentHashMap<>();
  private final Map<Long, FabricEntry> fabrics = new ConcurrentHashMap<>();
  private final Map<Long, AdapterEntry> adapters = new ConcurrentHashMap<>();
  private final Map<String, AdapterEntry> adaptersByName = new ConcurrentHashMap<>();
  private volatile CompletableFuture<Void> current = new CompletableFuture<>();
  private volatile @Nullable Watch latest;
  private @Nullable Reconnector<DirectoryAck, DirectoryUpdate> watch;

  /**
   * Starts watching.
   *
   * @param listener gets each update once the copy has it. A snapshot's removals are filled in from
   *     what the copy held. The update is acknowledged when the listener returns.
   */
  public synchronized void watch(ManagedChannel fabricService, Consumer<DirectoryUpdate> listener) {
    watch =
        new Reconnector<>(
            fabricService,
            DirectoryServiceGrpc.getWatchMethod(),
            acks -> new Watch(acks, listener));
  }

  /** Finds an adapter by name or id, or throws NOT_FOUND. */
  public AdapterEntry requireAdapter(String nameOrId) {
    String name = Names.qualify("adapters", nameOrId);
    AdapterEntry adapter = adaptersByName.get(name);
    if (adapter == null) {
      catchUp();
      adapter = adaptersByName.get(name);
    }
    if (adapter == null) {
      throw noSuchAdapter(name);
    }
    return adapter;
  }

  /** The refusal for an adapter that does not exist. */
  public static ApiException noSuchAdapter(String name) {
    return ApiException.notFound(
        "ADAPTER_NOT_FOUND", name + " does not exist. Create it with POST /v1/adapters.");
  }

  /** The refusal for an adapter whose worker cannot be reached. */
  public static ApiException workerAbsent(AdapterEntry adapter) {
    return ApiException.unavailable(
        "WORKER_ABSENT",
        "%s is on %s, which has stopped or is cut off. Bring it back, or delete the adapter."
            .formatted(adapter.getName(), adapter.getWorker()));
  }

  public @Nullable AdapterEntry adapter(long uid) {
    return adapters.get(uid);
  }

  public @Nullable FabricEntry fabric(long uid) {
    return fabrics.get(uid);
  }

  public @Nullable WorkerEntry worker(String name) {
    return workers.get(name);
  }

  public Collection<WorkerEntry> workers() {
    return List.copyOf(workers.values());
  }

  public Collection<AdapterEntry> adapters() {
    return List.copyOf(adapters.values());
  }

  public Collection<FabricEntry> fabrics() {
    return List.copyOf(fabrics.values());
  }

  public boolean isCurrent() {
    return current.isDone();
  }

  /** Waits briefly for the watch to be open, and throws UNAVAILABLE if it is not. */
  public void awaitCurrent() {
    await(current);
  }

  @Override
  public synchronized void close() {
    if (watch != null) {
      watch.close();
    }
  }

  /** Waits until the copy has every change that was answered before this call. */
  private void catchUp() {
    awaitCurrent();
    await(requireNonNull(latest).ping());
  }

  private static void await(CompletableFuture<Void> word) {
    if (!Waits.within(word, WAIT_FOR_WATCH)) {
      throw ApiException.unavailable(
          "FABRIC_SERVICE_UNAVAILABLE",
          "The fabric service cannot be reached. Try again when it is back.");
    }
  }

  private DirectoryUpdate completed(DirectoryUpdate snapshot) {
    Set<Long> goneFabrics = new HashSet<>(fabrics.keySet());
    snapshot.getFabricsList().forEach(fabric -> goneFabrics.remove(fabric.getUid()));
    Set<Long> goneAdapters = new HashSet<>(adapters.keySet());
    snapshot.getAdaptersList().forEach(adapter -> goneAdapters.remove(adapter.getUid()));
    Set<String> goneWorkers = new HashSet<>(workers.keySet());
    snapshot.getWorkersList().forEach(worker -> goneWorkers.remove(worker.getName()));
    DirectoryUpdate.Builder whole = snapshot.toBuilder();
    for (WorkerEntry.Builder worker : whole.getWorkersBuilderList()) {
      WorkerEntry known = workers.get(worker.getName());
      if (worker.getAwaited() && known != null) {
        worker.setLive(known.getLive());
      }
    }
    whole.addAllRemovedWorkers(goneWorkers);
    return whole.addAllRemovedFabrics(goneFabrics).addAllRemovedAdapters(goneAdapters).build();
  }

  /** Takes an update, as the watch does. */
  public void apply(DirectoryUpdate update) {
    for (long uid : update.getRemovedAdaptersList()) {
      AdapterEntry gone = adapters.remove(uid);
      if (gone != null) {
        adaptersByName.remove(gone.getName(), gone);
      }
    }
    update.getRemovedFabricsList().forEach(fabrics::remove);
    update.getRemovedWorkersList().forEach(workers::remove);
    update.getWorkersList().forEach(worker -> workers.put(worker.getName(), worker));
    update.getFabricsList().forEach(fabric -> fabrics.put(fabric.getUid(), fabric));
    for (AdapterEntry adapter : update.getAdaptersList()) {
      adapters.put(adapter.getUid(), adapter);
      adaptersByName.put(adapter.getName(), adapter);
    }
  }

  private final class Watch implements Receiver<DirectoryUpdate> {
    private final Sender<DirectoryAck> acks;
    private final Consumer<DirectoryUpdate> listener;
    private final Queue<CompletableFuture<Void>> pings = new ConcurrentLinkedQueue<>();
    private boolean closed;

    Watch(Sender<DirectoryAck> acks, Consumer<DirectoryUpdate> listener) {
      this.acks = acks;
      this.listener = listener;
    }

    synchronized CompletableFuture<Void> ping() {
      if (closed) {
        return current;
      }
      var pong = new CompletableFuture<Void>();
      pings.add(pong);
      acks.send(DirectoryAck.newBuilder().setPing(true).build());
      return pong;
    }

    @Override
    public void onMessage(DirectoryUpdate message) {
      if (message.getPong()) {
        pings.remove().complete(null);
        return;
      }
      DirectoryUpdate update = message.getSnapshot() ? completed(message) : message;
      apply(update);
      listener.accept(update);
      latest = this;
      current.complete(null);
      acks.send(DirectoryAck.newBuilder().setRevision(update.getRevision()).build());
    }

    @Override
    public synchronized void onClose() {
      closed = true;
      if (current.isDone()) {
        current = new CompletableFuture<>();
      }
      // The next watch's snapshot is newer than any of them.
      var _ = current.thenRun(() -> pings.forEach(pong -> pong.complete(null)));
    }
  }
}
