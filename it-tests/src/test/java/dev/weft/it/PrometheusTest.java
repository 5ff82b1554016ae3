package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Series;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A fabric's metrics, as infiniband_exporter's users read them. */
class PrometheusTest {
  private final Rest rest = WeftUp.shared().rest();

  @Test
  void unresponsiveHostsAreFlaggedAndEveryPortStays() {
    String fabric = name(rest.post("fabrics", "{'fatTree': {'radix': 48, 'hosts': 900}}"));
    Series before = Series.scrape(rest, fabric + "/metrics");
    assertThat(before.with("infiniband_hca_port_", "_total{")).hasSize(900 * 22);
    assertThat(before.with("_up{").values()).containsOnly(1.0);

    for (int i = 0; i < 10; i++) {
      rest.post(fabric + "/faults", "{'node': 'host0089%d HCA-1', 'unresponsiveHost': {}}", i);
    }

    Series after = Series.scrape(rest, fabric + "/metrics");
    assertThat(after.values().keySet().equals(before.values().keySet())).isTrue();
    assertThat(after.with("hca_up{", "host0089").values()).hasSize(10).containsOnly(0.0);
    assertThat(after.with("hca_up{").values()).filteredOn(up -> up == 1).hasSize(890);
    assertThat(after.one("collect_timeouts", "hca")).isEqualTo(10);
    assertThat(after.one("collect_timeouts", "switch")).isZero();
    rest.delete(fabric);
  }

  @Test
  void aScrapeIsNarrowedToSomeNodes() {
    String fabric = name(rest.post("fabrics", "{'fatTree': {'radix': 4, 'hosts': 6}}"));
    String host = rest.get(fabric + "/nodes/host00005%20HCA-1").get("guid").asString();

    Series some = Series.scrape(rest, fabric + "/metrics?node=leaf0001&node=" + host);

    assertThat(some.one("switch_info", "leaf0001")).isEqualTo(1);
    assertThat(some.one("hca_info", "host00005")).isEqualTo(1);
    assertThat(some.with("_up{")).hasSize(2);
    assertThat(some.with("symbol_error")).hasSize(5);
    assertThat(Series.scrape(rest, fabric + "/metrics").values())
        .containsAllEntriesOf(some.with("guid"));
    rest.tryGet(fabric + "/metrics?node=leaf9").refused(404, "leaf9");
    rest.delete(fabric);
  }

  @Test
  @Tag("interop")
  void prometheusJoinsTheSeriesAsTheExportersRulesDo(@TempDir Path folder) throws IOException {
    String fabric = name(rest.post("fabrics", "{'fatTree': {'radix': 4, 'hosts': 4}}"));
    Series before = Series.scrape(rest, fabric + "/metrics");
    rest.post(
        fabric + "/nodes/leaf0000/ports/1:presetCounters", "{'counters': {'portXmitData': 1500}}");
    rest.post(fabric + "/faults", "{'node': 'host00003 HCA-1', 'vanishedHost': {}}");
    Series after = Series.scrape(rest, fabric + "/metrics");
    Files.writeString(folder.resolve("scrape"), rest.tryGet(fabric + "/metrics").body());
    int switchPorts = before.with("switch_uplink_info").size();
    rest.delete(fabric);

    var test = new StringBuilder("tests:\n- interval: 1m\n  input_series:\n");
    before
        .values()
        .forEach(
            (series, value) ->
                test.append(
                    "  - {series: '%s', values: '%s %s'}\n"
                        .formatted(series, value, after.values().get(series))));
    test.append("  promql_expr_test:\n");
    String named = " * on(guid, port) group_left(switch, uplink) infiniband_switch_uplink_info";
    String sent = "irate(infiniband_switch_port_transmit_data_bytes_total[5m])" + named;
    test.append(expect("count(" + sent + ")", "{}", switchPorts))
        .append(
            expect(
                "sum by (switch, uplink) (" + sent + ") > 0",
                "{switch=\"leaf0000\", uplink=\"host00000 HCA-1\"}",
                100))
        .append(
            expect(
                "count by (uplink) ((delta(infiniband_switch_port_link_downed_total[5m]) > 0)"
                    + named
                    + ")",
                "{uplink=\"host00003 HCA-1\"}",
                1))
        .append(
            expect(
                "count by (switch, port) (infiniband_switch_port_state == 0"
                    + " and max_over_time(infiniband_switch_port_state[1d]) == 1)",
                "{switch=\"leaf0001\", port=\"2\"}",
                1))
        .append(
            expect(
                "count by (hca) ((infiniband_hca_up == 0) * on(guid) infiniband_hca_info"
                    + " * on(guid) group_left(hca) infiniband_hca_uplink_info)",
                "{hca=\"host00003 HCA-1\"}",
                1))
        .append(
            expect(
                "sum by (collector) (infiniband_exporter_collect_timeouts > 0)",
                "{collector=\"hca\"}",
                1));
    Files.writeString(folder.resolve("test.yml"), test);

    String script = "promtool check metrics < scrape && promtool test rules test.yml";
    assertThat(new Program(folder, Map.of(), List.of("sh", "-c", script)).succeeded())
        .contains("SUCCESS");
  }

  private static String expect(String query, String labels, int value) {
    return "  - {expr: '%s', eval_time: 1m, exp_samples: [{labels: '%s', value: %d}]}\n"
        .formatted(query, labels, value);
  }
}
