package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import com.google.rpc.Code;
import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.api.v1.ClearCountersRequest;
import dev.weft.api.v1.ClearCountersRequest.Group;
import dev.weft.api.v1.CounterServiceGrpc;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.DeleteFaultRequest;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.FaultServiceGrpc;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.PortCounters;
import dev.weft.api.v1.PresetCountersRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CountersTest {
  private static final String HOST = "fabrics/lab/nodes/host00000 HCA-1/ports/1";
  private static final String LEAF = "fabrics/lab/nodes/leaf0000";
  private static final long TOP = -1;

  private final Rig rig = new Rig();
  private ScriptedWorker worker;
  private long reports;

  @BeforeEach
  void makeFabric() {
    worker = rig.join("w", 1);
    rig.generate("lab", LinkLayer.INFINIBAND, 4, 4);
    rig.attach("a", "ib", "lab", "host00000 HCA-1");
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void octetsAreCountedInWordsAndExportedInBytesAtEveryWidth() {
    for (String width : List.of("4X", "2X", "1X")) {
      if (!width.equals("4X")) {
        fault(
            CreateFaultRequest.newBuilder().setDegrade(Fault.Degrade.newBuilder().setWidth(width)));
      }
      var _ = counters().clearPortCounters(clear(HOST, Group.TRAFFIC));
      send(4_096);

      assertThat(rig.port(HOST).getWidth()).isEqualTo(width);
      assertThat(rig.port(HOST).getCounters().getPortXmitData()).isEqualTo(1_024);
      assertThat(sample("port_transmit_data_bytes_total")).isEqualTo("4096");
      assertThat(sample("rate_bytes_per_second"))
          .isEqualTo("" + (width.charAt(0) - '0') * 3_125_000_000L);
    }
  }

  @Test
  void narrowCountersStopWhileWideOnesGoOn() {
    preset(HOST, Map.of("portXmitData", 4_294_967_290L));
    send(40);
    for (int i = 0; i < 300; i++) {
      Fault cut =
          fault(CreateFaultRequest.newBuilder().setLinkDown(Fault.LinkDown.getDefaultInstance()));
      var _ =
          FaultServiceGrpc.newBlockingStub(rig.channel)
              .deleteFault(DeleteFaultRequest.newBuilder().setName(cut.getName()).build());
    }

    Port port = rig.port(HOST);
    assertThat(port.getCounters().getPortXmitData()).isEqualTo(4_294_967_300L);
    assertThat(Integer.toUnsignedLong(port.getNarrowCounters().getPortXmitData()))
        .isEqualTo(4_294_967_295L);
    assertThat(port.getCounters().getLinkDownedCounter()).isEqualTo(300);
    assertThat(port.getNarrowCounters().getLinkDownedCounter()).isEqualTo(255);
  }

  @Test
  void eachCounterStopsAtTheTopOfItsWidths() {
    preset(HOST, everyCounter(TOP - 1));
    send(400);
    assertThat(rig.port(HOST).getCounters().getPortXmitPkts()).isEqualTo(TOP);
    rig.restart();
    worker = rig.join("w", 1);

    Port port = rig.port(HOST);
    assertThat(port.getCounters().getPortXmitData()).isEqualTo(TOP);
    assertThat(
            port.getNarrowCounters().getAllFields().values().stream()
                .map(top -> Integer.bitCount((Integer) top)))
        .containsExactly(32, 32, 32, 32, 16, 8, 8, 16, 16, 16, 16, 8, 8, 4, 4, 16, 16, 32);
    assertThat(sample("port_transmit_data_bytes_total")).isEqualTo("73786976294838206460");
    assertThat(sample("port_symbol_error_total")).isEqualTo("18446744073709551614");
  }

  @Test
  void clearingTrafficLeavesErrorsAndTheOtherWayRound() {
    preset(HOST, everyCounter(7));
    send(4_096); // Not reported yet, and cleared all the same.
    var _ = counters().clearPortCounters(clear(HOST, Group.TRAFFIC));
    assertThat(rig.port(HOST).getCounters().getSymbolErrorCounter()).isEqualTo(7);
    assertThat(nonZero(rig.port(HOST).getCounters()))
        .hasSize(13)
        .noneMatch(name -> name.matches(".*(data|pkts|wait)"));

    preset(HOST, everyCounter(7));
    var _ = counters().clearPortCounters(clear(HOST, Group.ERRORS));
    assertThat(nonZero(rig.port(HOST).getCounters()))
        .hasSize(11)
        .allMatch(name -> name.matches(".*(data|pkts|wait|fecn|becn)"));
  }

  @Test
  void aClearReachesItsPortNodeOrFabricAndNoFurther() {
    rig.generate("other", LinkLayer.INFINIBAND, 4, 4);
    List<Port> all = rig.ports("lab");
    all.forEach(port -> preset(port.getName(), everyCounter(1)));
    preset(HOST.replace("/lab/", "/other/"), everyCounter(1));

    var _ = counters().clearPortCounters(clear(HOST, Group.ALL));
    assertThat(counting("lab")).isEqualTo(all.size() - 1);
    var _ = counters().clearNodeCounters(clear(LEAF, Group.ALL));
    assertThat(counting("lab")).isEqualTo(all.size() - 5);
    var _ = counters().clearFabricCounters(clear("lab", Group.GROUP_UNSPECIFIED));
    rig.restart();
    rig.join("w", 1);
    assertThat(List.of(counting("lab"), counting("other"))).containsExactly(0L, 1L);
  }

  @Test
  void aBadPresetOrClearChangesNothing() {
    assertThat(
            refusal(
                Code.INVALID_ARGUMENT,
                "UNKNOWN_COUNTER",
                () -> preset(HOST, Map.of("vl15Dropped", 1L, "symbolErrors", 1L))))
        .contains("symbolErrors", "symbolErrorCounter");
    refusal(
        Code.INVALID_ARGUMENT,
        "REPEATED_COUNTER",
        () -> preset(HOST, Map.of("qp1Dropped", 1L, "qp1_dropped", 2L)));
    refusal(Code.NOT_FOUND, "PORT_NOT_FOUND", () -> preset(LEAF + "/ports/5", everyCounter(1)));
    refusal(
        Code.INVALID_ARGUMENT,
        "INVALID_NAME",
        () -> counters().clearPortCounters(clear(LEAF, Group.ALL)));

    assertThat(counting("lab")).isZero();
  }

  private long counting(String fabric) {
    return rig.ports(fabric).stream()
        .filter(port -> !nonZero(port.getCounters()).isEmpty())
        .count();
  }

  private static List<String> nonZero(Message counters) {
    return counters.getAllFields().keySet().stream().map(field -> field.getName()).toList();
  }

  private static Map<String, Long> everyCounter(long value) {
    Map<String, Long> values = new HashMap<>();
    PortCounters.getDescriptor()
        .getFields()
        .forEach(field -> values.put(field.getJsonName(), value));
    return values;
  }

  private String sample(String series) {
    String start = "infiniband_hca_" + series + "{guid=\"" + rig.port(HOST).getGuid();
    String line =
        rig.metrics("lab").lines().filter(l -> l.startsWith(start)).findFirst().orElseThrow();
    return line.substring(line.lastIndexOf(' ') + 1);
  }

  /** One packet from the host to its leaf. */
  private void send(long octets) {
    var sender = rig.entry("a");
    Path path =
        rig.paths.getPath(
            GetPathRequest.newBuilder()
                .setAdapterUid(sender.getUid())
                .setPort(1)
                .setLid(rig.port(LEAF + "/ports/1").getLid())
                .build());
    worker.hold(
        ++reports,
        PathTraffic.newBuilder()
            .setFabricUid(sender.getFabricUid())
            .addAllPortIds(path.getPortIdsList())
            .setResult(path.getResult())
            .setPackets(1)
            .setOctets(octets)
            .build());
  }

  private Fault fault(CreateFaultRequest.Builder kind) {
    return FaultServiceGrpc.newBlockingStub(rig.channel)
        .createFault(kind.setParent("lab").setFabricPort(HOST).build());
  }

  private void preset(String port, Map<String, Long> values) {
    var _ =
        counters()
            .presetCounters(
                PresetCountersRequest.newBuilder().setName(port).putAllCounters(values).build());
  }

  private static ClearCountersRequest clear(String name, Group group) {
    return ClearCountersRequest.newBuilder().setName(name).setGroup(group).build();
  }

  private CounterServiceGrpc.CounterServiceBlockingStub counters() {
    return CounterServiceGrpc.newBlockingStub(rig.channel);
  }
}
