package dev.weft.cm;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceBatch;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostBatch;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.OffloadServiceGrpc;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.tid.Outbox;
import dev.weft.kit.call.RequestId;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a stream open to each worker. Only the loop changes it. A worker is lost once neither the
 * fabric service nor this one hears from it: either alone may only have restarted, or been cut off.
 * While the fabric service is away, another worker's word stands in for it.
 */
final class Workers {
  private static final Logger LOG = LoggerFactory.getLogger(Workers.class);
  private static final Duration WAIT_FOR_STREAM = Duration.ofSeconds(3);
  private static final Duration PING_INTERVAL = Duration.ofSeconds(1);
  private static final int PINGS_TO_LOSE = 5;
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
    Worker worker = worker(entry.getName());
    worker.moveTo(entry.getAddress());
    worker.setLive(entry.getLive());
  }

  /** Lets go of a worker that was deleted. */
  void forget(String name) {
    Worker worker = workers.remove(name);
    if (worker != null) {
      worker.moveTo("");
      worker.pings.stop();
    }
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
    private final Timers.Timer pings = manager.registry().timers().newTimer();
    private String address = "";
    private boolean live = true;
    private boolean doubted;
    private int unansweredPings;
    private boolean missedByPeer;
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

    void setLive(boolean nowLive) {
      live = nowLive;
      reconsider();
    }

    private void reconsider() {
      boolean before = doubted;
      doubted = !live || stream == null;
      if (!doubted) {
        pings.stop();
      } else if (!before) {
        unansweredPings = 0;
        missedByPeer = false;
        checkSilence();
      }
    }

    /** Counts pings, and not time, so that a pause of this process is no silence of the worker. */
    private void checkSilence() {
      boolean fabricIsAway = !directory.isCurrent();
      boolean missed = !live || (fabricIsAway && missedByPeer);
      missedByPeer = false;
      if (!missed) {
        unansweredPings = 0;
      } else if (unansweredPings++ == PINGS_TO_LOSE) {
        lose();
      }
      if (fabricIsAway) {
        workers.values().forEach(Worker::ping);
      } else {
        ping();
      }
      pings.start(PING_INTERVAL, this::checkSilence);
    }

    private void ping() {
      if (stream != null) {
        stream.sender.send(HostBatch.newBuilder().setPing(true).build());
      }
    }

    void lose() {
      if (stream != null) {
        stream.sender.close(ApiException.unavailable("WORKER_LOST", name + " is gone or silent."));
      }
      detach();
      manager.lose(name);
    }

    void detach() {
      if (stream != null) {
        stream = null;
        attached = new CompletableFuture<>();
        manager.detach(name);
        reconsider();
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
      if (batch.getState().getWorker().equals(worker.name) && address.equals(worker.address)) {
        worker.stream = this;
        manager.attach(worker.name, batch.getState(), this::send);
        worker.attached.complete(null);
        worker.reconsider();
      }
      if (equals(worker.stream)) {
        for (DeviceMessage message : batch.getMessagesList()) {
          Loop.guarded(() -> meters.received(manager.dispatch(message)));
        }
        worker.unansweredPings = 0;
        for (String name : batch.getMissedWorkersList()) {
          Worker missed = workers.get(name);
          if (missed != null) {
            missed.missedByPeer = true;
          }
        }
        if (batch.getPing()) {
          sender.send(HostBatch.newBuilder().setPong(true).build());
        }
        if (batch.getStopping()) {
          LOG.info("{} is stopping, so its connections have ended", worker.name);
          worker.lose();
        }
      }
    }

    private void send(HostMessage message) {
      String id = RequestId.current();
      outbox.add(id.isEmpty() ? message : message.toBuilder().setRequestId(id).build());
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
