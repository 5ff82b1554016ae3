package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Rest.errno;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Each refusal names its cause, and afterwards every list is as it was. */
class BadInputTest {
  private static final String TOPOLOGY =
      """
      switchguid=0x10(10)
      Switch 8 "S-0000000000000010" # "leaf" base port 0 lid 1 lmc 0
      [1] "H-0000000000000020"[1](21) # "host" lid 2 4xEDR

      caguid=0x20
      Ca 1 "H-0000000000000020" # "host"
      [1](21) "S-0000000000000010"[1] # lid 2 lmc 0 "leaf" lid 1 4xEDR
      """;

  private final Rest rest = WeftUp.shared().rest();
  private JsonNode limits;
  private String adapter;
  private String qp;
  private String mr;
  private List<JsonNode> before;

  @BeforeEach
  void makeAnAdapter() {
    JsonNode made = rest.post("adapters", "{'model': 'ib'}");
    adapter = name(made);
    limits = made.get("limits");
    qp = name(rest.post(adapter + "/qps", "{}"));
    mr = name(rest.post(adapter + "/mrs", "{'length': 4}"));
    before = everything();
  }

  @AfterEach
  void nothingChanged() {
    assertThat(everything()).isEqualTo(before);
    assertThat(rest.post(mr + ":read", "{}").get("data").asString()).isEqualTo("AAAAAA==");
  }

  private List<JsonNode> everything() {
    return Stream.concat(
            Stream.of("fabrics", "adapters"),
            Stream.of(
                    "listeners?adapter=%s",
                    "connections?adapter=%s", "%s/pds", "%s/cqs", "%s/qps", "%s/mrs")
                .map(list -> list.formatted(adapter)))
        .flatMap(list -> rest.list(list).stream())
        .toList();
  }

  @Test
  void anUnknownField() {
    rest.tryPost("adapters", "{'model': 'ib', 'fabrik': 'x'}").refused(400, "fabrik");
    rest.tryPost(adapter + "/qps:batchCreate", "{'qps': [{}, {'depth': 1}]}").refused(400, "depth");
    rest.tryGet("adapters?colour=red").refused(400, "colour");
  }

  @Test
  void aMissingResource() {
    rest.tryPost("adapters/nobody/qps", "{}").refused(404, "adapters/nobody");
    rest.tryPost("listeners", "{'adapter': 'nobody', 'port': 1}").refused(404, "adapters/nobody");
    rest.tryPost("connections", "{'adapter': '%s', 'peer': 'nobody', 'port': 1}", adapter)
        .refused(404, "adapters/nobody");
    rest.tryPost("adapters", "{'model': 'ib', 'fabric': 'nowhere'}").refused(404, "nowhere");
    rest.tryPost(adapter + "/qps:batchCreate", "{'qps': [{}, {'sendCq': 'none'}]}")
        .refused(404, "qps[1]", "none");
  }

  @Test
  void aLimitExceeded() {
    long maxWr = limits.get("maxQpWr").asLong();
    rest.tryPost(adapter + "/qps", "{'maxSendWr': %d}", maxWr + 1).refused(400, "maxSendWr");
    rest.tryPost(adapter + "/mrs", "{'length': '18446744073709551615'}").refused(400, "length");
    String tooMany = String.join(",", Collections.nCopies(1_001, "{}"));
    rest.tryPost(adapter + "/qps:batchCreate", "{'qps': [%s]}", tooMany).refused(400, "1000");
    rest.tryPost(mr + ":write", "{'offset': 2, 'data': 'AQID'}").refused(400, "4");
    rest.tryPost("fabrics", "{'fatTree': {'radix': 64, 'hosts': 60000}}").refused(400, "LID");
  }

  @Test
  void anIllegalTransition() {
    JsonNode error = rest.tryPost(qp + ":modify", "{'state': 'RTR'}").refused(400, "RESET", "RTR");
    assertThat(errno(error)).isEqualTo("EINVAL");
    rest.tryPost(qp + ":modify", "{'state': 'INIT', 'attributes': {'port': 1}}")
        .refused(400, "pkeyIndex");
    rest.tryPost(qp + ":postSend", "{'requests': [{'opcode': 'SEND'}]}").refused(400, "RESET");
  }

  @Test
  void aCutOffTopology() {
    rest.delete(name(rest.tryUpload("fabrics:import", TOPOLOGY.getBytes(UTF_8)).ok()));

    for (String cutBefore : List.of("caguid", "[1](21) \"S", "10\"[1] #")) {
      byte[] part = TOPOLOGY.substring(0, TOPOLOGY.indexOf(cutBefore)).getBytes(UTF_8);
      rest.tryUpload("fabrics:import?id=cut", part).refused(400, "ine ", "cut off");
    }
  }

  @Test
  void aRequestFromAWebPage() {
    rest.with("Origin", "https://example.org")
        .tryPost("adapters", "{'model': 'ib'}")
        .refused(403, "Origin");
  }
}
