package dev.weft.it.sim;

import dev.weft.api.internal.v1.DeviceBatch;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.HostBatch;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.tid.Outbox;
import dev.weft.device.offload.HostSession;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Budget;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import dev.weft.kit.rpc.Sender;
import io.grpc.stub.StreamObserver;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** The real connection manager, and its streams of CPL messages to the workers. */
final class Manager implements Clock.Actor {
  private final Clock clock;
  private final Trace trace;
  private final Timers timers = new Timers(Instant.EPOCH);
  private final ConnectionManager manager;
  private final Map<String, CplStream> streams = new TreeMap<>();
  private final List<Consumer<ConnectionRecord>> watchers = new ArrayList<>();
  private final long delayNanos;
  private long toldAt;
  private boolean inTurn;

  Manager(Scenario scenario, Clock clock, Trace trace, List<Host> hosts) {
    this.clock = clock;
    this.trace = trace;
    delayNanos = scenario.oneOf(10 * Clock.MICRO, 300 * Clock.MICRO, 5 * Clock.MILLI);
    manager =
        new ConnectionManager(
            timers, scenario.random, new Hold(new Budget(Share.STORED, Long.MAX_VALUE)));
    manager.apply(
        DirectoryUpdate.newBuilder()
            .addAllAdapters(hosts.stream().map(host -> host.entry).toList())
            .build());
    hosts.forEach(this::attach);
    clock.add(this);
  }

  /** Gives the manager for one call, whose effects go out at the end of the turn. */
  ConnectionManager call() {
    toldAt = clock.now();
    inTurn = true;
    timers.advance(toldAt, Instant.EPOCH.plusNanos(toldAt));
    return manager;
  }

  /** Shows a watcher each record that changes. */
  void watch(Consumer<ConnectionRecord> watcher) {
    watchers.add(watcher);
  }

  List<ConnectionRecord> records() {
    return List.copyOf(manager.registry().records().all().values());
  }

  /** Starts a connect, unless it is refused for want of a stream or of room in a table. */
  Optional<ConnectionRecord> connect(Host from, Host to, CreateConnectionRequest.Builder request) {
    try {
      return Optional.of(call().connect(from.entry, to.entry.getIpAddress(), request.build()));
    } catch (ApiException refusal) {
      Broken.unless(
          List.of("WORKER_ABSENT", "TID_TABLE_FULL").contains(refusal.reason()),
          "a connect is refused: %s",
          refusal.getMessage());
      return Optional.empty();
    }
  }

  /** Ends a connection as its user would. Only one that came up can be disconnected in order. */
  void end(ConnectionRecord record, boolean orderly) {
    trace.note("cm", orderly ? "is asked to disconnect" : "is asked to abort", record.name());
    Registry registry = call().registry();
    Endpoint endpoint = record.endpoint();
    if (endpoint != null && orderly && record.cameUp()) {
      endpoint.disconnect();
    } else if (endpoint != null) {
      registry.abort(record, Reason.ABORTED.because("Its user aborted it."));
    }
  }

  /** Opens a new stream to a worker. What the last one still carried is lost. */
  void attach(Host host) {
    trace.note("cm", "opens a stream to", host.id);
    call().detach(host.id);
    var stream = new CplStream(host);
    streams.put(host.id, stream);
    var session = new HostSession(new Sender<>(stream));
    WorkerState.Builder state = WorkerState.newBuilder().setIncarnation(1);
    host.engine.describeTo(state);
    host.shard.host().use(session);
    session.open(state.build());
  }

  @Override
  public long nanosToWork() {
    long next = timers.nanosToNext();
    return inTurn ? 0 : next == Long.MAX_VALUE ? next : next - (clock.now() - toldAt);
  }

  @Override
  public void step() {
    for (ConnectionRecord record : call().takeChanged()) {
      trace.note(
          "cm",
          record.name() + " of " + record.fields().getQp() + " is " + record.state(),
          record.fields().getCloseMessage());
      watchers.forEach(watcher -> watcher.accept(record));
    }
    streams.values().forEach(CplStream::flush);
    inTurn = false;
  }

  private final class CplStream implements StreamObserver<DeviceBatch> {
    private final Host host;
    private final Outbox outbox = new Outbox();
    private final Executor down = clock.lane(delayNanos);
    private final Executor up = clock.lane(delayNanos);

    CplStream(Host host) {
      this.host = host;
    }

    @Override
    public void onNext(DeviceBatch batch) {
      up.execute(whileOpen(() -> receive(batch)));
    }

    @Override
    public void onError(Throwable failure) {
      throw new AssertionError(failure);
    }

    @Override
    public void onCompleted() {}

    void flush() {
      if (outbox.size() > 0) {
        HostBatch batch = outbox.take();
        down.execute(() -> host.shard.loop().execute(whileOpen(() -> deliver(batch))));
      }
    }

    private void receive(DeviceBatch batch) {
      if (batch.hasState()) {
        call().attach(host.id, batch.getState(), outbox::add);
      }
      for (DeviceMessage message : batch.getMessagesList()) {
        trace.note("cm", "takes", message);
        call().dispatch(message);
      }
    }

    private void deliver(HostBatch batch) {
      for (HostMessage message : batch.getMessagesList()) {
        trace.note(host.id, "takes", message);
        host.engine.handle(message);
      }
    }

    private Runnable whileOpen(Runnable action) {
      return () -> {
        if (equals(streams.get(host.id))) {
          action.run();
        }
      };
    }
  }
}
