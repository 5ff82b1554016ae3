package dev.weft.fabric.topology;

import dev.weft.api.v1.Node;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A topology's nodes, by index, GUID and description. Immutable. */
public final class NodeTable {
  private final long[] guids;
  private final byte[] types;
  private final String[] descriptions;
  private final long[] systemImageGuids;
  private final int[] vendorIds;
  private final int[] deviceIds;
  private final int[] firstPorts;
  private final int[] countOfType = new int[Node.Type.values().length];
  private final long[] sortedGuids;
  private final int[] nodeOfSortedGuid;
  private final long[] byDescription; // Sorted: the description's hash, then the node.

  NodeTable(List<NodeInfo> nodes) {
    guids = nodes.stream().mapToLong(NodeInfo::guid).toArray();
    descriptions = nodes.stream().map(NodeInfo::description).toArray(String[]::new);
    systemImageGuids = nodes.stream().mapToLong(NodeInfo::systemImageGuid).toArray();
    vendorIds = nodes.stream().mapToInt(NodeInfo::vendorId).toArray();
    deviceIds = nodes.stream().mapToInt(NodeInfo::deviceId).toArray();
    types = new byte[guids.length];
    firstPorts = new int[guids.length + 1];
    sortedGuids =
        nodes.stream().filter(NodeInfo::exists).mapToLong(NodeInfo::guid).sorted().toArray();
    nodeOfSortedGuid = new int[sortedGuids.length];
    byDescription = new long[guids.length];
    for (int node = 0; node < guids.length; node++) {
      types[node] = (byte) nodes.get(node).type().getNumber();
      countOfType[types[node]]++;
      firstPorts[node + 1] = firstPorts[node] + nodes.get(node).portCount();
      if (exists(node)) {
        nodeOfSortedGuid[Arrays.binarySearch(sortedGuids, guids[node])] = node;
      }
      byDescription[node] = descriptionKey(descriptions[node]) | node;
    }
    Arrays.sort(byDescription);
  }

  /** One more than the highest index. Removed nodes count. */
  public int count() {
    return guids.length;
  }

  /** The number of nodes that have not been removed. */
  public int existing() {
    return sortedGuids.length;
  }

  public int count(Node.Type type) {
    return countOfType[type.getNumber()];
  }

  /** False for a removed node, which keeps its index and port ids but has no type, cable or LID. */
  public boolean exists(int node) {
    return types[node] != Node.Type.TYPE_UNSPECIFIED_VALUE;
  }

  public long guid(int node) {
    return guids[node];
  }

  public Node.Type type(int node) {
    return Node.Type.forNumber(types[node]);
  }

  public boolean isSwitch(int node) {
    return types[node] == Node.Type.SWITCH_VALUE;
  }

  public String description(int node) {
    return descriptions[node];
  }

  /** Says whether a CA is really the in-network computing engine of a switch. */
  public boolean isAggregationNode(int node) {
    return descriptions[node].contains("Aggregation Node");
  }

  /** Says whether it is a CA whose description has a host's name as its first word. */
  public boolean isInHost(int node, String host) {
    String text = descriptions[node].strip();
    return type(node) == Node.Type.CA
        && text.startsWith(host)
        && (text.length() == host.length() || Character.isWhitespace(text.charAt(host.length())));
  }

  public NodeInfo info(int node) {
    return new NodeInfo(
        guids[node],
        type(node),
        portCount(node),
        descriptions[node],
        systemImageGuids[node],
        vendorIds[node],
        deviceIds[node]);
  }

  public int portCount(int node) {
    return firstPorts[node + 1] - firstPorts[node];
  }

  /** The id of a node's port 1. */
  public int firstPort(int node) {
    return firstPorts[node];
  }

  /** The id of a node's port, or {@link Topology#NONE} if it has no port of that number. */
  public int port(int node, int number) {
    return number >= 1 && number <= portCount(node) ? firstPorts[node] + number - 1 : Topology.NONE;
  }

  public IntStream ports(int node) {
    return IntStream.range(firstPorts[node], firstPorts[node + 1]);
  }

  /** The node with a GUID, or {@link Topology#NONE}. */
  public int withGuid(long guid) {
    int at = Arrays.binarySearch(sortedGuids, guid);
    return at < 0 ? Topology.NONE : nodeOfSortedGuid[at];
  }

  /** The nodes with a description, in order. Spaces around it do not count. */
  public int[] withDescription(String description) {
    long key = descriptionKey(description);
    int found = Arrays.binarySearch(byDescription, key);
    return Arrays.stream(byDescription, found < 0 ? ~found : found, byDescription.length)
        .takeWhile(entry -> entry >> 32 == key >> 32)
        .mapToInt(entry -> (int) entry)
        .filter(node -> exists(node) && descriptions[node].strip().equals(description.strip()))
        .toArray();
  }

  private static long descriptionKey(String description) {
    return (long) description.strip().hashCode() << 32;
  }
}
