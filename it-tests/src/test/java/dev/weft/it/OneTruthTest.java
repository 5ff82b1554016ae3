package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.MadSocket;
import dev.weft.it.rig.NodeExporter;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Series;
import dev.weft.it.rig.Ufm;
import dev.weft.it.rig.WeftUp;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** REST, perfquery, the metrics, node_exporter and UFM show one fabric, each in its own way. */
@Tag("interop")
class OneTruthTest {
  /** One counter's narrow width, and its name in each tool. A dash: that tool does not have it. */
  private record Counter(String perfquery, int bits, String exporter, String node, String ufm) {
    static Counter of(String line) {
      String[] words = line.split(" +", -1);
      return new Counter(words[0], Integer.parseInt(words[1]), words[2], words[3], words[4]);
    }

    long in(JsonNode port) {
      String field = perfquery.replace("VL15", "vl15").replace("QP1", "qp1");
      return port.get("counters")
          .get(field.substring(0, 1).toLowerCase(Locale.ROOT) + field.substring(1))
          .asLong();
    }

    long narrowIn(JsonNode port) {
      return bits == 64 ? in(port) : Math.min(in(port), (1L << bits) - 1);
    }

    boolean isTraffic() {
      return perfquery.endsWith("Data") || perfquery.endsWith("Pkts");
    }

    long bytesPerUnit() {
      return perfquery.endsWith("Data") ? 4 : 1;
    }
  }

  private static final List<Counter> COUNTERS =
      """
      PortXmitData 32 transmit_data_bytes port_data_transmitted_bytes MBOut
      PortRcvData 32 receive_data_bytes port_data_received_bytes MBIn
      PortXmitPkts 32 transmit_packets port_packets_transmitted PckOut
      PortRcvPkts 32 receive_packets port_packets_received PckIn
      PortUnicastXmitPkts 64 unicast_transmit_packets unicast_packets_transmitted -
      PortUnicastRcvPkts 64 unicast_receive_packets unicast_packets_received -
      PortMulticastXmitPkts 64 multicast_transmit_packets multicast_packets_transmitted -
      PortMulticastRcvPkts 64 multicast_receive_packets multicast_packets_received -
      SymbolErrorCounter 16 symbol_error symbol_error SymbolErrors
      LinkErrorRecoveryCounter 8 link_error_recovery link_error_recovery LinkRecovers
      LinkDownedCounter 8 link_downed link_downed LinkDowned
      PortRcvErrors 16 receive_errors port_errors_received RcvErrors
      PortRcvRemotePhysicalErrors 16 receive_remote_physical_errors \
      port_receive_remote_physical_errors RcvRemotePhysErrors
      PortRcvSwitchRelayErrors 16 receive_switch_relay_errors port_receive_switch_relay_errors \
      RcvSwRelayErrors
      PortXmitDiscards 16 transmit_discards port_discards_transmitted XmtDiscards
      PortXmitConstraintErrors 8 transmit_constraint_errors port_constraint_errors_transmitted \
      XmtConstraintErrors
      PortRcvConstraintErrors 8 receive_constraint_errors port_constraint_errors_received \
      RcvConstraintErrors
      LocalLinkIntegrityErrors 4 local_link_integrity_errors local_link_integrity_errors \
      LinkIntegrityErrors
      ExcessiveBufferOverrunErrors 4 excessive_buffer_overrun_errors \
      excessive_buffer_overrun_errors ExcBufOverrunErrors
      VL15Dropped 16 vl15_dropped vl15_dropped VL15Dropped
      QP1Dropped 16 qp1_dropped - -
      PortXmitWait 32 transmit_wait port_transmit_wait XmitWait
      """
          .lines()
          .map(Counter::of)
          .toList();
  private static final long EDR_LANE_BYTES_PER_SECOND = 25 * 125_000_000L;

  private final Rest rest = WeftUp.shared().rest();
  private String fabric;
  private MadSocket tools;
  private Ufm ufm;

  @Test
  void everyToolAgreesAfterTrafficAndFaults(@TempDir Path folder) {
    fabric = name(rest.post("fabrics", "{'fatTree': {'radix': 8, 'hosts': 32}}"));
    tools = MadSocket.local(rest, fabric, folder).on("host00009");
    ufm = Ufm.open(rest, fabric, "");
    String adapter = "{'model': 'ib', 'fabric': '%s', 'node': '%s HCA-1'}";
    JsonNode a = rest.post("adapters", adapter, fabric, "host00000");
    JsonNode b = rest.post("adapters", adapter, fabric, "host00031");
    String host = a.at("/fabricPorts/0").asString();
    String leaf = rest.get(host).get("peer").asString();
    String uplink =
        rest.get(
                fabric
                    + ":trace?from="
                    + a.get("node").asString()
                    + "&to="
                    + b.get("node").asString())
            .at("/egressPorts/1")
            .asString();

    try (var exporter = new NodeExporter(WeftUp.shared(), fabric, "host00000", folder)) {
      // Each of these passes its narrow field's top, so that the widths must differ too.
      rest.post(host + ":presetCounters", "{'counters': {'portXmitData': '4294967000'}}");
      End.listen(rest, name(b), true);
      End end = End.connect(rest, name(a), name(b));
      end.roundTrip(end.peer().register(1 << 20), 1);
      fault(host, "'degrade': {'width': '1X'}");
      awaitEnd(fault(host, "'symbolErrors': {'perSecond': 700000}, 'duration': '0.1s'"));
      awaitEnd(fault(host, "'flap': {'down': '0.001s', 'up': '0.001s', 'count': 300}"));
      fault(uplink, "'linkDown': {}");

      JsonNode truth = rest.get(host);
      assertThat(truth.at("/counters/portXmitData").asLong()).isGreaterThan(1L << 32);
      assertThat(truth.at("/counters/symbolErrorCounter").asLong()).isEqualTo(70_000);
      assertThat(truth.at("/counters/linkDownedCounter").asLong()).isEqualTo(300);
      assertThat(truth.get("width").asString()).isEqualTo("1X");
      assertThat(rest.get(uplink).get("state").asString()).isEqualTo("DOWN");
      everyDoorShows(host, "hca");
      everyDoorShows(leaf, "switch");
      everyDoorShows(uplink, "switch");
      nodeExporterShows(exporter, truth);

      fault(host, "'linkDown': {}");
      everyDoorShows(leaf, "switch");
      nodeExporterShows(exporter, rest.get(host));
    } finally {
      rest.delete(fabric + "?force=true");
    }
  }

  private String fault(String port, String kind) {
    return name(rest.post(fabric + "/faults", "{'fabricPort': '%s', " + kind + "}", port));
  }

  private void awaitEnd(String fault) {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> rest.get(fault).get("state").asString().equals("ENDED"));
  }

  private void everyDoorShows(String name, String kind) {
    JsonNode port = rest.get(name);
    String number = name.replaceAll(".*/", "");
    perfqueryShows(port, port.get("lid").asInt() + " " + number);
    metricsShow(port, kind, number);
    ufmShows(port);
  }

  private void perfqueryShows(JsonNode port, String address) {
    Map<String, String> narrow = tools.fields("perfquery " + address);
    Map<String, String> wide = tools.fields("perfquery -x " + address);
    for (Counter counter : COUNTERS) {
      if (counter.bits < 64) {
        assertThat(narrow).containsEntry(counter.perfquery, "" + counter.narrowIn(port));
      }
      if (counter.isTraffic()) {
        assertThat(wide).containsEntry(counter.perfquery, "" + counter.in(port));
      }
    }
    Map<String, String> info = tools.fields("smpquery portinfo " + address);
    assertThat(info).containsEntry("LinkState", isUp(port) ? "Active" : "Down");
    assertThat(info).containsEntry("PhysLinkState", isUp(port) ? "LinkUp" : "Polling");
    if (isUp(port)) {
      assertThat(info).containsEntry("LinkWidthActive", port.get("width").asString());
    }
  }

  private void metricsShow(JsonNode port, String kind, String number) {
    Series series = Series.scrape(rest, fabric + "/metrics");
    String guid = "{guid=" + port.get("guid");
    String labels = guid + ",port=\"" + number + "\"";
    for (Counter counter : COUNTERS) {
      assertThat(series.one("infiniband_" + kind + "_port_" + counter.exporter + "_total" + labels))
          .as(counter.exporter)
          .isEqualTo(counter.in(port) * counter.bytesPerUnit());
    }
    if (kind.equals("hca")) {
      assertThat(series.one("hca_rate_bytes_per_second" + guid)).isEqualTo(rate(port));
    } else {
      assertThat(series.one("port_rate_bytes_per_second" + labels)).isEqualTo(rate(port));
      assertThat(series.one("switch_port_state" + labels)).isEqualTo(isUp(port) ? 1 : 0);
    }
  }

  private void ufmShows(JsonNode port) {
    JsonNode view = ufm.view(name(port));
    for (Counter counter : COUNTERS) {
      if (!counter.ufm.equals("-")) {
        assertThat(view.get("counters").get("Infiniband_" + counter.ufm).asLong())
            .as(counter.ufm)
            .isEqualTo(counter.in(port));
      }
    }
    assertThat(view.get("lid")).isEqualTo(port.get("lid"));
    assertThat(view.get("logical_state").asString()).isEqualTo(isUp(port) ? "Active" : "Down");
    if (isUp(port)) {
      assertThat(view.get("active_width").asString())
          .isEqualToIgnoringCase(port.get("width").asString());
      assertThat(view.get("active_speed")).isEqualTo(port.get("speed"));
    }
  }

  private static void nodeExporterShows(NodeExporter exporter, JsonNode port) {
    Map<String, Long> expected = new HashMap<>();
    for (Counter counter : COUNTERS) {
      if (!counter.node.equals("-")) {
        expected.put(
            counter.node + "_total",
            counter.isTraffic()
                ? counter.in(port) * counter.bytesPerUnit()
                : counter.narrowIn(port));
      }
    }
    expected.put("state_id", isUp(port) ? 4L : 1L);
    expected.put("physical_state_id", isUp(port) ? 5L : 2L);
    expected.put("rate_bytes_per_second", rate(port));
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () -> {
              Series series = exporter.scrape();
              expected.forEach(
                  (name, value) ->
                      assertThat(series.one("node_infiniband_" + name + "{"))
                          .as(name)
                          .isEqualTo(value));
            });
  }

  private static boolean isUp(JsonNode port) {
    return port.get("state").asString().equals("ACTIVE");
  }

  private static long rate(JsonNode port) {
    return isUp(port)
        ? Long.parseLong(port.get("width").asString().replace("X", "")) * EDR_LANE_BYTES_PER_SECOND
        : 0;
  }
}
