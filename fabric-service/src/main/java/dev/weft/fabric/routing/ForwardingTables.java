package dev.weft.fabric.routing;

import dev.weft.fabric.topology.Topology;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Each switch's linear forwarding table: the number of the port to leave by, for each LID. */
public final class ForwardingTables {
  /** The entry of a LID that the switch cannot reach. An entry of 0 is the switch itself. */
  public static final int NO_ROUTE = 0xFF;

  static final ForwardingTables NONE = new ForwardingTables(new byte[0][]);
  private static final byte[] EMPTY = {};

  private final byte[][] byNode;
  private final RoutingPlan plan;
  private final Router.@Nullable Basis basis;

  /** Takes a table for each node, empty for a host. Nobody may change them afterwards. */
  public ForwardingTables(byte[][] byNode) {
    this(byNode, RoutingPlan.NONE, null);
  }

  ForwardingTables(byte[][] byNode, RoutingPlan plan, Router.@Nullable Basis basis) {
    this.plan = plan;
    this.byNode = byNode;
    this.basis = basis;
  }

  /** An empty table for each of a topology's nodes, to be filled in. */
  public static byte[][] blank(Topology topology) {
    byte[][] tables = new byte[topology.nodes().count()][];
    Arrays.fill(tables, EMPTY);
    return tables;
  }

  /** A copy of a part of a table. Past its end, a table has no routes. */
  public static byte[] slice(byte[] table, int firstLid, int length) {
    byte[] slice = new byte[length];
    int present = Math.clamp(table.length - firstLid, 0, length);
    System.arraycopy(table, Math.min(firstLid, table.length), slice, 0, present);
    Arrays.fill(slice, present, length, (byte) NO_ROUTE);
    return slice;
  }

  public int portFor(int node, int lid) {
    byte[] table = of(node);
    return lid >= 0 && lid < table.length ? Byte.toUnsignedInt(table[lid]) : NO_ROUTE;
  }

  /** A switch's table itself, not a copy. That of a node newer than these tables is empty. */
  public byte[] of(int node) {
    return node < byNode.length ? byNode[node] : EMPTY;
  }

  public RoutingPlan plan() {
    return plan;
  }

  /** Stored tables with their stored plan. */
  public ForwardingTables madeBy(RoutingPlan stored) {
    return new ForwardingTables(byNode, stored, null);
  }

  /** Tells stored tables what they route, so that a reroute can start from them. */
  public ForwardingTables madeFor(Topology active) {
    if (basis != null || plan.switchOrder().isEmpty()) {
      return this;
    }
    SwitchGraph graph = SwitchOrder.following(new SwitchGraph(active), plan.switchOrder());
    return new ForwardingTables(byNode, plan, new Router.Basis(graph, null));
  }

  Router.@Nullable Basis basis() {
    return basis;
  }

  /** The same tables, with the previous array in place of each that has not changed. */
  ForwardingTables sharing(@Nullable ForwardingTables previous) {
    byte[][] tables = byNode.clone();
    for (int node = 0; previous != null && node < tables.length; node++) {
      if (Arrays.equals(tables[node], previous.of(node))) {
        tables[node] = previous.of(node);
      }
    }
    return new ForwardingTables(tables, plan, basis);
  }

  long entriesDifferentFrom(ForwardingTables other) {
    long count = 0;
    for (int node = 0; node < byNode.length; node++) {
      if (Arrays.equals(byNode[node], other.of(node))) {
        continue;
      }
      for (int lid = 0; lid < byNode[node].length; lid++) {
        count += portFor(node, lid) == other.portFor(node, lid) ? 0 : 1;
      }
    }
    return count;
  }

  static void addLidsSentBy(byte[] table, byte portNumber, BitSet lids) {
    for (int lid = 0; lid < table.length; lid++) {
      if (table[lid] == portNumber) {
        lids.set(lid);
      }
    }
  }
}
