package dev.weft.cm;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceBatch;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostBatch;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.OffloadServiceGrpc;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.tid.Outbox;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Reconnector;
import dev.weft.kit.rpc.Sender;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Keeps a stream open to each worker. Only the loop changes it. */
final class Workers {
  private static final Duration WAIT_FOR_STREAM = Duration.ofSeconds(3);
  private static final int MAX_BATCH = 4_096;

  private final Loop loop;
  private final ConnectionManager manager;
  private final DirectoryCache directory;
  private final Channels channels;
  private final CmMeters meters;
  private final long term;
  private final Map<String, Worker> workers = new ConcurrentHashMap<>();

  Workers(
      Loop loop,
      ConnectionManager manager,
      DirectoryCache directory,
      Channels channels,
      CmMeters meters,
      long term) {
    this.term = term;
    this.loop = loop;
    this.manager = manager;
    this.directory = directory;
    this.channels = channels;
    this.meters = meters;
  }

  /** Follows a worker to its address. */
  void follow(WorkerEntry entry) {
    worker(entry.getName()).moveTo(entry.getAddress());
  }

  /** Sends each worker what this turn had for it. */
  void flush() {
    for (Worker worker : workers.values()) {
      if (worker.stream != null) {
        worker.stream.flush();
      }
    }
  }

  void close() {
    workers.values().forEach(worker -> worker.moveTo(""));
  }

  /** Off the loop: gives the stream of an adapter's worker a moment to open, if that is live. */
  void awaitStream(AdapterEntry adapter) {
    WorkerEntry entry = directory.worker(adapter.getWorker());
    if (entry != null && entry.getLive()) {
      var _ = Waits.within(worker(entry.getName()).attached, WAIT_FOR_STREAM);
    }
  }

  /** Off the loop: throws UNAVAILABLE unless each live worker has a stream. */
  void checkAttached() {
    for (WorkerEntry entry : directory.workers()) {
      if (entry.getLive() && !worker(entry.getName()).attached.isDone()) {
        throw ApiException.unavailable(
            "WORKER_ABSENT",
            "The connection manager has no stream to " + entry.getName() + " yet.");
      }
    }
  }

  private Worker worker(String name) {
    return workers.computeIfAbsent(name, Worker::new);
  }

  private final class Worker {
    private final String name;
    private volatile CompletableFuture<Void> attached = new CompletableFuture<>();
    private String address = "";
    private @Nullable Reconnector<HostBatch, DeviceBatch> reconnector;
    private @Nullable Stream stream;

    Worker(String name) {
      this.name = name;
    }

    void moveTo(String target) {
      if (target.equals(address)) {
        return;
      }
      address = target;
      detach();
      if (reconnector != null) {
        reconnector.close();
        reconnector = null;
      }
      if (!target.isEmpty()) {
        reconnector =
            Reconnector.inTerm(
                term,
                channels.to(target),
                OffloadServiceGrpc.getAttachMethod(),
                sender -> new Stream(this, target, sender));
      }
    }

    void detach() {
      if (stream != null) {
        stream = null;
        attached = new CompletableFuture<>();
        manager.detach(name);
      }
    }
  }

  private final class Stream implements Receiver<DeviceBatch> {
    private final Worker worker;
    private final String address;
    private final Sender<HostBatch> sender;
    private final Outbox outbox = new Outbox();

    Stream(Worker worker, String address, Sender<HostBatch> sender) {
      this.worker = worker;
      this.address = address;
      this.sender = sender;
    }

    @Override
    public void onMessage(DeviceBatch batch) {
      loop.execute(() -> receive(batch));
    }

    @Override
    public void onClose() {
      loop.execute(
          () -> {
            if (equals(worker.stream)) {
              worker.detach();
            }
          });
    }

    private void receive(DeviceBatch batch) {
      if (batch.hasState() && address.equals(worker.address)) {
        worker.stream = this;
        manager.attach(worker.name, batch.getState(), this::send);
        worker.attached.complete(null);
      }
      if (equals(worker.stream)) {
        for (DeviceMessage message : batch.getMessagesList()) {
          Loop.guarded(() -> meters.received(manager.dispatch(message)));
        }
      }
    }

    private void send(HostMessage message) {
      outbox.add(message);
      if (outbox.size() == MAX_BATCH) {
        flush();
      }
    }

    private void flush() {
      if (outbox.size() > 0) {
        meters.sent(outbox.size());
        sender.send(outbox.take());
      }
    }
  }
}
