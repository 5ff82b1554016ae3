package dev.weft.fabric.topology;

import java.util.ArrayList;
import java.util.List;

/**
 * The shape of a default fabric: one spine, and leaves with one uplink each. A larger tree starts
 * with the nodes, port ids and LIDs of a smaller one, and has one route for each pair, so growing
 * changes nothing that was there.
 */
public final class GrowingTree {
  private static final int HOSTS_PER_LEAF = 128;

  /** The hosts of the largest tree. */
  public static final int MAX_HOSTS = Topology.MAX_NODE_PORTS * HOSTS_PER_LEAF;

  private GrowingTree() {}

  public static Topology generate(int hosts) {
    List<NodeInfo> list = new ArrayList<>();
    list.add(GeneratedNodes.switchNode(0, "spine", 0, Topology.MAX_NODE_PORTS));
    for (int host = 0; host < hosts; host++) {
      if (host % HOSTS_PER_LEAF == 0) {
        int leaf = host / HOSTS_PER_LEAF;
        list.add(GeneratedNodes.switchNode(1 + leaf, "leaf", leaf, HOSTS_PER_LEAF + 1));
      }
      list.add(GeneratedNodes.host(host));
    }
    var builder = new TopologyBuilder(list);
    NodeTable nodes = builder.nodes();
    int leaves = 0;
    int leaf = Topology.NONE;
    for (int node = 1; node < nodes.count(); node++) {
      if (nodes.isSwitch(node)) {
        leaf = node;
        builder.cable(
            nodes.port(leaf, HOSTS_PER_LEAF + 1), nodes.port(0, ++leaves), LinkRate.GENERATED);
      } else {
        builder.cable(nodes.port(node, 1), nodes.port(leaf, node - leaf), LinkRate.GENERATED);
      }
    }
    return builder.buildGenerated();
  }
}
