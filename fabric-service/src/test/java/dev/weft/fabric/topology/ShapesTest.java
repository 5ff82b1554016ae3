package dev.weft.fabric.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.protobuf.TextFormat;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.Node;
import dev.weft.kit.error.ApiException;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Oversubscribed and rail-optimised trees, dragonflies and tori. */
class ShapesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fat_tree {hosts: 648}                                  | 54  | 648  | 1296 | 4xEDR
          fat_tree {hosts: 864 oversubscription: 2 speed: "hdr"} | 48  | 864  | 1296 | 4xHDR
          fat_tree {radix: 10 hosts: 60 oversubscription: 1.5}   | 14  | 60   | 100  | 4xEDR
          fat_tree {radix: 8 hosts: 192 oversubscription: 3}     | 56  | 192  | 320  | 4xEDR
          rail_optimized {hosts: 128}                            | 48  | 1024 | 2048 | 4xNDR
          rail_optimized {hosts: 32 rails: 4 radix: 8}           | 80  | 128  | 384  | 4xNDR
          dragonfly {}                                           | 36  | 72   | 162  | 4xEDR
          dragonfly {groups: 3 width: "12X" speed: "FDR10"}      | 12  | 24   | 54   | 12xFDR10
          torus {}                                               | 16  | 16   | 48   | 4xEDR
          torus {dimensions: 5 hosts_per_switch: 2 width: "1x"}  | 5   | 10   | 15   | 1xEDR
          torus {dimensions: [2, 2, 2]}                          | 8   | 8    | 20   | 4xEDR
          torus {dimensions: [3, 4, 5, 3] speed: "XDR"}          | 180 | 180  | 900  | 4xXDR
          """)
  void aShapeHasItsTextbookSize(String shape, int switches, int cas, int links, String rate)
      throws Exception {
    Topology topology = generate(shape);

    assertThat(topology.nodes().count(Node.Type.SWITCH)).isEqualTo(switches);
    assertThat(topology.nodes().count(Node.Type.CA)).isEqualTo(cas);
    assertThat(topology.linkCount()).isEqualTo(links);
    assertThat(IntStream.range(0, topology.portCount()).filter(topology::isCabled))
        .allMatch(port -> topology.rate(port).toString().equals(rate));
  }

  @Test
  void aLeafHoldsOneRailOfItsHosts() throws Exception {
    Topology cluster = generate("rail_optimized {hosts: 6 rails: 2 radix: 8}");

    assertThat(neighbours(cluster, "leaf0001"))
        .startsWith(
            "node01 mlx5_1", "node02 mlx5_1", "node03 mlx5_1", "node04 mlx5_1", "spine0000");
    assertThat(neighbours(cluster, "leaf0002"))
        .startsWith("node05 mlx5_0", "node06 mlx5_0", "spine0000");
  }

  @Test
  void aTorusWrapsInEachDimension() throws Exception {
    assertThat(neighbours(generate("torus {dimensions: [3, 4]}"), "switch-2-0"))
        .containsExactly("host00002 HCA-1", "switch-0-0", "switch-1-0", "switch-2-1", "switch-2-3");
  }

  @ParameterizedTest
  @CsvSource({"9, 1", "8, 1", "5, 2", "2, 8"})
  void everyPairOfADragonflysGroupsIsCabledAlike(int groups, int cables) throws Exception {
    Topology fly = generate("dragonfly {groups: " + groups + "}");
    Multiset<List<String>> pairs = HashMultiset.create();
    for (int port = 0; port < fly.portCount(); port++) {
      if (fly.isCabled(port) && fly.onSwitch(port) && fly.onSwitch(fly.peer(port))) {
        pairs.add(List.of(group(fly, port), group(fly, fly.peer(port))));
      }
    }

    assertThat(pairs.elementSet())
        .hasSize(groups * groups)
        .allMatch(pair -> pairs.count(pair) == (pair.get(0).equals(pair.get(1)) ? 12 : cables));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fat_tree {hosts: 4 oversubscription: 0.5}              | With radix 36, use 1 to 35
          fat_tree {hosts: 4 oversubscription: nan}              | oversubscription is NaN
          fat_tree {hosts: 4 width: "3X"}                        | is not a width
          torus {speed: "fast"}                                  | is not a speed
          rail_optimized {hosts: 6200}                           | 49,600 unicast LIDs
          rail_optimized {hosts: 1 rails: 9 radix: 4}            | Use a larger radix
          dragonfly {groups: 10}                                 | dragonfly.groups is 10. Use 2 to 9
          dragonfly {switches_per_group: 200}                    | needs 399 ports on each switch
          dragonfly {switches_per_group: 100}                    | unicast LIDs
          torus {dimensions: [65536, 65536, 65536, 65536]}       | unicast LIDs
          torus {dimensions: [20, 20, 20]}                       | 8,000 switches
          torus {dimensions: [4, 1]}                             | has a size of 1
          """)
  void aShapeThatCannotBeBuiltIsRefused(String shape, String cause) {
    assertThatThrownBy(() -> generate(shape))
        .isInstanceOf(ApiException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void anyNumbersGiveAFabricOrARefusal() {
    int[] numbers = {Integer.MIN_VALUE, -1, 0, 0, 1, 2, 3, 4, 6, 8, 14, 254, Integer.MAX_VALUE};
    List<String> shapes =
        List.of(
            "fat_tree {radix: %d hosts: %d oversubscription: %d}",
            "rail_optimized {radix: %d hosts: %d rails: %d oversubscription: %d}",
            "dragonfly {groups: %d switches_per_group: %d hosts_per_switch: %d"
                + " global_links_per_switch: %d}",
            "torus {dimensions: [%d, %d] hosts_per_switch: %d}");
    for (int seed = 0; seed < 4_000; seed++) {
      Object[] values =
          new Random(seed).ints(4, 0, numbers.length).mapToObj(i -> numbers[i]).toArray();
      String shape = shapes.get(seed % shapes.size()).formatted(values);
      Throwable thrown = catchThrowable(() -> generate(shape));
      assertThat(thrown == null || thrown instanceof ApiException)
          .as("seed %s, %s: %s", seed, shape, thrown)
          .isTrue();
    }
  }

  private static Topology generate(String shape) throws TextFormat.ParseException {
    return Generators.generate(TextFormat.parse(shape, CreateFabricRequest.class));
  }

  private static String group(Topology topology, int port) {
    return topology.nodes().description(topology.nodeOf(port)).replaceFirst("-.*", "");
  }

  private static List<String> neighbours(Topology topology, String description) {
    return topology
        .cabledPorts(topology.nodes().withDescription(description)[0])
        .mapToObj(port -> topology.nodes().description(topology.nodeOf(topology.peer(port))))
        .toList();
  }
}
