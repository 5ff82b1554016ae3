package dev.weft.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.FatTree;
import dev.weft.api.v1.Node;
import dev.weft.fabric.formats.TopologyFile;
import dev.weft.fabric.topology.FatTrees;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Published captures, and the tools that generate and judge fabrics without Weft's code. */
@Tag("interop")
class RealFabricsTest {
  @ParameterizedTest
  @CsvSource({
    "ranger-sdr.topo.gz, 1376, 4042, 0, 16927, 0",
    "dgx-ndr.topo, 40, 582, 0, 1114, 0",
    "cluster-qdr-fdr10.topo, 8, 144, 0, 192, 0",
    "manpage-lmc.topo, 2, 4, 0, 7, 2",
    "two-hosts-sdr.topo, 1, 2, 0, 2, 0",
    "k4-n3.topo, 80, 128, 0, 384, 1",
    "made-chassis-router.topo, 5, 3, 1, 10, 0",
    "made-chassis-router-full.topo, 5, 3, 1, 10, 0"
  })
  void aCaptureLoads(String name, int switches, int cas, int routers, int links, int warnings)
      throws Exception {
    Path sample = SharedFiles.get("topologies/" + name);
    TopologyFile file = read(sample);
    NodeTable nodes = file.topology().nodes();

    assertThat(
            List.of(
                nodes.count(Node.Type.SWITCH),
                nodes.count(Node.Type.CA),
                nodes.count(Node.Type.ROUTER),
                file.topology().linkCount()))
        .containsExactly(switches, cas, routers, links);
    assertThat(file.warnings()).hasSize(warnings);
  }

  @ParameterizedTest
  @CsvSource({"4, 1, 2", "8, 13, 2", "8, 13, 3", "6, 54, 3", "12, 200, 3", "36, 648, 2"})
  void theGeneratorWiresAsTheScriptDoes(int radix, int hosts, int levels) throws Exception {
    String printed = run("fat-tree", "" + radix, "" + hosts, "--levels", "" + levels);
    FatTree shape = Samples.fatTree(radix, hosts).toBuilder().setLevels(levels).build();

    assertThat(Samples.lines(FatTrees.generate(shape)))
        .isEqualTo(Samples.lines(Samples.read(printed).topology()));
  }

  private static TopologyFile read(Path sample) throws IOException {
    return TopologyFile.read(ByteString.copyFrom(Files.readAllBytes(sample)));
  }

  static String run(String tool, String... arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of(SharedFiles.get("tools/" + tool).toString()));
    command.addAll(List.of(arguments));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
