package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.TextFormat;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Loss;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.api.internal.v1.WorkerServiceGrpc;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;
import dev.weft.device.Work;
import dev.weft.device.carrier.Burst;
import dev.weft.device.carrier.Carrier;
import dev.weft.device.ib.IbEngine;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.HostPort;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.PathFinder;
import dev.weft.device.path.Route;
import dev.weft.device.path.Routes;
import dev.weft.device.path.Transmitter;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Flaw;
import dev.weft.wire.ib.LrhFraming;
import dev.weft.wire.ib.TransportPacket;
import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What an adapter's QP really hands to the carrier, on a path that the test dictates. */
class WireTapTest extends WithTwoEnds implements Carrier {
  private static final int PACKETS = 200;

  private final List<byte[]> carried = new CopyOnWriteArrayList<>();
  private final EventLoop loop = new EventLoop("tap");
  private final Channels channels = new Channels(Token.NONE);
  private final Transmitter transmitter = new Transmitter(loop, this);
  private final String target = Channels.IN_PROCESS + UUID.randomUUID();
  private PathFinder finder;
  private volatile Path path;
  private volatile boolean away;
  private volatile GetPathRequest asked;
  private final Server fabric =
      Channels.serveInProcess(
          target,
          List.of(
              new WorkerServiceGrpc.WorkerServiceImplBase() {
                @Override
                public void getPath(GetPathRequest request, StreamObserver<Path> answer) {
                  asked = request;
                  answer.onNext(path);
                  answer.onCompleted();
                }
              }.bindService()));

  @AfterEach
  void stop() {
    loop.close();
    channels.close();
    fabric.shutdownNow();
  }

  @Override
  public void attach(long adapterUid, Executor on, Burst.PacketReceiver receiver) {}

  @Override
  public void detach(long adapterUid) {}

  @Override
  public void send(long adapterUid, int port, Burst burst, Runnable done) {
    burst.deliver(
        port, (_, bytes, at, length) -> carried.add(Arrays.copyOfRange(bytes, at, at + length)));
    done.run();
  }

  @Override
  public boolean isAway(long adapterUid) {
    return away;
  }

  @Test
  void theLastSwitchDiscardsWhatIsForAWorkerThatIsAway() {
    away = true;

    for (String faults : List.of("", fault("duplicate {probability: 1}", 1))) {
      assertThat(sendAll(faults))
          .allMatch(traffic -> traffic.getLoss() == Loss.Cause.DROPPED)
          .allMatch(traffic -> traffic.getPortIdsList().equals(List.of(10, 11, 12)));
      assertThat(carried).isEmpty();
    }
  }

  @Test
  void packetsCarryTheKeyOfTheirIndexAndTheServiceLevel() {
    sendAll("pkey: 0x12 service_level: 9");

    assertThat(asked.getPkey()).isEqualTo(0x12);
    for (byte[] packet : arrivals(PACKETS)) {
      assertThat(packet[1] >> 4 & 0xF).as("the LRH's SL").isEqualTo(9);
      assertThat(RcPair.view(packet).pkey()).isEqualTo(0x12);
    }
  }

  @Test
  void theSameSeedDropsTheSamePacketsAndEachIsReportedUpToItsLastPort() {
    List<Integer> first = survivors(7);
    assertThat(first).hasSizeBetween(PACKETS / 2, PACKETS - 1).isSorted();
    assertThat(survivors(7)).isEqualTo(first);
    assertThat(survivors(8)).isNotEqualTo(first);
  }

  @Test
  void everyDamagedPacketFailsTheRealCheck() {
    List<PathTraffic> traffic = sendAll(fault("corrupt {probability: 1}", 1));

    assertThat(arrivals(PACKETS))
        .extracting(
            packet ->
                new LrhFraming()
                    .parse(packet, 0, packet.length, new Envelope(), new TransportPacket()))
        .doesNotContainNull()
        .contains(Flaw.BAD_VCRC);
    assertThat(traffic).extracting(PathTraffic::getDamagedAt).containsOnly(3);
  }

  @Test
  void duplicatesAreCountedFromTheirCableOn() {
    List<PathTraffic> traffic = sendAll(fault("duplicate {probability: 1}", 1));

    assertThat(psns(2 * PACKETS))
        .isEqualTo(IntStream.range(0, 2 * PACKETS).mapToObj(i -> i / 2).toList());
    assertThat(packets(traffic, t -> t.hasCopiedAt() && t.getCopiedAt() == 2)).isEqualTo(PACKETS);
  }

  @Test
  void reorderingChangesTheOrderAndJitterDoesNot() {
    sendAll(fault("delay {jitter {nanos: 5000000}}", 1));
    List<Integer> inOrder = psns(PACKETS);
    assertThat(inOrder).isSorted();

    sendAll(fault("reorder {probability: 0.3}", 1));
    assertThat(psns(PACKETS)).containsExactlyInAnyOrderElementsOf(inOrder).isNotEqualTo(inOrder);
  }

  @Test
  void sendersWaitWhileADelayHoldsItsFill() {
    Routes routes = routes(fault("delay {latency {seconds: 60}}", 1));
    var built = new AtomicInteger();
    Outlet.Source endless =
        out -> {
          out.add(4096, 4096);
          return built.incrementAndGet() < 100_000;
        };
    loop.await(() -> new Outlet(routes.toLid(1, 2, 0), Outlet.Lane.REQUESTS, endless).wake());

    await().until(() -> built.get() >= 1024);
    await().during(Duration.ofMillis(300)).until(() -> built.get() < 1024 + 32);
    assertThat(carried).isEmpty();
  }

  @Test
  void underARateLimitNeitherLaneStarvesTheOther() {
    for (Outlet.Lane crowded : Outlet.Lane.values()) {
      Route route = routes(fault("rate_limit {bits_per_second: 4000000}", 1)).toLid(1, 2, 0);
      List<Outlet.Lane> turns = new CopyOnWriteArrayList<>();
      loop.await(
          () -> {
            for (Outlet.Lane lane : List.of(crowded, Outlet.Lane.REQUESTS, Outlet.Lane.RESPONSES)) {
              Outlet.Source bulk =
                  out -> {
                    out.add(4096, 4096);
                    turns.add(lane);
                    return turns.size() < 40;
                  };
              new Outlet(route, lane, bulk).wake();
            }
          });

      await().until(() -> turns.size() == 42);
      assertThat(Collections.frequency(turns, crowded)).as("%s", turns).isBetween(18, 24);
    }
  }

  @Test
  void liftingOneDelayOfTwoFreesWhatItHeld() {
    String brief = fault("delay {latency {nanos: 1000000}}", 1);
    sendAll(brief + " impairments {key: 'g' hop: 2 fault {delay {latency {seconds: 60}}}}");
    assertThat(carried).isEmpty();

    path = path.toBuilder().removeImpairments(1).build();
    finder.adaptersChanged();

    assertThat(psns(PACKETS)).isSorted();
  }

  private List<Integer> survivors(int seed) {
    List<PathTraffic> traffic = sendAll(fault("drop {probability: 0.2}", seed));
    long dropped =
        packets(traffic, t -> t.getLoss() == Loss.Cause.DROPPED && t.getPortIdsCount() == 3);
    return psns(PACKETS - (int) dropped);
  }

  private static String fault(String kind, int seed) {
    return "pkey: 0x8012 impairments {key: 'f' hop: 2 fault {seed: %d %s}}".formatted(seed, kind);
  }

  /** Has a fresh QP on index 1 send its packets, which nobody answers. Returns the reports. */
  private List<PathTraffic> sendAll(String pathText) {
    carried.clear();
    var parts =
        new AdapterParts(
            entry(),
            new DirectoryCache(),
            loop,
            a.verbs,
            routes(pathText),
            new HostNetwork(List.of()),
            new HostPort(loop),
            a.qp.meters());
    loop.await(
        () -> {
          var engine = new IbEngine(parts);
          a.qp.reset();
          engine.modify(a.qp, Qp.State.INIT, Work.init().setPkeyIndex(1).build());
          engine.modify(a.qp, Qp.State.RTR, Work.rtr(2, 2).build());
          engine.modify(a.qp, Qp.State.RTS, Work.rts().setSqPsn(0).setTimeout(31).build());
          IntStream.range(0, PACKETS)
              .forEach(id -> a.post(Work.send(id).setOpcode(SendWr.Opcode.RDMA_WRITE)));
        });
    List<PathTraffic> traffic = new ArrayList<>();
    await()
        .until(
            () -> {
              traffic.addAll(loop.call(transmitter::takeTraffic));
              return packets(traffic, t -> !t.hasCopiedAt()) == PACKETS;
            });
    return traffic;
  }

  private Routes routes(String pathText) {
    try {
      path =
          TextFormat.parse(
              "result: DELIVERED port_ids: [10, 11, 12, 13] peer_adapter_uid: 2 " + pathText,
              Path.class);
    } catch (TextFormat.ParseException e) {
      throw new IllegalArgumentException(e);
    }
    finder = new PathFinder(channels.to(target), new DirectoryCache());
    return new Routes(entry(), finder, transmitter, a.qp.meters());
  }

  private static AdapterEntry entry() {
    var port =
        AdapterEntry.Port.newBuilder().setNumber(1).setLid(1).addPkeys(0xFFFF).addPkeys(0x12);
    return AdapterEntry.newBuilder().setUid(1).addPorts(port).build();
  }

  private List<byte[]> arrivals(int count) {
    await().untilAsserted(() -> assertThat(carried).hasSize(count));
    return carried;
  }

  private List<Integer> psns(int count) {
    return arrivals(count).stream().map(packet -> RcPair.view(packet).psn()).toList();
  }

  private static long packets(List<PathTraffic> traffic, Predicate<PathTraffic> which) {
    return traffic.stream().filter(which).mapToLong(PathTraffic::getPackets).sum();
  }
}
