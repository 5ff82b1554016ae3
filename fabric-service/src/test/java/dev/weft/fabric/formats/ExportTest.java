package dev.weft.fabric.formats;

import static dev.weft.fabric.Samples.lines;
import static dev.weft.fabric.Samples.read;
import static dev.weft.fabric.formats.Texts.export;
import static dev.weft.fabric.formats.Texts.refusal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.fabric.Samples;
import dev.weft.fabric.topology.Topology;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExportTest {
  @Test
  void anyFabricComesBackTheSame() throws IOException {
    for (long seed = 0; seed < 500; seed++) {
      Topology topology = Texts.hostile(new Random(seed));
      String text = export(topology);

      assertThat(lines(read(text).topology())).as("seed %s", seed).isEqualTo(lines(topology));
      assertThat(text.lines())
          .as("lines that ibsim can read, with seed %s", seed)
          .allMatch(line -> line.getBytes(UTF_8).length < 254);
    }
  }

  @Test
  void everyFormAndGeneratorComesBackTheSameWithNoWarning() throws IOException {
    for (Topology topology : Samples.generated()) {
      assertRoundTrip(topology);
    }
    for (String text : List.of(Samples.GROUPED, Samples.LINK_INFO, Texts.PORTS, Texts.SHORT)) {
      assertRoundTrip(read(text).topology());
    }
  }

  @Test
  void anExportIsRefusedWhereverItIsCutEvenBetweenIslands() throws IOException {
    String islands = Texts.SHORT + Texts.SHORT.replaceAll("leaf|left|right", "$0-2");
    String text = export(read(islands).topology());

    for (int length = 0; length < text.length() - 1; length++) {
      assertThat(refusal(text.substring(0, length))).as("cut at %s", length).startsWith("Line ");
    }
  }

  @Test
  void anEditedDescriptionCountsOverTheExactOne() throws IOException {
    String text = export(read(Texts.PORTS.replace("right", "a \"b\"")).topology());

    assertThat(read(text).topology().nodes().description(1)).isEqualTo("a \"b\"");
    assertThat(read(text.replace("a 'b'", "c")).topology().nodes().description(1)).isEqualTo("c");
  }

  @Test
  void aLinkThatIsDownIsACommentOrADashedEdge() throws IOException {
    Topology cabled = read(Texts.SHORT).topology();
    Topology active =
        read(Texts.SHORT.replaceAll("(?m)^\\[2].*\n", "").replace("[1]\n", "[1] w=1\n")).topology();
    var text = new StringWriter();
    var dot = new StringWriter();
    IbnetdiscoverWriter.write(cabled, active, lid -> lid, text);
    DotWriter.write("lab", cabled, active, dot);

    assertThat(Texts.cables(read(text.toString()).topology())).isEqualTo(Texts.cables(active));
    assertThat(read(text.toString().replace("# Down: ", "")).topology().linkCount()).isEqualTo(2);
    assertThat(dot.toString())
        .contains(
            "[taillabel=1, headlabel=1, tooltip=\"1xSDR\"]",
            "[taillabel=2, headlabel=2, tooltip=\"down\", style=dashed, color=red]");
  }

  private static void assertRoundTrip(Topology topology) throws IOException {
    TopologyFile again = read(export(topology));

    assertThat(lines(again.topology())).isEqualTo(lines(topology));
    assertThat(again.warnings()).isEmpty();
  }
}
