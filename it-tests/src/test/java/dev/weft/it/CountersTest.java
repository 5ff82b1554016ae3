package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Port counters and background traffic, over REST. */
class CountersTest {
  private static final String TREE = "{'fatTree': {'radix': 8, 'hosts': 16}}";

  @Test
  void countersArePresetAndClearedByGroup() {
    Rest rest = WeftUp.shared().rest();
    String fabric = name(rest.post("fabrics", TREE));
    String leaf = fabric + "/nodes/leaf0000";
    String port = leaf + "/ports/1";

    rest.post(
        port + ":presetCounters",
        "{'counters': {'portXmitData': '18446744073709551615', 'linkDownedCounter': 300}}");
    assertThat(rest.get(port).at("/counters/portXmitData").asString())
        .isEqualTo("18446744073709551615");
    assertThat(number(rest.get(port), "/narrowCounters/portXmitData")).isEqualTo(4_294_967_295L);
    rest.post(leaf + ":clearCounters", "{'group': 'TRAFFIC'}");
    assertThat(number(rest.get(port), "/counters/portXmitData")).isZero();
    assertThat(number(rest.get(port), "/narrowCounters/linkDownedCounter")).isEqualTo(255);

    rest.tryPost(port + ":presetCounters", "{'counters': {'portXmitData': -1}}").refused(400, "-1");
    rest.tryPost(port + ":presetCounters", "{}").refused(400, "counters");
    rest.tryPost(port + ":clearCounters", "{'group': 'SOME'}").refused(400, "SOME");
    rest.post(fabric + ":clearCounters", "{}");
    assertThat(number(rest.get(port), "/counters/linkDownedCounter")).isZero();
    assertThat(rest.get("/v1/events:list?resource=" + fabric).findValuesAsString("type"))
        .endsWith("COUNTERS_PRESET", "COUNTERS_CLEARED", "COUNTERS_CLEARED");
  }

  @Test
  void adaptersBytesAreToldApartFromBackgroundTraffic() {
    Rest rest = WeftUp.shared().rest();
    String fabric = name(rest.post("fabrics", TREE));
    JsonNode a = rest.post("adapters", "{'model': 'ib', 'fabric': '%s'}", fabric);
    String b = name(rest.post("adapters", "{'model': 'ib', 'fabric': '%s'}", fabric));
    String port = a.get("fabricPorts").get(0).asString();
    Rest once = rest.with("Idempotency-Key", fabric);
    JsonNode traffic = once.post(fabric + "/traffic", "{'pattern': 'ALL_TO_ALL'}");
    assertThat(once.post(fabric + "/traffic", "{'pattern': 'ALL_TO_ALL'}")).isEqualTo(traffic);
    assertThat(rest.list(fabric + "/traffic")).containsExactly(traffic);
    assertThat(number(traffic, "/flowCount")).isEqualTo(240);
    assertThat(adapterWords(rest.get(port))).isZero();

    End.listen(rest, b, true);
    End end = End.connect(rest, name(a), b);
    end.rdma("RDMA_WRITE", end.register(1 << 20), end.peer().register(1 << 20));

    assertThat(4 * adapterWords(rest.get(port))).isBetween(1L << 20, 1_100_000L);
    assertThat(number(rest.get(port), "/background/portXmitData")).isPositive();
    rest.delete(name(traffic));
    assertThat(number(rest.get(port), "/background/xmitBytesPerSecond")).isZero();
    rest.tryGet(name(traffic)).refused(404, "traffic");
    rest.tryPost(fabric + "/traffic", "{}").refused(400, "pattern");
    rest.tryPost(fabric + "/traffic", "{'pattern': 'INCAST', 'duration': '-1s'}")
        .refused(400, "duration");
  }

  @Test
  void noCounterFallsWhenWeftIsKilledJustAfterACut(@TempDir Path data) {
    try (var weft = new WeftUp("--data", data.resolve("weft").toString())) {
      Rest rest = weft.rest();
      String fabric = name(rest.post("fabrics", TREE));
      String uplink = fabric + "/nodes/leaf0000/ports/5";
      String traffic = name(rest.post(fabric + "/traffic", "{'pattern': 'ALL_TO_ALL'}"));
      await().until(() -> number(rest.get(uplink), "/counters/portXmitData") > 0);
      List<JsonNode> before = rest.list(fabric + "/nodes/-/ports");
      rest.post(fabric + "/faults", "{'fabricPort': '%s', 'linkDown': {}}", uplink);

      weft.killAndRestart();

      List<JsonNode> after = rest.list(fabric + "/nodes/-/ports");
      for (int i = 0; i < before.size(); i++) {
        for (String counter : before.get(i).get("counters").propertyNames()) {
          assertThat(number(after.get(i), "/counters/" + counter))
              .isGreaterThanOrEqualTo(number(before.get(i), "/counters/" + counter));
        }
      }
      assertThat(after).anyMatch(port -> number(port, "/counters/portXmitWait") > 0);
      assertThat(number(rest.get(uplink), "/background/xmitBytesPerSecond")).isZero();
      assertThat(number(rest.get(traffic), "/stalledFlowCount")).isZero();
    }
  }

  private static long adapterWords(JsonNode port) {
    return number(port, "/counters/portXmitData") - number(port, "/background/portXmitData");
  }

  private static long number(JsonNode resource, String pointer) {
    return Long.parseLong(resource.requiredAt(pointer).asString());
  }
}
