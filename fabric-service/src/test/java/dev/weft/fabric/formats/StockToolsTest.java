package dev.weft.fabric.formats;

import static dev.weft.fabric.Samples.lines;
import static dev.weft.fabric.Samples.read;
import static dev.weft.fabric.formats.Texts.cables;
import static dev.weft.fabric.formats.Texts.counts;
import static dev.weft.fabric.formats.Texts.export;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.weft.fabric.Samples;
import dev.weft.fabric.topology.Topology;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.io.StringReader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

/** Published samples, and exports in the hands of ibsim, infiniband-diags and Graphviz. */
@Tag("interop")
class StockToolsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "ranger-sdr.topo.gz, 1376, 4042, 0, 16927, 0",
    "dgx-ndr.topo, 40, 582, 0, 1114, 0",
    "cluster-qdr-fdr10.topo, 8, 144, 0, 192, 0",
    "manpage-lmc.topo, 2, 4, 0, 7, 2",
    "two-hosts-sdr.topo, 1, 2, 0, 2, 0",
    "avakas-qdr.ports, 25, 281, 0, 569, 0",
    "plafrim2-subnet0.ports, 7, 96, 0, 155, 0",
    "plafrim2-subnet1.ports, 1, 23, 0, 23, 0",
    "exporter-edr.ports, 4, 3, 0, 4, 2",
    "k4-n3.topo, 80, 128, 0, 384, 1",
    "ibsim-example.net, 2, 2, 0, 4, 1",
    "ibsim-dual-port.net, 2, 2, 0, 6, 1",
    "made-chassis-router.topo, 5, 3, 1, 10, 0",
    "made-chassis-router-full.topo, 5, 3, 1, 10, 0",
    "made-chassis-router.iblinkinfo, 5, 3, 1, 10, 0"
  })
  void aSampleLoadsAndItsExportComesBackTheSameAndLoadsInIbsim(
      String name, int switches, int cas, int routers, int links, int warnings) throws Exception {
    byte[] bytes = Files.readAllBytes(SharedFiles.get("topologies/" + name));
    TopologyFile file = TopologyFile.read(ByteString.copyFrom(bytes));

    assertThat(counts(file.topology())).containsExactly(switches, cas, routers, links);
    assertThat(file.warnings()).hasSize(warnings);
    assertThat(lines(read(export(file.topology())).topology())).isEqualTo(lines(file.topology()));
    if (!name.endsWith(".gz")) {
      assertThat(lines(TopologyFile.read(Texts.gzip(bytes)).topology()))
          .isEqualTo(lines(file.topology()));
    }
    try (var ibsim = new Ibsim(file.topology())) {
      // Discovery would find only one island of the excerpt, and takes long on Ranger.
      if (!name.startsWith("exporter") && !name.startsWith("ranger")) {
        assertThat(counts(ibsim.scan("ibnetdiscover"))).isEqualTo(counts(file.topology()));
      }
    }
  }

  @Test
  void eachToolFindsInIbsimTheFabricThatWasGenerated() throws Exception {
    for (Topology topology : Samples.generated()) {
      try (var ibsim = new Ibsim(topology)) {
        for (String tool :
            List.of("ibnetdiscover", "ibnetdiscover -p", "iblinkinfo", "iblinkinfo -l -p")) {
          Topology found = ibsim.scan(tool);
          assertThat(counts(found)).as(tool).isEqualTo(counts(topology));
          assertThat(cables(found)).as(tool).isEqualTo(cables(topology));
        }
      }
    }
  }

  @Test
  void ibsimLoadsAnyDescriptionAndRate() throws Exception {
    for (long seed = 0; seed < 30; seed++) {
      Topology topology = Texts.hostile(new Random(seed));
      try (var ibsim = new Ibsim(topology)) {
        assertThat(ibsim.said())
            .as("seed %s", seed)
            .contains("parsed " + export(topology).lines().count() + " lines");
      }
    }
  }

  @Test
  void graphvizShowsDescriptionsAsTheyAre() throws Exception {
    var parser = DocumentBuilderFactory.newInstance();
    parser.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
    for (long seed = 0; seed < 20; seed++) {
      Topology topology = Texts.hostile(new Random(seed));
      try (Writer out = Files.newBufferedWriter(folder.resolve("fabric.dot"))) {
        DotWriter.write("fabrics/lab", topology, topology, out);
      }
      var svg = new InputSource(new StringReader(run("dot -Tsvg fabric.dot")));
      NodeList groups = parser.newDocumentBuilder().parse(svg).getElementsByTagName("g");

      assertThat(texts(groups, "node"))
          .as("seed %s", seed)
          .containsExactlyInAnyOrderElementsOf(
              IntStream.range(0, topology.nodes().count())
                  .mapToObj(node -> visible(topology.nodes().description(node)))
                  .toList());
      assertThat(texts(groups, "edge")).hasSize(topology.linkCount());
    }
  }

  private static List<String> texts(NodeList groups, String kind) {
    return IntStream.range(0, groups.getLength())
        .mapToObj(i -> (Element) groups.item(i))
        .filter(group -> group.getAttribute("class").equals(kind))
        .map(group -> group.getElementsByTagName("text"))
        .map(
            lines ->
                IntStream.range(0, lines.getLength())
                    .mapToObj(i -> visible(lines.item(i).getTextContent()))
                    .collect(Collectors.joining()))
        .toList();
  }

  private static String visible(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Z}]", "");
  }

  private ProcessBuilder command(String words) {
    var command = new ProcessBuilder(words.split(" ", -1)).directory(folder.toFile());
    command.environment().keySet().removeIf(key -> key.matches("(IB)?SIM_.*"));
    command.environment().put("IBSIM_SOCKNAME", folder.getFileName().toString());
    return command;
  }

  private String run(String words) throws Exception {
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    Process process =
        command(words).redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      assertThat(process.waitFor(60, TimeUnit.SECONDS)).as("%s ends", words).isTrue();
      assertThat(process.exitValue()).as(Files.readString(err, ISO_8859_1)).isZero();
      return Files.readString(out, UTF_8);
    } finally {
      process.destroyForcibly();
    }
  }

  /** ibsim on a socket name of its own, having loaded an export. */
  private final class Ibsim implements AutoCloseable {
    private static final String READY = "simulator ready";
    private final Path log = folder.resolve("ibsim.log");
    private final Process process;

    Ibsim(Topology topology) throws IOException {
      Files.writeString(folder.resolve("net"), export(topology));
      process =
          command("ibsim -s -N 6000 -S 1500 -P 60000 -L 49152 net")
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
      try {
        await()
            .pollInterval(Duration.ofMillis(10))
            .atMost(Duration.ofSeconds(60))
            .until(() -> !process.isAlive() || said().contains(READY));
        assertThat(said()).contains(READY);
      } catch (RuntimeException | AssertionError e) {
        close();
        throw e;
      }
    }

    String said() throws IOException {
      return Files.readString(log, ISO_8859_1);
    }

    Topology scan(String tool) throws Exception {
      return read(run("ibsim-run " + tool)).topology();
    }

    @Override
    public void close() {
      process.destroyForcibly().onExit().join();
    }
  }
}
