package dev.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class FabricMapTest {
  private final Rest rest = WeftUp.shared().rest();

  @Test
  void theColumnsAgreeWithTheCablesAndTheirPorts() {
    String fabric =
        rest.post("fabrics", "{'fatTree': {'radix': 4, 'hosts': 6}}").get("name").asString();
    String wiring = rest.get(fabric + "/map").get("wiring").asString();
    rest.delete(rest.list(fabric + "/nodes").get(1).get("name").asString() + "?force=true");
    List<JsonNode> cables = rest.list(fabric + "/cables");
    String port = cables.get(2).get("fabricPort").asString();
    String peer = cables.get(2).get("peerPort").asString();
    rest.post(port + ":presetCounters", "{'counters': {'portXmitData': 5, 'portXmitWait': 9}}");
    rest.post(peer + ":presetCounters", "{'counters': {'portXmitData': 7, 'portRcvErrors': 3}}");
    rest.post(fabric + "/faults", "{'fabricPort': '%s', 'linkDown': {}}", port);

    JsonNode map = rest.get(fabric + "/map");
    JsonNode activity = rest.get(fabric + "/activity");

    assertThat(activity.get("wiring")).isEqualTo(map.get("wiring"));
    assertThat(map.get("wiring").asString()).isNotEqualTo(wiring);
    List<String> firstEnds = ends(fabric, map, "nodes", "ports");
    assertThat(firstEnds)
        .isEqualTo(cables.stream().map(c -> c.get("fabricPort").asString()).toList());
    assertThat(ends(fabric, map, "peerNodes", "peerPorts").get(2)).isEqualTo(peer);
    assertThat(map.get("ratesMbps").get(2).asInt()).isEqualTo(100_000);
    assertThat(activity.get("ratesMbps").get(1).asInt()).isEqualTo(100_000);
    assertThat(
            List.of("ratesMbps", "xmitData", "peerXmitData", "xmitWait", "peerXmitWait", "errors"))
        .map(column -> activity.get(column).get(2).asString())
        .containsExactly("0", "5", "7", "9", "0", "5"); // Each end has also counted the fall.
  }

  private static List<String> ends(String fabric, JsonNode map, String nodes, String ports) {
    return IntStream.range(0, map.get(nodes).size())
        .mapToObj(
            i ->
                "%s/nodes/%s/ports/%d"
                    .formatted(
                        fabric,
                        map.get("guids").get(map.get(nodes).get(i).asInt()).asString(),
                        map.get(ports).get(i).asInt()))
        .toList();
  }
}
