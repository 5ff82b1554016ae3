package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Fabrics going in and coming out as text, over REST. */
class TopologiesTest {
  private final Rest rest = WeftUp.shared().rest();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'fatTree': {'radix': 10, 'hosts': 60, 'oversubscription': 1.5, 'speed': 'XDR'}",
        "'railOptimized': {'hosts': 64}",
        "'dragonfly': {'groups': 5, 'width': '2X'}",
        "'torus': {'dimensions': [3, 3, 3]}"
      })
  void aGeneratedFabricIsExportedInEachFormatAndComesBackTheSame(String shape) {
    JsonNode fabric = rest.post("fabrics", "{%s}".formatted(shape));
    String text = export(fabric, "ibnetdiscover");
    JsonNode copy = upload(text).ok();

    assertThat(copy.get("warnings")).isEmpty();
    assertThat(ports(copy)).isEqualTo(ports(fabric));
    assertThat(export(fabric, "dot").lines().filter(line -> line.contains(" -- ")))
        .hasSize(fabric.get("linkCount").asInt());
    assertThat(export(fabric, "lfts").lines().filter(line -> line.startsWith("Unicast lids")))
        .hasSize(fabric.get("switchCount").asInt());
    upload(text.substring(0, text.length() / 2)).refused(400, "Line ", "cut off");
    rest.delete(name(fabric));
    rest.delete(name(copy));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        """
        SW 7 1 0x0002c90200000001 4x QDR - CA 9 1 0x0002c90300000101 ( 'leaf' - 'nœud' )
        CA 9 1 0x0002c90300000101 4x QDR - SW 7 1 0x0002c90200000001 ( 'nœud' - 'leaf' )
        """,
        """
        Switch: 0x0002c90200000001 leaf:
          7 1[  ] ==( 4X 10.0 Gbps Active/ LinkUp)==> 9 1[  ] "nœud" ( )
        CA: nœud:
          0x0002c90300000101 9 1[  ] ==( 4X 10.0 Gbps Active/ LinkUp)==> 7 1[  ] "leaf" ( )
        """,
        """
        speed=4
        Switch 1 "leaf"
        [1] "nœud"[1]
        Hca 1 "nœud"
        [1] "leaf"[1]
        """
      })
  void eachFormIsImportedAsAWindowsEditorSavesIt(String text) {
    JsonNode fabric = upload("\uFEFF" + text.replace("\n", "\r\n")).ok();

    assertThat(rest.list(name(fabric) + "/nodes"))
        .extracting(node -> node.get("description").asString())
        .containsExactly("leaf", "nœud");
    assertThat(rest.get(name(fabric) + "/nodes/leaf/ports/1").get("speed").asString())
        .isEqualTo("QDR");
    rest.delete(name(fabric));
  }

  @Test
  void aShapePastTheLidSpaceIsRefusedWithTheReason() {
    rest.tryPost("fabrics", "{'torus': {'dimensions': [2000000000, 2000000000]}}")
        .refused(400, "unicast LIDs", "49,151");
  }

  private Rest.Answer upload(String text) {
    return rest.tryUpload("fabrics:import", text.getBytes(UTF_8));
  }

  private String export(JsonNode fabric, String format) {
    Rest.Answer answer = rest.tryGet(name(fabric) + ":export?format=" + format);
    assertThat(answer.status()).as(answer.body()).isEqualTo(200);
    return answer.body();
  }

  private String ports(JsonNode fabric) {
    return rest.list(name(fabric) + "/nodes/-/ports").toString().replace(name(fabric), "");
  }
}
