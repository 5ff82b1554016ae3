package dev.weft.fabric.routing;

import dev.weft.fabric.topology.Topology;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Each switch's linear forwarding table: the number of the port to leave by, for each LID. */
public final class ForwardingTables {
  /** The entry of a LID that the switch cannot reach. An entry of 0 is the switch itself. */
  public static final int NO_ROUTE = 0xFF;

  private final byte[][] byNode;

  /** Takes a table for each node, empty for a host. Nobody may change them afterwards. */
  public ForwardingTables(byte[][] byNode) {
    this.byNode = byNode;
  }

  /** An empty table for each of a topology's nodes, to be filled in. */
  public static byte[][] blank(Topology topology) {
    byte[][] tables = new byte[topology.nodes().count()][];
    Arrays.fill(tables, new byte[0]);
    return tables;
  }

  public int portFor(int node, int lid) {
    byte[] table = byNode[node];
    return lid >= 0 && lid < table.length ? Byte.toUnsignedInt(table[lid]) : NO_ROUTE;
  }

  /** A switch's table itself, not a copy. */
  public byte[] of(int node) {
    return byNode[node];
  }

  /** The same tables, with the previous array in place of each that has not changed. */
  ForwardingTables sharing(@Nullable ForwardingTables previous) {
    byte[][] tables = byNode.clone();
    for (int node = 0;
        previous != null && node < Math.min(tables.length, previous.byNode.length);
        node++) {
      if (Arrays.equals(tables[node], previous.byNode[node])) {
        tables[node] = previous.byNode[node];
      }
    }
    return new ForwardingTables(tables);
  }
}
