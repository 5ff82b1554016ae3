package dev.weft.fabric.formats;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.protobuf.ByteString;
import dev.weft.api.v1.Node;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SlurmWriterTest {
  @Test
  void aHostIsListedOnceAndWhatIsLeftOutIsSaid() throws IOException {
    var file = new StringBuilder("Switch 8 \"MF0;leaf1:MQM8700/U1\"\n");
    var hosts = new StringBuilder();
    int port = 0;
    for (String name :
        List.of(
            "n1 mlx5_0",
            "n1 mlx5_1",
            "n2 mlx5_0",
            "Mellanox Technologies Aggregation Node",
            "localhost HCA-1")) {
      file.append("[%d] \"%s\"[1]\n".formatted(++port, name));
      hosts.append("\nHca 1 \"%s\"\n[1] \"MF0;leaf1:MQM8700/U1\"[%d]\n".formatted(name, port));
    }

    String text = export(TopologyFile.read(ByteString.copyFromUtf8(file + "" + hosts)).topology());

    assertThat(text.replaceAll("0x\\w+", "GUID").lines().skip(1))
        .containsExactly(
            "SwitchName=leaf1 Nodes=n[1-2]",
            "# Left out, no host name: GUID \"localhost HCA-1\"",
            "# Left out, SHARP nodes inside switches: 1");
  }

  @Test
  void rangesKeepTheirPadding() {
    assertThat(Hostlist.of(List.of("g09", "g01", "g02", "g10", "g3", "login", "77", "r1n1")))
        .isEqualTo("77,g3,g[01-02,09-10],login,r1n1");
  }

  @Test
  void descriptionsStayInCommentsOrBecomeLegalNames() throws IOException {
    for (long seed = 0; seed < 200; seed++) {
      assertThat(export(Texts.hostile(new Random(seed))).lines())
          .as("seed %d", seed)
          .allMatch(
              line ->
                  line.matches("(?s)# .*[^\\\\]|SwitchName=[\\w.-]{1,64} \\w+=[\\w.,\\[\\]-]+"));
    }
  }

  @Test
  void twoHostsShareASwitchIfAndOnlyIfTheyAreConnected() throws IOException {
    for (long seed = 0; seed < 300; seed++) {
      var random = new Random(seed);
      int switches = 1 + random.nextInt(14);
      int[] islands = IntStream.range(0, switches).toArray();
      int[] leaves = random.ints(1 + random.nextInt(8), 0, switches).toArray();
      Map<String, Set<String>> below = new HashMap<>();
      List<String> listed = new ArrayList<>();

      for (String line : export(wire(random, islands, leaves)).lines().toList()) {
        if (!line.startsWith("#")) {
          List<String> words = Splitter.onPattern("[ =]").splitToList(line);
          Set<String> hosts = new HashSet<>();
          for (String child : Splitter.on(',').split(words.get(3))) {
            if (words.get(2).equals("Nodes")) {
              listed.add(child);
              hosts.add(child);
            } else {
              assertThat(below).as("seed %d", seed).containsKey(child);
              hosts.addAll(below.get(child));
            }
          }
          assertThat(below.put(words.get(1), hosts)).as("seed %d", seed).isNull();
        }
      }

      assertThat(listed).as("seed %d", seed).hasSize(leaves.length).doesNotHaveDuplicates();
      for (int a = 0; a < leaves.length; a++) {
        for (int b = 0; b < leaves.length; b++) {
          var pair = List.of("h" + a + "x", "h" + b + "x");
          assertThat(below.values().stream().anyMatch(hosts -> hosts.containsAll(pair)))
              .as("seed %d, %s", seed, pair)
              .isEqualTo(islands[leaves[a]] == islands[leaves[b]]);
        }
      }
    }
  }

  /** Joins switches at random, and labels each with its island. No name ends in a digit. */
  private static Topology wire(Random random, int[] islands, int[] leaves) {
    int switches = islands.length;
    List<NodeInfo> nodes = new ArrayList<>();
    for (int i = 0; i < switches + leaves.length; i++) {
      nodes.add(
          i < switches
              ? NodeInfo.generated(16L * i + 16, Node.Type.SWITCH, 64, "s" + i + "x")
              : NodeInfo.generated(
                  16L * i + 16, Node.Type.CA, 1, "h" + (i - switches) + "x HCA-1"));
    }
    var builder = new TopologyBuilder(nodes);
    int[] free = IntStream.range(0, nodes.size()).map(builder.nodes()::firstPort).toArray();
    for (int host = 0; host < leaves.length; host++) {
      builder.cable(free[switches + host], free[leaves[host]]++, LinkRate.GENERATED);
    }
    for (int left = random.nextInt(20); left > 0; left--) {
      int a = random.nextInt(switches);
      int b = random.nextInt(switches);
      builder.cable(free[a]++, free[b]++, LinkRate.GENERATED);
      int merged = islands[a];
      int into = islands[b];
      Arrays.setAll(islands, i -> islands[i] == merged ? into : islands[i]);
    }
    return builder.build();
  }

  private static String export(Topology topology) throws IOException {
    var out = new StringWriter();
    SlurmWriter.write("fabrics/lab", topology, out);
    return out.toString();
  }
}
