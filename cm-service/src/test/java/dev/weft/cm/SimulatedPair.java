package dev.weft.cm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Model.Transport;
import dev.weft.cm.FakeAdapters.Adapter;
import dev.weft.cm.FakeAdapters.FakeQp;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.tid.Device;
import dev.weft.kit.limit.Budget;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * The real state machines of two adapters, on one thread and a clock that the test moves. A seed
 * decides which of the queues between them moves next.
 */
final class SimulatedPair {
  static final int AUTO_PORT = 1;
  static final int MANUAL_PORT = 2;

  /** InfiniBand's timeout code 18. */
  static final Duration SECOND = Duration.ofNanos(4_096L << 18);

  final FakeAdapters fakes = new FakeAdapters();
  final ConnectionManager manager;
  final Adapter a;
  final Adapter b;

  /** Picks the host's messages that the adapters never act on. */
  Predicate<HostMessage> ignored = _ -> false;

  private final Random random;
  private final Timers timers = new Timers(Instant.EPOCH);
  private final List<Deque<Runnable>> queues =
      List.of(
          new ArrayDeque<>(),
          new ArrayDeque<>(),
          new ArrayDeque<>(),
          new ArrayDeque<>(),
          fakes.wire);
  private long nowNanos;

  /** Adapter b listens on both ports. */
  SimulatedPair(Transport transport, long seed) {
    random = new Random(seed);
    manager =
        new ConnectionManager(timers, random, new Hold(new Budget(Share.STORED, Long.MAX_VALUE)));
    a = fakes.add(FakeAdapters.entry(1, "a", transport, "w1"));
    b = fakes.add(FakeAdapters.entry(2, "b", transport, "w2"));
    manager.apply(DirectoryUpdate.newBuilder().addAdapters(a.entry).addAdapters(b.entry).build());
    attach(a);
    attach(b);
    var listener = CreateListenerRequest.newBuilder();
    var _ = manager.listen(b.entry, listener.setPort(MANUAL_PORT).build());
    var _ = manager.listen(b.entry, listener.setPort(AUTO_PORT).setAutoAccept(true).build());
    run();
  }

  /** Opens a new stream to an adapter's worker. What the last one still carried is lost. */
  void attach(Adapter adapter) {
    String worker = adapter.entry.getWorker();
    Deque<Runnable> down = queues.get(adapter.equals(a) ? 0 : 2);
    Deque<Runnable> up = queues.get(adapter.equals(a) ? 1 : 3);
    down.clear();
    up.clear();
    fakes.hosts.put(worker, message -> up.add(() -> manager.dispatch(message)));
    manager.attach(
        worker,
        fakes.state(worker),
        message -> {
          if (!ignored.test(message)) {
            down.add(() -> fakes.handle(message));
          }
        });
  }

  ConnectionRecord startConnect(int port, int timeoutSeconds) {
    var request = CreateConnectionRequest.newBuilder().setPort(port);
    request.getTimeoutBuilder().setSeconds(timeoutSeconds);
    return manager.connect(a.entry, b.entry.getIpAddress(), request.build());
  }

  ConnectionRecord connect(int port, IbParameters.Builder chosen) {
    var request = CreateConnectionRequest.newBuilder().setPort(port).setIb(chosen).build();
    ConnectionRecord active = manager.connect(a.entry, b.entry.getIpAddress(), request);
    run();
    return active;
  }

  ConnectionRecord connect(int port) {
    ConnectionRecord active = startConnect(port, 60);
    run();
    return active;
  }

  /** Has an end's adapter say something of its own accord. */
  void inject(ConnectionRecord record, DeviceMessage.Builder message) {
    fakes.adapters.get(record.adapterUid()).up(record.fields().getTid(), message);
    run();
  }

  /** Delivers one message, if there is one. */
  boolean step() {
    manager.takeChanged();
    var busy = queues.stream().filter(queue -> !queue.isEmpty()).toList();
    if (!busy.isEmpty()) {
      busy.get(random.nextInt(busy.size())).remove().run();
    }
    return !busy.isEmpty();
  }

  void run() {
    while (step()) {}
  }

  void runUntil(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      assertThat(step()).as("a message is under way").isTrue();
    }
  }

  /** Moves the clock at once, while messages stay where they are. */
  void jump(Duration time) {
    nowNanos += time.toNanos();
    timers.advance(nowNanos, Instant.EPOCH.plusNanos(nowNanos));
  }

  /** Moves the clock from deadline to deadline, delivering all messages at each. */
  void advance(Duration time) {
    long end = nowNanos + time.toNanos();
    run();
    while (nowNanos < end) {
      jump(Duration.ofNanos(Math.min(timers.nanosToNext(), end - nowNanos)));
      run();
    }
  }

  List<ConnectionRecord> records() {
    return List.copyOf(manager.registry().records().all().values());
  }

  FakeQp qp(ConnectionRecord record) {
    return fakes.adapters.get(record.adapterUid()).qps.get(record.fields().getQp());
  }

  /** Holds that no TID, ATID or timer is left, and no QP but those of closed connections. */
  void assertNothingHeld() {
    if (a.entry.getModel().getTransport() == Transport.INFINIBAND) {
      advance(SECOND); // Time-wait.
    }
    assertThat(fakes.violations).isEmpty();
    assertThat(timers.nanosToNext()).as("the next timer").isEqualTo(Long.MAX_VALUE);
    for (Adapter adapter : List.of(a, b)) {
      Device device = manager.requireDevice(adapter.entry);
      assertThat(device.tids().inUse()).as("TIDs").isZero();
      assertThat(device.atids().inUse()).as("ATIDs").isZero();
      assertThat(adapter.streams).as("the adapter's TIDs").isEmpty();
      assertThat(adapter.qps.values()).allMatch(qp -> qp.connection.isEmpty(), "unbound");
      assertThat(adapter.qps.keySet())
          .containsExactlyInAnyOrderElementsOf(
              manager.registry().records().of(adapter.entry.getUid()).values().stream()
                  .filter(ConnectionRecord::cameUp)
                  .map(record -> record.fields().getQp())
                  .toList());
    }
  }

  static String outcome(ConnectionRecord record) {
    return (record.state() + " " + record.fields().getCloseReason()).strip();
  }
}
