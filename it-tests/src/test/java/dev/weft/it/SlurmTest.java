package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Slurm;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real slurmctld reads the export, and says if a host is missing or cannot reach another. */
@Tag("interop")
class SlurmTest {
  private static final String NO_COMMON_SWITCH = "no switch can reach all nodes";

  private final Rest rest = WeftUp.shared().rest();
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'fatTree': {'radix': 8, 'hosts': 100}",
        "'railOptimized': {'hosts': 20, 'rails': 4, 'radix': 16}",
        "'dragonfly': {'groups': 5, 'switchesPerGroup': 4, 'hostsPerSwitch': 2}",
        "'torus': {'dimensions': [3, 4], 'hostsPerSwitch': 2}"
      })
  void everyGeneratorIsOneTree(String generator) throws IOException {
    assertThat(load(name(rest.post("fabrics", "{" + generator + "}"))))
        .doesNotContain(NO_COMMON_SWITCH);
  }

  @Test
  void aRealClusterIsOneTree() throws IOException {
    byte[] file = Files.readAllBytes(SharedFiles.get("topologies/dgx-ndr.topo"));

    assertThat(load(name(rest.tryUpload("fabrics:import", file).ok())))
        .contains("-IBSPINE-")
        .doesNotContain(NO_COMMON_SWITCH);
  }

  @Test
  void islandsStayApartWhateverTheirSwitchesAreCalled() throws IOException {
    String file =
        """
        SW 1 1 0x0002c90200000001 4x QDR - CA 3 1 0x0002c90300000101 ( 'a=b #[1]' - 'n1 mlx5_0' )
        CA 3 1 0x0002c90300000101 4x QDR - SW 1 1 0x0002c90200000001 ( 'n1 mlx5_0' - 'a=b #[1]' )
        SW 2 1 0x0002c90200000002 4x QDR - CA 4 1 0x0002c90300000201 ( 'a=b #[1]' - 'n2 mlx5_0' )
        CA 4 1 0x0002c90300000201 4x QDR - SW 2 1 0x0002c90200000002 ( 'n2 mlx5_0' - 'a=b #[1]' )
        """;

    assertThat(load(name(rest.tryUpload("fabrics:import", file.getBytes(UTF_8)).ok())))
        .contains("SwitchName=a_b_1_.0x0002c90200000002 Level=0", NO_COMMON_SWITCH);
  }

  private String load(String fabric) throws IOException {
    List<String> hosts =
        rest.list(fabric + "/nodes").stream()
            .map(node -> node.get("description").asString())
            .filter(text -> text.matches("\\S+ (HCA-|mlx5_)\\d+") && !text.startsWith("localhost"))
            .map(text -> text.substring(0, text.indexOf(' ')))
            .distinct()
            .toList();
    String said = Slurm.load(rest.tryGet(fabric + ":export?format=slurm").body(), hosts, folder);
    rest.delete(fabric);
    assertThat(said)
        .contains("Level=0")
        .doesNotContain("lack access", "Invalid hostnames", "fatal");
    return said;
  }
}
