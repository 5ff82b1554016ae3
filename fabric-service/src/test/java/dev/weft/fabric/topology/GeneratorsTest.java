package dev.weft.fabric.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.api.v1.FatTree;
import dev.weft.api.v1.Node;
import dev.weft.fabric.Samples;
import dev.weft.kit.error.ApiException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GeneratorsTest {
  @ParameterizedTest
  @CsvSource({
    "4, 1, 2, 3",
    "4, 8, 6, 16",
    "4, 16, 20, 48",
    "36, 11664, 1620, 34992",
    "56, 43904, 3920, 131712"
  })
  void aFatTreeHasItsTextbookSize(int radix, int hosts, int switches, int links) {
    Topology tree = FatTrees.generate(Samples.fatTree(radix, hosts));

    assertThat(tree.nodes().count(Node.Type.CA)).isEqualTo(hosts);
    assertThat(tree.nodes().count(Node.Type.SWITCH)).isEqualTo(switches);
    assertThat(tree.linkCount()).isEqualTo(links);
    assertThat(tree.lidLimit()).isEqualTo(hosts + switches + 1);
  }

  @ParameterizedTest
  @CsvSource({
    "5, 4, 0, even number",
    "256, 4, 0, even number",
    "4, 0, 0, hold 1 to 8",
    "4, 17, 0, hold 1 to 16",
    "4, 9, 2, hold 1 to 8",
    "4, 4, 4, Use 2 or 3",
    "58, 46000, 0, unicast LIDs",
    "254, 4000000, 0, unicast LIDs"
  })
  void aShapeThatCannotBeBuiltIsRefused(int radix, int hosts, int levels, String cause) {
    FatTree shape = Samples.fatTree(radix, hosts).toBuilder().setLevels(levels).build();

    assertThatThrownBy(() -> FatTrees.generate(shape))
        .isInstanceOf(ApiException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({"8, 16", "128, 256", "16384, 32512", "32512, 32512"})
  void aGrownTreeKeepsEveryIdAddressAndCable(int fewer, int more) {
    Topology small = Topology.EMPTY;
    while (small.nodes().count(Node.Type.CA) < fewer) {
      small = GrowingTree.grow(small);
    }
    Topology large = GrowingTree.grow(small);

    assertThat(large.nodes().count(Node.Type.CA)).isEqualTo(more);
    for (int port = 0; port < small.portCount(); port++) {
      assertThat(large.nodeOf(port)).isEqualTo(small.nodeOf(port));
      assertThat(large.portGuid(port)).isEqualTo(small.portGuid(port));
      assertThat(large.lid(port)).isEqualTo(small.lid(port));
      assertThat(small.peer(port)).isIn(Topology.NONE, large.peer(port));
    }
  }
}
