package dev.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Choosing, loading and judging routes over REST. */
class RoutingTest {
  private final Rest rest = WeftUp.shared().rest();

  @Test
  void oneFabricsRoutesAreStudiedOnACopyAndThenRepaired() {
    rest.post("fabrics", "{'id': 'routed', 'fatTree': {'radix': 8, 'hosts': 128}}");
    JsonNode copy =
        rest.tryUpload("fabrics:import?id=studied&routingEngine=MINHOP", export("ibnetdiscover"))
            .ok();
    assertThat(copy.get("routingEngine").asString()).isEqualTo("MINHOP");

    JsonNode loaded = rest.tryUpload("fabrics/studied:loadRoutes", export("lfts")).ok();
    assertThat(loaded.get("warnings")).isEmpty();
    assertThat(loaded.at("/fabric/routingEngine").asString()).isEqualTo("FILE");
    JsonNode whole = rest.get("fabrics/studied:analyze");
    assertThat(whole.get("maxRoutesPerLink").asInt()).isEqualTo(124);
    assertThat(rest.list("fabrics/studied/linkLoads?pageSize=200")).hasSize(512);

    rest.post(
        "fabrics/studied/faults",
        "{'fabricPort': %s, 'linkDown': {}}",
        whole.at("/busiestLinks/0/port"));
    JsonNode stale = rest.get("fabrics/studied:analyze");
    assertThat(stale.get("unreachablePairs").asString()).isEqualTo("248");
    assertThat(stale.at("/unreachableHosts/0/cause").asString()).isEqualTo("NO_ROUTE");

    assertThat(rest.post("fabrics/studied:reroute", "{}").get("routingEngine").asString())
        .isEqualTo("BALANCED");
    assertThat(rest.get("fabrics/studied:analyze").get("unreachableHosts")).isEmpty();

    rest.tryUpload("fabrics/studied:loadRoutes", export("dot")).refused(400, "opensm-lfts.dump");
    rest.tryPost("fabrics/studied:reroute", "{'routingEngine': 'ftree'}").refused(400, "BALANCED");
    rest.delete("fabrics/studied");
    rest.delete("fabrics/routed");
  }

  private byte[] export(String format) {
    return rest.tryGet("fabrics/routed:export?format=" + format).body().getBytes(UTF_8);
  }
}
