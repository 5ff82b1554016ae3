package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Faults and cabling over REST, under real traffic. */
class LiveFabricTest {
  private final Rest rest = WeftUp.shared().rest();
  private String fabric;

  @AfterEach
  void delete() {
    rest.delete(fabric + "?force=true");
  }

  @ParameterizedTest
  @CsvSource({"ib, INFINIBAND", "iwarp, ETHERNET"})
  void aConnectionToANewHostMovesOffACutCableInTheNextLine(String model, String linkLayer) {
    generate(linkLayer);
    String node = name(rest.post(fabric + "/nodes", "{'type': 'CA', 'description': 'login'}"));
    rest.post(
        fabric + "/cables", "{'fabricPort': 'login/ports/1', 'peerPort': 'leaf0002/ports/2'}");
    JsonNode a = rest.post("adapters", "{'model': '%s', 'fabric': '%s'}", model, fabric);
    String b = name(rest.post("adapters", "{'model': '%s', 'node': '%s'}", model, node));
    End.listen(rest, b, true);
    End end = End.connect(rest, name(a), b);
    JsonNode remote = end.peer().register(65_536);
    end.roundTrip(remote, 1);
    String trace = fabric + ":trace?from=" + a.get("node").asString() + "&to=login";
    String used = rest.get(trace).get("egressPorts").get(1).asString();

    JsonNode fault = rest.post(fabric + "/faults", "{'fabricPort': '%s', 'linkDown': {}}", used);
    long sentOnCut = sentWords(used);
    String detour = rest.get(trace).get("egressPorts").get(1).asString();
    long sentOnDetour = sentWords(detour);
    end.roundTrip(remote, 2);

    assertThat(fault.get("absentWorkers")).isEmpty();
    assertThat(rest.get(used).get("state").asString()).isEqualTo("DOWN");
    assertThat(sentWords(used)).isEqualTo(sentOnCut).isGreaterThan(65_536 / 4);
    assertThat(sentWords(detour) - sentOnDetour).isGreaterThan(65_536 / 4);

    rest.delete(name(fault));
    end.roundTrip(remote, 3);
    rest.tryDelete(node).refused(400, b, "force=true");
    rest.delete(node + "?force=true");
    rest.tryGet(b).refused(404, b);
    assertThat(rest.list(fabric + "/cables")).hasSize(11);
  }

  @Test
  void aLinkThatFlapsThreeHundredTimesSaturatesOnlyItsNarrowCounter() {
    generate("INFINIBAND");
    String port = fabric + "/nodes/leaf0000/ports/3";
    String flap = "{'fabricPort': '%s', 'flap': {'down': '0.001s', 'up': '0.001s', 'count': 300}}";
    String fault = name(rest.post(fabric + "/faults", flap, port));
    await().until(() -> rest.get(fault).get("state").asString().equals("ENDED"));

    assertThat(rest.get(port).at("/counters/linkDownedCounter").asString()).isEqualTo("300");
    assertThat(rest.get(port).at("/narrowCounters/linkDownedCounter").asInt()).isEqualTo(255);
  }

  @Test
  void theHostsOfAnIsolatedLeafAreUnreachableByNameUntilAReset() {
    generate("INFINIBAND");
    rest.post(fabric + "/faults", "{'fabricPort': 'leaf0000/ports/3', 'linkDown': {}}");
    rest.post(fabric + "/faults", "{'fabricPort': 'leaf0000/ports/4', 'linkDown': {}}");
    JsonNode analysis = rest.get(fabric + ":analyze");

    assertThat(analysis.get("unreachableHosts").findValuesAsString("description"))
        .containsExactly("host00000 HCA-1", "host00001 HCA-1");
    assertThat(analysis.get("unreachablePairs").asString()).isEqualTo("12");
    assertThat(rest.post(fabric + "/faults:reset", "").get("deletedCount").asInt()).isEqualTo(2);
    assertThat(rest.get(fabric + ":analyze").get("unreachableHosts")).isEmpty();
  }

  @Test
  void aRepeatedRequestMakesOneFaultAndABadOneNone() {
    generate("INFINIBAND");
    String faults = fabric + "/faults";
    Rest keyed = rest.with("Idempotency-Key", faults);
    String drop = "{'fabricPort': 'leaf0000/ports/3', 'drop': {'probability': %s, 'seed': 1}}";

    assertThat(keyed.post(faults, drop, 0.01)).isEqualTo(keyed.post(faults, drop, 0.01));
    rest.tryPost(faults, drop, 2).refused(400, "drop.probability");
    rest.tryPost(faults, "{'fabricPort': 'leaf0000/ports/3'}").refused(400, "linkDown");
    rest.tryPost(faults, "{'fabricPort': 'leaf0002/ports/2', 'linkDown': {}}")
        .refused(400, "no cable");
    rest.tryPost(fabric + "/nodes", "{'type': 'SWITCH', 'portCount': 255}").refused(400, "254");
    assertThat(rest.list(faults)).hasSize(1);
  }

  /** Two spines and three leaves, of which the last has its port 2 free. */
  private void generate(String linkLayer) {
    String tree = "{'linkLayer': '%s', 'fatTree': {'radix': 4, 'hosts': 5}}";
    fabric = name(rest.post("fabrics", tree, linkLayer));
  }

  private long sentWords(String port) {
    return Long.parseLong(rest.get(port).at("/counters/portXmitData").asString());
  }
}
