package dev.weft.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Sets;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.CheckReadyRequest;
import dev.weft.api.internal.v1.DeviceBatch;
import dev.weft.api.internal.v1.DirectoryAck;
import dev.weft.api.internal.v1.DirectoryServiceGrpc;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.HostBatch;
import dev.weft.api.internal.v1.OffloadServiceGrpc;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.api.v1.ConnectionServiceGrpc;
import dev.weft.api.v1.ConnectionServiceGrpc.ConnectionServiceBlockingStub;
import dev.weft.api.v1.Model.Transport;
import dev.weft.kit.Service;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Sender;
import dev.weft.kit.rpc.Token;
import dev.weft.testkit.TestDatabase;
import io.grpc.BindableService;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.awaitility.core.ThrowingRunnable;

/** The real service on real PostgreSQL, with stand-ins for the directory and the workers. */
final class Deployment implements AutoCloseable {
  final String jdbcUrl = TestDatabase.create();

  private final FakeAdapters fakes = new FakeAdapters();
  private final Channels channels = new Channels(Token.NONE);
  private final String directoryTarget = newTarget();
  private Server directory = serve(directoryTarget, new Directory());
  private final Map<String, WorkerEntry> workers = new HashMap<>();
  private final Map<String, Server> workerServers = new HashMap<>();
  private Sender<DirectoryUpdate> watcher;
  private long revision;
  private volatile long acknowledged;
  private long lastUid;
  private ServiceKit kit;
  private Service service;
  private Server server;
  private ManagedChannel channel;

  Deployment() {
    startWorker("w1");
    startWorker("w2");
    startCm();
  }

  static void eventually(ThrowingRunnable assertion) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(30))
        .ignoreExceptions()
        .untilAsserted(assertion);
  }

  ConnectionServiceBlockingStub api() {
    return ConnectionServiceGrpc.newBlockingStub(channel).withDeadlineAfter(60, TimeUnit.SECONDS);
  }

  ServiceKit kit() {
    return kit;
  }

  void checkReady() {
    var _ =
        TelemetryServiceGrpc.newBlockingStub(channel)
            .checkReady(CheckReadyRequest.getDefaultInstance());
  }

  /** Reads or changes the adapters, between two batches. */
  synchronized <T> T with(Function<FakeAdapters, T> action) {
    return action.apply(fakes);
  }

  FakeAdapters.Adapter addAdapter(Transport transport, String worker) {
    return addAdapter(FakeAdapters.entry(++lastUid, "n" + lastUid, transport, worker));
  }

  FakeAdapters.Adapter addAdapter(AdapterEntry entry) {
    FakeAdapters.Adapter adapter = with(all -> all.add(entry));
    publish(DirectoryUpdate.newBuilder().addAdapters(entry));
    return adapter;
  }

  void removeAdapter(FakeAdapters.Adapter adapter) {
    with(all -> all.adapters.remove(adapter.entry.getUid()));
    publish(DirectoryUpdate.newBuilder().addRemovedAdapters(adapter.entry.getUid()));
  }

  void startCm() {
    kit = new ServiceKit("cm", jdbcUrl);
    service = CmService.start(kit, channels.to(directoryTarget), channels);
    String target = newTarget();
    server = Channels.serveInProcess(target, service.definitions());
    channel = channels.to(target);
    eventually(this::checkReady);
  }

  void stopCm() {
    server.shutdownNow();
    service.close();
    kit.close();
    with(_ -> watcher = null);
  }

  void stopDirectory() {
    with(_ -> watcher = null);
    directory.shutdownNow();
  }

  void startDirectory() {
    directory = serve(directoryTarget, new Directory());
    eventually(() -> assertThat(this.<Boolean>with(_ -> watcher != null)).isTrue());
  }

  /** Each start is at a new address. */
  void startWorker(String name) {
    String target = newTarget();
    workerServers.put(name, serve(target, new Worker(name)));
    announce(WorkerEntry.newBuilder().setName(name).setAddress(target).setLive(true).build());
  }

  /** Ends its stream. Unless it is also restarted, it keeps all that it holds. */
  void stopWorker(String name) {
    workerServers.remove(name).shutdownNow();
    with(all -> all.hosts.remove(name));
    announce(workers.get(name).toBuilder().setLive(false).build());
  }

  void killWorker(String name) {
    stopWorker(name);
    synchronized (this) {
      fakes.restart(name);
    }
  }

  @Override
  public void close() {
    stopCm();
    workerServers.values().forEach(Server::shutdownNow);
    directory.shutdownNow();
    channels.close();
  }

  private void announce(WorkerEntry worker) {
    with(_ -> workers.put(worker.getName(), worker));
    publish(DirectoryUpdate.newBuilder().addWorkers(worker));
  }

  private void publish(DirectoryUpdate.Builder update) {
    long sent;
    synchronized (this) {
      if (watcher == null) {
        return;
      }
      sent = ++revision;
      watcher.send(update.setRevision(sent).build());
    }
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .until(() -> acknowledged >= sent);
  }

  private static String newTarget() {
    return Channels.IN_PROCESS + UUID.randomUUID();
  }

  private static Server serve(String target, BindableService service) {
    return Channels.serveInProcess(target, List.of(service.bindService()));
  }

  private static <T> Sender<T> senderOf(StreamObserver<T> out) {
    ((ServerCallStreamObserver<T>) out).setOnCancelHandler(() -> {});
    return new Sender<>(out);
  }

  private <T> StreamObserver<T> observer(Consumer<T> onMessage) {
    return new StreamObserver<>() {
      @Override
      public void onNext(T message) {
        synchronized (Deployment.this) {
          onMessage.accept(message);
        }
      }

      @Override
      public void onError(Throwable failure) {}

      @Override
      public void onCompleted() {}
    };
  }

  private final class Directory extends DirectoryServiceGrpc.DirectoryServiceImplBase {
    @Override
    public StreamObserver<DirectoryAck> watch(StreamObserver<DirectoryUpdate> out) {
      Sender<DirectoryUpdate> sender = senderOf(out);
      synchronized (Deployment.this) {
        var snapshot = DirectoryUpdate.newBuilder().setSnapshot(true).setRevision(++revision);
        fakes.adapters.values().forEach(adapter -> snapshot.addAdapters(adapter.entry));
        watcher = sender;
        watcher.send(snapshot.addAllWorkers(workers.values()).build());
      }
      return observer(
          ack -> {
            if (ack.getPing()) {
              sender.send(DirectoryUpdate.newBuilder().setPong(true).build());
            } else {
              acknowledged = ack.getRevision();
            }
          });
    }
  }

  private final class Worker extends OffloadServiceGrpc.OffloadServiceImplBase {
    private final String name;

    Worker(String name) {
      this.name = name;
    }

    @Override
    public StreamObserver<HostBatch> attach(StreamObserver<DeviceBatch> out) {
      Sender<DeviceBatch> sender = senderOf(out);
      synchronized (Deployment.this) {
        sender.send(
            DeviceBatch.newBuilder()
                .setState(fakes.state(name).toBuilder().setWorker(name))
                .build());
        fakes.hosts.put(name, m -> sender.send(DeviceBatch.newBuilder().addMessages(m).build()));
      }
      return observer(
          batch -> {
            if (batch.getPing()) {
              var missed = Sets.difference(workers.keySet(), fakes.hosts.keySet());
              sender.send(DeviceBatch.newBuilder().addAllMissedWorkers(missed).build());
            }
            batch.getMessagesList().forEach(fakes::handle);
            while (!fakes.wire.isEmpty()) {
              fakes.wire.remove().run();
            }
          });
    }
  }
}
