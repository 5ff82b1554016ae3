package dev.weft.fabric.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HexFormat;

/** Writes tables as OpenSM's {@code opensm-lfts.dump}, which its {@code file} engine loads. */
public final class LftDump {
  private static final int PORT_COLUMN = "0x0001 ".length();

  private LftDump() {}

  /** Streams every switch's table, in many small writes. LIDs with no route are left out. */
  public static void write(Topology topology, ForwardingTables tables, OutputStream out)
      throws IOException {
    NodeTable nodes = topology.nodes();
    int top = topology.lidLimit() - 1;
    byte[][] lines = new byte[top + 1][];
    for (int node = 0; node < nodes.count(); node++) {
      int ownLid = nodes.isSwitch(node) ? topology.lid(nodes.firstPort(node)) : 0;
      if (ownLid == 0) {
        continue;
      }
      out.write(
          "Unicast lids [0-%s] of switch Lid %s guid %s ('%s'):\n"
              .formatted(top, ownLid, Names.guid(nodes.guid(node)), description(nodes, node))
              .getBytes(UTF_8));
      for (int lid = 1; lid <= top; lid++) {
        int number = tables.portFor(node, lid);
        if (number != ForwardingTables.NO_ROUTE && topology.portOfLid(lid) != Topology.NONE) {
          if (lines[lid] == null) {
            lines[lid] = line(topology, lid);
          }
          lines[lid][PORT_COLUMN] = (byte) ('0' + number / 100);
          lines[lid][PORT_COLUMN + 1] = (byte) ('0' + number / 10 % 10);
          lines[lid][PORT_COLUMN + 2] = (byte) ('0' + number % 10);
          out.write(lines[lid]);
        }
      }
      out.write((top + " lids dumped\n").getBytes(UTF_8));
    }
  }

  /** A LID's line, which differs between switches only in the port. */
  private static byte[] line(Topology topology, int lid) {
    int port = topology.portOfLid(lid);
    int node = topology.nodeOf(port);
    String type =
        switch (topology.nodes().type(node)) {
          case SWITCH -> "Switch";
          case ROUTER -> "Router";
          default -> "Channel Adapter";
        };
    return "0x%s 000 # %s portguid %s: '%s'\n"
        .formatted(
            HexFormat.of().toHexDigits((short) lid),
            type,
            Names.guid(topology.portGuid(port)),
            description(topology.nodes(), node))
        .getBytes(UTF_8);
  }

  private static String description(NodeTable nodes, int node) {
    return CharMatcher.javaIsoControl().replaceFrom(nodes.description(node), ' ');
  }
}
