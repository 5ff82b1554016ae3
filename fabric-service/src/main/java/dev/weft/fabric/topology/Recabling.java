package dev.weft.fabric.topology;

import dev.weft.api.v1.Node;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Makes a topology with a node or a cable more or less. All else keeps its ids and addresses. */
public final class Recabling {
  public static final long FIRST_MADE_UP_GUID = 0x0200_0003_0000_0000L;
  private static final int GUIDS_PER_NODE = 256;

  private final Topology base;
  private final long[] takenGuids;

  public Recabling(Topology base) {
    this.base = base;
    NodeTable nodes = base.nodes();
    takenGuids =
        LongStream.concat(
                IntStream.range(0, nodes.count()).filter(nodes::exists).mapToLong(nodes::guid),
                IntStream.range(0, base.portCount()).mapToLong(base::portGuid))
            .sorted()
            .toArray();
  }

  /** Says whether a node or a port has a GUID. */
  public boolean isTaken(long guid) {
    return guid == 0 || Arrays.binarySearch(takenGuids, guid) >= 0;
  }

  /** A locally administered GUID for the next node. */
  public long newNodeGuid() {
    return freeGuid(FIRST_MADE_UP_GUID + (long) base.nodes().count() * GUIDS_PER_NODE);
  }

  /** Adds a node, which gets the next index. A switch gets a LID at once. */
  public Topology withNode(NodeInfo node, int lmc) {
    TopologyBuilder builder = copy(base, List.of(node));
    int first = base.portCount();
    if (node.type() == Node.Type.SWITCH) {
      builder.address(first, node.guid(), 0, 0);
    } else {
      for (int i = 0; i < node.portCount(); i++) {
        builder.address(first + i, freeGuid(node.guid() + 1 + i), 0, lmc);
      }
    }
    return builder.build();
  }

  /** Joins two free ports. A host's port gets a LID, and a GUID if it has none. */
  public Topology withCable(int port, int peer, LinkRate rate) {
    TopologyBuilder builder =
        copy(base, new TopologyBuilder(base.nodes(), base.assignsLids()), _ -> false);
    builder.cable(port, peer, rate);
    long given = 0;
    for (int end : new int[] {port, peer}) {
      if (!base.onSwitch(end) && base.portGuid(end) == 0 && base.lid(end) == 0) {
        long guid = freeGuid(base.nodes().guid(base.nodeOf(end)) + base.number(end));
        given = guid == given ? freeGuid(guid + GUIDS_PER_NODE) : guid;
        builder.address(end, given, 0, base.lmc(end));
      }
    }
    return builder.build();
  }

  public static Topology withoutNode(Topology base, int node) {
    List<NodeInfo> nodes = nodesOf(base);
    nodes.set(node, nodes.get(node).removed());
    return copy(
            base, new TopologyBuilder(nodes, base.assignsLids()), port -> base.nodeOf(port) == node)
        .build();
  }

  public static Topology withoutCable(Topology base, int port) {
    return copy(base, new TopologyBuilder(base.nodes(), base.assignsLids()), end -> end == port)
        .build();
  }

  /** Starts a topology that has all that another has, and more nodes. */
  static TopologyBuilder copy(Topology base, List<NodeInfo> added) {
    List<NodeInfo> nodes = nodesOf(base);
    nodes.addAll(added);
    return copy(base, new TopologyBuilder(nodes, base.assignsLids()), _ -> false);
  }

  /** A cable goes if either end is unplugged, and a host's port loses its LID with it. */
  private static TopologyBuilder copy(
      Topology base, TopologyBuilder builder, IntPredicate unplugged) {
    for (int port = 0; port < base.portCount(); port++) {
      int peer = base.peer(port);
      boolean cut = base.isCabled(port) && (unplugged.test(port) || unplugged.test(peer));
      if (peer > port && !cut) {
        builder.cable(port, peer, base.rate(port));
      }
      boolean onSwitch = base.onSwitch(port);
      if (builder.nodes().exists(base.nodeOf(port)) && (!onSwitch || base.number(port) == 1)) {
        int lid = cut && !onSwitch ? 0 : base.lid(port);
        builder.address(port, base.portGuid(port), lid, base.lmc(port));
      }
    }
    return builder;
  }

  private static List<NodeInfo> nodesOf(Topology base) {
    return new ArrayList<>(
        IntStream.range(0, base.nodes().count()).mapToObj(base.nodes()::info).toList());
  }

  /** The stride keeps the GUIDs that one node's ports fall back to apart. */
  private long freeGuid(long wanted) {
    long guid = wanted;
    while (isTaken(guid)) {
      guid += GUIDS_PER_NODE;
    }
    return guid;
  }
}
