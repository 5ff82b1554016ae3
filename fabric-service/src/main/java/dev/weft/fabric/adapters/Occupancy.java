package dev.weft.fabric.adapters;

import dev.weft.api.v1.Node;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Ipv4;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes and IP addresses taken in one fabric. Only its lookups work outside the ledger. */
final class Occupancy {
  private final Map<Integer, AttachedAdapter> byNode = new ConcurrentHashMap<>();
  private final Map<Integer, AttachedAdapter> byIpAddress = new ConcurrentHashMap<>();
  private final BitSet nodes = new BitSet();
  private final BitSet ipAddresses = new BitSet();

  @Nullable AttachedAdapter onNode(int node) {
    return byNode.get(node);
  }

  @Nullable AttachedAdapter withIpAddress(int ipAddress) {
    return byIpAddress.get(ipAddress);
  }

  List<AttachedAdapter> onNodes(List<Integer> some) {
    return some.stream().flatMap(node -> Stream.ofNullable(byNode.get(node))).toList();
  }

  Stream<AttachedAdapter> among(BitSet someNodes) {
    return someNodes.stream().filter(nodes::get).mapToObj(byNode::get);
  }

  List<AttachedAdapter> all() {
    return List.copyOf(byNode.values());
  }

  /** The first cabled host with no adapter, or {@link Topology#NONE}. */
  int freeHost(Topology topology) {
    NodeTable table = topology.nodes();
    for (int n = nodes.nextClearBit(0); n < table.count(); n = nodes.nextClearBit(n + 1)) {
      if (table.type(n) == Node.Type.CA
          && !table.isAggregationNode(n)
          && topology.isCabled(topology.mainPort(n))) {
        return n;
      }
    }
    return Topology.NONE;
  }

  int freeIpAddress() {
    return Ipv4.FIRST_MADE_UP + ipAddresses.nextClearBit(0);
  }

  void add(AttachedAdapter adapter) {
    AttachedAdapter.Site site = adapter.site();
    byNode.put(site.node(), adapter);
    nodes.set(site.node());
    if (!site.onHost()) {
      byIpAddress.put(site.ipAddress(), adapter);
      ipAddresses.set(site.ipAddress() - Ipv4.FIRST_MADE_UP);
    }
  }

  void remove(AttachedAdapter adapter) {
    AttachedAdapter.Site site = adapter.site();
    byNode.remove(site.node());
    nodes.clear(site.node());
    if (!site.onHost()) {
      byIpAddress.remove(site.ipAddress());
      ipAddresses.clear(site.ipAddress() - Ipv4.FIRST_MADE_UP);
    }
  }
}
