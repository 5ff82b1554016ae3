package dev.weft.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Labs;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Prometheus;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The shipped rules and panels, in one real Prometheus that watches a fabric for each case. */
@Tag("interop")
class MonitoringTest {
  private static final Path SHIPPED = Program.ROOT.resolve("deploy/monitoring");
  private static final Prometheus PROMETHEUS = new Prometheus(Program.freePorts());
  private static final String DOWN = "'fabricPort': 'leaf0000/ports/3', 'linkDown': {}";
  private static final String DEGRADED =
      "'fabricPort': 'leaf0000/ports/1', 'degrade': {'width': '1X'}";
  private static final String NOISY =
      "'fabricPort': 'host00002 HCA-1/ports/1', 'symbolErrors': {'perSecond': 50}";
  private static final String INCAST = "{'pattern': 'INCAST'}";
  private static final List<String> EXPECTED =
      List.of(
          "LinkDown/down/leaf0000/3",
          "LinkDown/down/spine0000/1",
          "LinkFlapping/flap/leaf0000/3",
          "LinkFlapping/flap/spine0000/1",
          "LinkFlapping/spine-flap/leaf0000/5",
          "LinkFlapping/spine-flap/spine0000/1",
          "SymbolErrors/noisy/host00002 HCA-1/1",
          "LinkDegraded/degraded/leaf0000/1",
          "LinkDegraded/degraded/host00000 HCA-1/1",
          "PortCongested/incast/leaf0000/1");

  private static WeftUp weft;
  private static Program server;
  private static Rest rest;

  @BeforeAll
  static void breakEachFabricInItsOwnWay(@TempDir Path folder) throws IOException {
    weft = new WeftUp("--ephemeral"); // Its own, since Prometheus scrapes every fabric.
    rest = weft.rest();
    fabric("busy");
    rest.post("fabrics/busy/traffic", "{'pattern': 'ALL_TO_ALL'}");
    fabric("blip");
    fabric("down");
    // It is down at nearly every scrape.
    fabric("flap", "'fabricPort': 'leaf0000/ports/3', 'flap': {'down': '0.9s', 'up': '0.1s'}");
    fabric("noisy", NOISY);
    fabric("degraded", DEGRADED);
    fabric("incast");
    rest.post(
        "fabrics/incast/traffic",
        "{'pattern': 'INCAST', 'hosts': ['host00000 HCA-1', 'host00001 HCA-1', 'host00002 HCA-1']}");
    fabric("all", DOWN, DEGRADED, NOISY);
    rest.post("fabrics/all/traffic", INCAST);
    Labs.run(weft, "apply", Labs.EXAMPLES.resolve("spine-flap.yaml")).succeeded();

    server = PROMETHEUS.start(weft, folder, SHIPPED.resolve("rules/*.yml"));
    soon(() -> assertThat(PROMETHEUS.query("count(up{fabric!=''} == 1)")).containsValue(9L));
    rest.post("fabrics/down/faults", "{" + DOWN + "}");
    rest.post("fabrics/blip/faults", "{" + DOWN + ", 'duration': '4s'}");
  }

  @AfterAll
  static void stop() {
    try (var _ = weft;
        var _ = server) {
      assertThat(server.output()).doesNotContain("Evaluating rule failed", "Error on ingesting");
    }
  }

  @Test
  void eachRuleFiresOnItsFaultAndNowhereElse() {
    String firing = "ALERTS{alertstate='firing', fabric!='all'}";
    soon(() -> assertThat(alerts(firing)).containsAll(EXPECTED));

    assertThat(alerts("count_over_time(" + firing + "[1h])")).hasSameElementsAs(EXPECTED);
    assertThat(PROMETHEUS.query("infiniband_switch_port_state{fabric='busy'} == 0"))
        .as("the quiet fabric has ports with no cable")
        .isNotEmpty();
    for (JsonNode alert : PROMETHEUS.api("alerts").get("alerts")) {
      JsonNode labels = alert.get("labels");
      assertThat(alert.at("/annotations/summary").asString())
          .startsWith(
              "%s: %s port %s "
                  .formatted(text(labels, "fabric"), text(labels, "node"), text(labels, "port")));
      assertThat(alert.at("/annotations/description").asString())
          .contains(text(labels, "peer") + " port " + text(labels, "peer_port"));
    }

    rest.post("fabrics/down/faults:reset", "{}");
    rest.post("fabrics/degraded/faults:reset", "{}");
    rest.delete(End.name(rest.list("fabrics/incast/traffic").getFirst()));
    soon(() -> assertThat(alerts("ALERTS{fabric=~'down|degraded|incast'}")).isEmpty());
  }

  @Test
  void eachPanelHasDataAndReadsNoSeriesOfEveryPort() {
    rest.post("adapters", "{'id': 'a', 'model': 'ib', 'fabric': 'all'}");
    rest.post("adapters", "{'id': 'b', 'model': 'ib', 'fabric': 'all'}");
    End.listen(rest, "b", true);
    rest.tryPost("connections", "{'adapter': 'a', 'peer': 'b', 'port': 9}").refused(400, "9");
    soon(() -> assertThat(PROMETHEUS.query("weft_device_completions_total")).isNotEmpty());
    End a = End.connect(rest, "a", "b");
    a.roundTrip(a.peer().register(1 << 20), 2);

    JsonNode dashboard =
        JsonMapper.shared().readTree(SHIPPED.resolve("grafana/dashboards/weft.json"));
    assertThat(dashboard.at("/templating/list/0/query").asString())
        .isEqualTo("label_values(weft_fabric_nodes, fabric)");
    assertThat(PROMETHEUS.query("weft_fabric_nodes", "fabric")).containsKeys("all", "busy");
    assertThat(dashboard.findValues("expr")).hasSizeGreaterThan(20);
    for (JsonNode panel : dashboard.get("panels")) {
      String[] columns =
          panel
              .at("/transformations/0/options/include/names")
              .valueStream()
              .map(JsonNode::asString)
              .filter(column -> !column.equals("Value"))
              .toArray(String[]::new);
      for (JsonNode target : panel.path("targets")) {
        String query =
            text(target, "expr").replace("$fabric", "all").replace("$__rate_interval", "5m");
        assertThat(query).doesNotContain("infiniband_", "weft_port_");
        soon(() -> assertThat(PROMETHEUS.query(query)).as(query).isNotEmpty());
        for (String column : columns) {
          assertThat(PROMETHEUS.query(query, column)).as(column).doesNotContainKey("");
        }
      }
    }
    assertThat(PROMETHEUS.query("fabric:weft_links_down:count", "fabric"))
        .containsEntry("all", 1L)
        .containsEntry("busy", 0L);
    assertThat(PROMETHEUS.query("fabric:weft_links_degraded:count", "fabric"))
        .containsEntry("all", 1L)
        .containsEntry("busy", 0L);
  }

  private static void fabric(String id, String... faults) {
    rest.post("fabrics", "{'id': '%s', 'fatTree': {'radix': 4, 'hosts': 5}}", id);
    for (String fault : faults) {
      rest.post("fabrics/" + id + "/faults", "{" + fault + "}");
    }
  }

  private static Iterable<String> alerts(String query) {
    return PROMETHEUS.query(query, "alertname", "fabric", "node", "port").keySet();
  }

  private static String text(JsonNode object, String field) {
    return object.get(field).asString();
  }

  private static void soon(ThrowingRunnable check) {
    await()
        .atMost(Duration.ofSeconds(90))
        .pollDelay(Duration.ZERO)
        .ignoreExceptions()
        .untilAsserted(check);
  }
}
