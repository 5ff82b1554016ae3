package dev.weft.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.FatTree;
import dev.weft.fabric.topology.FatTrees;
import dev.weft.testkit.SharedFiles;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tools that generate and judge fabrics without Weft's code. */
@Tag("interop")
class ReferenceToolsTest {
  @ParameterizedTest
  @CsvSource({"4, 1, 2", "8, 13, 2", "8, 13, 3", "6, 54, 3", "12, 200, 3", "36, 648, 2"})
  void theGeneratorWiresAsTheScriptDoes(int radix, int hosts, int levels) throws Exception {
    String printed = run("fat-tree", "" + radix, "" + hosts, "--levels", "" + levels);
    FatTree shape = Samples.fatTree(radix, hosts).toBuilder().setLevels(levels).build();

    assertThat(Samples.lines(FatTrees.generate(shape)))
        .isEqualTo(Samples.lines(Samples.read(printed).topology()));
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
