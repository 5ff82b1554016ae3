package dev.weft.fabric.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.weft.api.v1.Node;
import dev.weft.fabric.Samples;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Speed;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import dev.weft.kit.error.ApiException;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;

/** Small files in each form, and what the tests of this package share. */
final class Texts {
  static final String PORTS =
      """
      DR path slid 0; dlid 0; 0 -> new Channel Adapter {0002c90300000100} portnum 1 lid 0-0 ""
      SW     7  3 0x0002c90200000001 4x ???                                    'leaf'
      SW     7  2 0x0002c90200000001 1x FDR10 - CA     9  2 0x0002c90300000202 ( 'leaf' - 'right' )
      SW     7  1 0x0002c90200000001 4x XDR - RT     8  1 0x0002c90300000101 ( 'leaf' - 'left' )
      CA     9  2 0x0002c90300000202 1x FDR10 - SW     7  2 0x0002c90200000001 ( 'right' - 'leaf' )
      RT     8  1 0x0002c90300000101 4x XDR - SW     7  1 0x0002c90200000001 ( 'left' - 'leaf' )
      """;

  static final String SHORT =
      """
      # Two hosts.
      Switch\t4 "leaf"
      [1]\t"left"[1]
      [2]\t"right"[2]

      Hca\t1 "left"
      [1]\t"leaf"[1]

      Hca\t2 "right"
      [2]\t"leaf"[2]
      """;

  static final String LINK_INFO =
      """
      CA: right:
            0x0000000000000202      9    2[  ] ==( 1X 10.0 Gbps (FDR10) Active/  LinkUp)==>       7    2[  ] "leaf" ( )
      Switch: 0x0000000000000001 leaf:
                 7    1[  ] ==( 4X     212.5 Gbps Active/  LinkUp)==>       8    1[  ] "left" ( )
                 7    2[  ] ==( 1X 10.0 Gbps (FDR10) Active/  LinkUp)==>       9    2[  ] "right" ( )
                 7    3[  ] ==(                Down/ Polling)==>             [  ] "" ( )
      CA: left:
            0x0000000000000101      8    1[  ] ==( 4X     212.5 Gbps Active/  LinkUp)==>       7    1[  ] "leaf" ( )
      """;

  private static final List<String> PIECES =
      List.of(
          "\"",
          "'",
          "#",
          "\\",
          "\\n",
          "\\N",
          "\n",
          "\r",
          "\t",
          " ",
          "=",
          "w=1",
          "%",
          "%41",
          "+",
          "&amp;",
          "<b>",
          "é",
          "節点",
          "😀",
          "\u2028",
          "\u0001",
          "\u00a0",
          " lid 3 lmc 2 ",
          "4xSDR",
          "[1]",
          "node01",
          "\ndo Quit\n",
          ":",
          "];");

  private Texts() {}

  /** Any nodes, wired and addressed anyhow, with descriptions that could break any format. */
  static Topology hostile(Random random) {
    List<Node.Type> types = List.of(Node.Type.SWITCH, Node.Type.CA, Node.Type.ROUTER);
    List<NodeInfo> infos = new ArrayList<>();
    for (int left = 1 + random.nextInt(12); left > 0; left--) {
      String description =
          random
              .ints(random.nextInt(random.nextBoolean() ? 6 : 120), 0, PIECES.size())
              .mapToObj(PIECES::get)
              .collect(Collectors.joining())
              .replaceFirst("(?s)^(.{200}).*", "$1");
      infos.add(
          new NodeInfo(
              random.nextLong(),
              infos.isEmpty() ? Node.Type.SWITCH : types.get(random.nextInt(3)),
              1 + random.nextInt(6),
              description,
              random.nextBoolean() ? 0 : random.nextLong(),
              random.nextInt(1 << 24),
              random.nextInt(1 << 16)));
    }
    var builder = new TopologyBuilder(infos);
    NodeTable nodes = builder.nodes();
    List<Integer> ports = new ArrayList<>();
    IntStream.range(0, nodes.firstPort(nodes.count())).forEach(ports::add);
    Collections.shuffle(ports, random);
    List<Integer> cabled = ports.subList(0, ports.size() / 3 * 2);
    for (int i = 0; i < cabled.size(); i += 2) {
      int lanes = List.of(1, 2, 4, 8, 12).get(random.nextInt(5));
      Speed speed = List.of(Speed.values()).get(random.nextInt(Speed.values().length));
      builder.cable(cabled.get(i), cabled.get(i + 1), new LinkRate(lanes, speed));
    }
    for (int node = 0; node < nodes.count(); node++) {
      for (int port : nodes.ports(node).toArray()) {
        if (nodes.isSwitch(node) ? port == nodes.firstPort(node) : cabled.contains(port)) {
          int lmc = random.nextInt(8);
          builder.address(port, random.nextLong(), random.nextInt(380) << lmc, lmc);
        }
      }
    }
    return builder.build();
  }

  static String export(Topology topology) throws IOException {
    var out = new StringWriter();
    IbnetdiscoverWriter.write(topology, topology, lid -> lid, out);
    return out.toString();
  }

  static List<Integer> counts(Topology topology) {
    return List.of(
        topology.nodes().count(Node.Type.SWITCH),
        topology.nodes().count(Node.Type.CA),
        topology.nodes().count(Node.Type.ROUTER),
        topology.linkCount());
  }

  /** Each cabled port, by what every form gives: GUIDs of ports, numbers and rates. */
  static List<String> cables(Topology topology) {
    return IntStream.range(0, topology.portCount())
        .filter(topology::isCabled)
        .mapToObj(
            p -> end(topology, p) + " " + topology.rate(p) + " " + end(topology, topology.peer(p)))
        .sorted()
        .toList();
  }

  static String refusal(String text) {
    Throwable thrown = catchThrowable(() -> Samples.read(text));
    assertThat(thrown).as(text).isInstanceOf(ApiException.class);
    assertThat(((ApiException) thrown).code()).isEqualTo(Code.INVALID_ARGUMENT);
    return thrown.getMessage();
  }

  static ByteString gzip(byte[] bytes) throws IOException {
    var out = ByteString.newOutput();
    try (var zip = new GZIPOutputStream(out)) {
      zip.write(bytes);
    }
    return out.toByteString();
  }

  private static String end(Topology topology, int port) {
    return "%x/%d lid %d %s"
        .formatted(
            topology.portGuid(port),
            topology.number(port),
            topology.lid(port),
            topology.nodes().description(topology.nodeOf(port)));
  }
}
