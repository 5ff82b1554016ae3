package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.Duration;
import com.google.rpc.Code;
import dev.weft.api.v1.CablingServiceGrpc;
import dev.weft.api.v1.ClearCountersRequest;
import dev.weft.api.v1.CounterServiceGrpc;
import dev.weft.api.v1.CreateCableRequest;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.CreateNodeRequest;
import dev.weft.api.v1.CreatePartitionRequest;
import dev.weft.api.v1.CreateTrafficRequest;
import dev.weft.api.v1.DeleteNodeRequest;
import dev.weft.api.v1.DeleteTrafficRequest;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.FaultServiceGrpc;
import dev.weft.api.v1.GetTrafficRequest;
import dev.weft.api.v1.ListTrafficRequest;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.PartitionMembersRequest;
import dev.weft.api.v1.PartitionServiceGrpc;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.PresetCountersRequest;
import dev.weft.api.v1.ResetFaultsRequest;
import dev.weft.api.v1.Torus;
import dev.weft.api.v1.Traffic;
import dev.weft.api.v1.Traffic.Pattern;
import dev.weft.api.v1.TrafficServiceGrpc;
import dev.weft.testkit.TestDatabase;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** On four leaves of four hosts, with 100 Gb/s cables. */
class BackgroundTrafficTest {
  private static final long LINE = 12_500_000_000L;
  private static final CreateFaultRequest CUT =
      CreateFaultRequest.newBuilder().setLinkDown(Fault.LinkDown.getDefaultInstance()).build();

  private final Rig rig = new Rig();

  @BeforeEach
  void makeFabric() {
    rig.generate("lab", LinkLayer.INFINIBAND, 8, 16);
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void anIncastWaitsOnlyAtThePortThatFeedsItsTarget() {
    Traffic incast = start(request(Pattern.INCAST, 0, 1, 2, 3, 4));

    assertThat(incast.getTarget()).isEqualTo(incast.getHosts(0));
    assertThat(flows(incast)).containsExactly(4L, 0L, LINE / 4, LINE / 4, LINE / 4);
    assertThat(traffic(incast)).isEqualTo(incast);
    Port feeder = rig.port(rig.port(port(0)).getPeer());
    assertThat(feeder.getBackground().getXmitBytesPerSecond()).isEqualTo(LINE);
    assertThat(feeder.getBackground().getXmitWaitPerSecond()).isEqualTo(750_000);
    assertThat(consistentPorts())
        .filteredOn(port -> port.getCounters().getPortXmitWait() > 0)
        .extracting(Port::getName)
        .containsExactly(feeder.getName());
  }

  @Test
  void fullLinksWithNothingMoreToSendDoNotWait() {
    for (Pattern pattern : List.of(Pattern.RING_ALL_REDUCE, Pattern.ALL_TO_ALL)) {
      Traffic traffic = start(request(pattern));
      assertThat(traffic.getTotalBytesPerSecond()).isBetween(16 * LINE - 1_000, 16 * LINE);
      assertThat(consistentPorts()).allMatch(port -> port.getCounters().getPortXmitWait() == 0);
      delete(traffic);
    }
  }

  @Test
  void resourcesShareLinksAndADemandLeavesTheRestToOthers() {
    Traffic greedy = start(request(Pattern.RING_ALL_REDUCE, 0, 1));
    Traffic modest = start(request(Pattern.INCAST, 1, 2).setDemandBytesPerSecond(1_000_000_000));

    assertThat(flows(modest))
        .containsExactly(1L, 0L, 1_000_000_000L, 1_000_000_000L, 1_000_000_000L);
    assertThat(flows(traffic(greedy)))
        .containsExactly(2L, 0L, 11_500_000_000L, 12_000_000_000L, LINE);
    delete(modest);
    assertThat(list()).containsExactly(greedy);
  }

  @Test
  void aDurationAddsExactlyItsBytesBesideOtherCounts() {
    var _ =
        CounterServiceGrpc.newBlockingStub(rig.channel)
            .presetCounters(
                PresetCountersRequest.newBuilder()
                    .setName(port(1))
                    .putCounters("portXmitData", 5)
                    .build());
    Traffic brief =
        start(
            request(Pattern.INCAST, 0, 1)
                .setDemandBytesPerSecond(4_120_000)
                .setDuration(Duration.newBuilder().setNanos(200_000_000)));
    rig.restart();
    await().until(() -> traffic(brief).getState() == Traffic.State.FINISHED);

    Port sender = rig.port(port(1));
    assertThat(sender.getCounters().getPortXmitData()).isEqualTo(206_005);
    assertThat(sender.getCounters().getPortUnicastXmitPkts()).isEqualTo(200);
    assertThat(sender.getBackground().getPortXmitData()).isEqualTo(206_000);
    assertThat(sender.getBackground().getXmitBytesPerSecond()).isZero();
    assertThat(rig.metrics("lab"))
        .contains("transmit_data_bytes_total{guid=\"" + sender.getGuid() + "\",port=\"1\"} 824020");
    assertThat(traffic(brief))
        .isEqualTo(brief.toBuilder().setState(Traffic.State.FINISHED).build());
  }

  @Test
  void itFollowsARerouteAndADegradedLink() {
    Traffic pair = start(request(Pattern.INCAST, 15, 0));
    String uplink = rig.trace("lab", host(0), host(15)).getEgressPorts(1);

    fault(CUT.toBuilder().setFabricPort(uplink));
    long atCut = rig.port(uplink).getCounters().getPortXmitData();
    List<String> detour = rig.trace("lab", host(0), host(15)).getEgressPortsList();
    assertThat(consistentPorts())
        .filteredOn(port -> port.getBackground().getXmitBytesPerSecond() > 0)
        .extracting(Port::getName)
        .containsExactlyInAnyOrderElementsOf(detour)
        .doesNotContain(uplink);

    fault(
        CreateFaultRequest.newBuilder()
            .setFabricPort(detour.get(3))
            .setDegrade(Fault.Degrade.newBuilder().setWidth("1X")));
    assertThat(traffic(pair).getTotalBytesPerSecond()).isEqualTo(LINE / 4);
    assertThat(rig.port(detour.get(3)).getBackground().getXmitWaitPerSecond()).isEqualTo(750_000);
    assertThat(rig.port(uplink).getCounters().getPortXmitData()).isPositive().isEqualTo(atCut);
  }

  @Test
  void flowsStallBetweenHostsThatNoPartitionLetsTalk() {
    Traffic all = start(request(Pattern.ALL_TO_ALL));
    Traffic incast = start(request(Pattern.INCAST, 0, 1, 2));
    var partitions = PartitionServiceGrpc.newBlockingStub(rig.channel);

    partitions.setPartitionMembers(
        Lab.parse(
            PartitionMembersRequest.class,
            "name: 'fabrics/lab/partitions/0x7fff' members {guid: 'ALL' membership: LIMITED}"));
    assertThat(traffic(all).getStalledFlowCount()).isEqualTo(16 * 15);
    assertThat(rig.port(port(0)).getBackground().getRcvBytesPerSecond()).isZero();

    partitions.createPartition(
        Lab.parse(
            CreatePartitionRequest.class,
            "parent: 'lab' pkey: '0x12' members {guid: 'ALL' membership: LIMITED} members {guid: '%s'}"
                .formatted(rig.port(port(1)).getGuid())));
    assertThat(traffic(all).getStalledFlowCount()).isEqualTo(15 * 14);
    assertThat(traffic(incast).getStalledFlowCount()).isEqualTo(1);
    consistentPorts();
  }

  @Test
  void flowsStallWithTheirHostsAndComeBack() {
    Traffic all = start(request(Pattern.ALL_TO_ALL));

    fault(
        CreateFaultRequest.newBuilder()
            .setNode(host(5))
            .setUnresponsiveHost(Fault.UnresponsiveHost.getDefaultInstance()));
    assertThat(traffic(all).getStalledFlowCount()).isEqualTo(16 * 15 - 15 * 14);
    fault(
        CreateFaultRequest.newBuilder()
            .setNode(host(6))
            .setVanishedHost(Fault.VanishedHost.getDefaultInstance()));
    fault(
        CreateFaultRequest.newBuilder()
            .setNode("leaf0000")
            .setDeadSwitch(Fault.DeadSwitch.getDefaultInstance()));
    rig.restart();
    assertThat(traffic(all).getStalledFlowCount()).isEqualTo(16 * 15 - 10 * 9);
    assertThat(rig.port(port(5)).getBackground().getRcvBytesPerSecond()).isZero();

    liftFaults();
    assertThat(traffic(all).getStalledFlowCount()).isZero();
    consistentPorts();
  }

  @Test
  void trafficOnAllHostsTakesInNewOnesAndChosenHostsAreMissed() {
    Traffic all = start(request(Pattern.PERMUTATION));
    Traffic chosen = start(request(Pattern.RING_ALL_REDUCE, 0, 1, 2));
    var cabling = CablingServiceGrpc.newBlockingStub(rig.channel);
    String socket = rig.port(port(0)).getPeer();

    var _ = cabling.deleteNode(DeleteNodeRequest.newBuilder().setName(chosen.getHosts(0)).build());
    assertThat(flows(traffic(all))).startsWith(15L, 0L);
    assertThat(flows(traffic(chosen))).startsWith(3L, 2L);

    Node added =
        cabling.createNode(
            CreateNodeRequest.newBuilder()
                .setParent("lab")
                .setType(Node.Type.CA)
                .setPortCount(1)
                .build());
    assertThat(flows(traffic(all))).startsWith(16L, 2L);
    var _ =
        cabling.createCable(
            CreateCableRequest.newBuilder()
                .setParent("lab")
                .setFabricPort(socket)
                .setPeerPort(added.getName() + "/ports/1")
                .build());
    assertThat(flows(traffic(all))).startsWith(16L, 0L);
    assertThat(rig.port(added.getName() + "/ports/1").getCounters().getPortRcvData()).isPositive();
  }

  @Test
  void nothingIsWrittenWhileRatesStandAndARestartLosesNothing() {
    Traffic permutation = start(request(Pattern.PERMUTATION));
    List<Port> first = consistentPorts();
    double written = rig.kit.meters().get("weft.journal.rows").counter().count();
    List<Port> second = consistentPorts();
    assertThat(rig.kit.meters().get("weft.journal.rows").counter().count()).isEqualTo(written);
    assertThat(second).isNotEqualTo(first);

    rig.restart();
    assertThat(permutation.getSeed()).isNotZero();
    assertThat(list()).containsExactly(permutation);
    assertNoneFell(second, consistentPorts());

    rig.deleteFabric("lab", false);
    for (String table : List.of("background_traffic", "background_odometers", "counter_clocks")) {
      assertThat(TestDatabase.query(rig.jdbcUrl, "select 1 from fabric." + table)).isEmpty();
    }
  }

  @Test
  void everyListIsConsistentAndNoneFallsWhileCablesAreCut() {
    start(request(Pattern.ALL_TO_ALL));
    var cutting =
        CompletableFuture.runAsync(
            () -> {
              for (int i = 0; i < 30; i++) {
                fault(CUT.toBuilder().setFabricPort("leaf000" + i % 4 + "/ports/" + (1 + i % 8)));
                if (i % 3 == 2) {
                  liftFaults();
                }
              }
            });
    List<Port> before = consistentPorts();
    do {
      List<Port> after = consistentPorts();
      assertNoneFell(before, after);
      before = after;
    } while (!cutting.isDone());
    cutting.join();
  }

  @Test
  void clearedCountersRiseAgainFromZero() {
    start(request(Pattern.INCAST, 0, 1).setDemandBytesPerSecond(4_000));
    var counters = CounterServiceGrpc.newBlockingStub(rig.channel);
    await().until(() -> rig.port(port(1)).getCounters().getPortXmitData() > 300);

    var _ = counters.clearPortCounters(ClearCountersRequest.newBuilder().setName(port(1)).build());
    Port sender = rig.port(port(1));
    assertThat(
            rig.port(sender.getPeer()).getCounters().getPortRcvData()
                - sender.getCounters().getPortXmitData())
        .isGreaterThan(300);
    assertThat(sender.getBackground().getPortXmitData())
        .isEqualTo(sender.getCounters().getPortXmitData());

    var _ = counters.clearFabricCounters(ClearCountersRequest.newBuilder().setName("lab").build());
    consistentPorts();
    await().until(() -> rig.port(port(1)).getCounters().getPortXmitData() > 0);
  }

  @Test
  void badOrExcessiveTrafficIsRefused() {
    for (var bad :
        List.of(
            request(Pattern.ALL_TO_ALL, 0),
            request(Pattern.ALL_TO_ALL, 0, 1, 0),
            request(Pattern.ALL_TO_ALL, 0).addHosts("leaf0000"),
            request(Pattern.ALL_TO_ALL).setTarget(host(0)),
            request(Pattern.ALL_TO_ALL).setDemandBytesPerSecond(3),
            request(Pattern.INCAST, 0))) {
      refusal(Code.INVALID_ARGUMENT, "INVALID_TRAFFIC", () -> start(bad));
    }
    refusal(Code.NOT_FOUND, "NODE_NOT_FOUND", () -> start(request(Pattern.INCAST, 0, 99)));
    refusal(
        Code.NOT_FOUND,
        "TRAFFIC_NOT_FOUND",
        () -> delete(Traffic.newBuilder().setName("fabrics/lab/traffic/x").build()));
    assertThat(list()).isEmpty();

    IntStream.range(0, 32).forEach(i -> start(request(Pattern.INCAST).setId("t" + i)));
    refusal(
        Code.ALREADY_EXISTS, "TRAFFIC_EXISTS", () -> start(request(Pattern.INCAST).setId("t1")));
    refusal(Code.RESOURCE_EXHAUSTED, "TOO_MUCH_TRAFFIC", () -> start(request(Pattern.INCAST)));

    rig.generate("big", LinkLayer.INFINIBAND, 170, 14_143);
    assertThat(
            refusal(
                Code.RESOURCE_EXHAUSTED,
                "TOO_MANY_FLOWS",
                () -> start(request(Pattern.ALL_TO_ALL).setParent("big"))))
        .contains("200,010,306", "200,000,000");
  }

  @Test
  void trafficOnRoutesTooLongToFollowSoonIsRefused() {
    Torus.Builder ring = Torus.newBuilder().addDimensions(1_500).setHostsPerSwitch(8);
    var _ =
        rig.fabrics.createFabric(
            CreateFabricRequest.newBuilder()
                .setId("ring")
                .setRoutingEngine(Engine.MINHOP)
                .setTorus(ring)
                .build());
    CreateTrafficRequest.Builder all = request(Pattern.ALL_TO_ALL).setParent("ring");
    CreateTrafficRequest.Builder far = request(Pattern.PERMUTATION).setParent("ring").setSeed(1);

    refusal(Code.RESOURCE_EXHAUSTED, "ROUTES_TOO_LONG", () -> start(all));
    // Each has 12,000 flows of 375 hops on average, and they count together.
    IntStream.range(0, 4).forEach(_ -> assertThat(start(far).getStalledFlowCount()).isZero());
    refusal(Code.RESOURCE_EXHAUSTED, "ROUTES_TOO_LONG", () -> start(far));
  }

  /** Lists the ports, and checks that no cable or switch has lost or made up any traffic. */
  private List<Port> consistentPorts() {
    List<Port> ports = rig.ports("lab");
    Map<String, Port> byName = ports.stream().collect(toMap(Port::getName, port -> port));
    for (Port port : ports.stream().filter(port -> !port.getPeer().isEmpty()).toList()) {
      var received = byName.get(port.getPeer()).getCounters();
      assertThat(port.getCounters().getPortXmitData()).isEqualTo(received.getPortRcvData());
      assertThat(port.getCounters().getPortXmitPkts()).isEqualTo(received.getPortRcvPkts());
    }
    ports.stream()
        .collect(
            groupingBy(
                port -> port.getName().replaceAll("/ports/.*", ""),
                summingLong(
                    port ->
                        port.getCounters().getPortXmitData()
                            - port.getCounters().getPortRcvData())))
        .forEach(
            (node, surplus) -> {
              if (byName.containsKey(node + "/ports/8")) { // Up to a word for each port and change.
                assertThat(Math.abs(surplus)).as(node).isLessThan(8 * 50);
              }
            });
    return ports;
  }

  private static void assertNoneFell(List<Port> before, List<Port> after) {
    for (int i = 0; i < before.size(); i++) {
      var later = after.get(i).getCounters();
      before
          .get(i)
          .getCounters()
          .getAllFields()
          .forEach(
              (field, value) ->
                  assertThat((Long) later.getField(field)).isGreaterThanOrEqualTo((Long) value));
    }
  }

  private static List<Long> flows(Traffic traffic) {
    return List.of(
        traffic.getFlowCount(),
        traffic.getStalledFlowCount(),
        traffic.getMinFlowBytesPerSecond(),
        traffic.getMeanFlowBytesPerSecond(),
        traffic.getMaxFlowBytesPerSecond());
  }

  private static String host(int number) {
    return "host%05d HCA-1".formatted(number);
  }

  private static String port(int host) {
    return "fabrics/lab/nodes/" + host(host) + "/ports/1";
  }

  private static CreateTrafficRequest.Builder request(Pattern pattern, int... hosts) {
    return CreateTrafficRequest.newBuilder()
        .setParent("lab")
        .setPattern(pattern)
        .addAllHosts(IntStream.of(hosts).mapToObj(BackgroundTrafficTest::host).toList());
  }

  private Traffic start(CreateTrafficRequest.Builder request) {
    return stub().createTraffic(request.build());
  }

  private Traffic traffic(Traffic known) {
    return stub().getTraffic(GetTrafficRequest.newBuilder().setName(known.getName()).build());
  }

  private List<Traffic> list() {
    return stub()
        .listTraffic(ListTrafficRequest.newBuilder().setParent("lab").build())
        .getTrafficList();
  }

  private void delete(Traffic traffic) {
    var _ =
        stub().deleteTraffic(DeleteTrafficRequest.newBuilder().setName(traffic.getName()).build());
  }

  private void fault(CreateFaultRequest.Builder request) {
    var _ =
        FaultServiceGrpc.newBlockingStub(rig.channel).createFault(request.setParent("lab").build());
  }

  private void liftFaults() {
    var _ =
        FaultServiceGrpc.newBlockingStub(rig.channel)
            .resetFaults(ResetFaultsRequest.newBuilder().setParent("lab").build());
  }

  private TrafficServiceGrpc.TrafficServiceBlockingStub stub() {
    return TrafficServiceGrpc.newBlockingStub(rig.channel);
  }
}
