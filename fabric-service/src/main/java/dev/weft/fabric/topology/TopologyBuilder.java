package dev.weft.fabric.topology;

import dev.weft.api.v1.Node;
import dev.weft.kit.error.ApiException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Cables and addresses a list of nodes. It makes one topology, and is then spent. */
public final class TopologyBuilder {
  // A forwarding table takes up to 48 KiB, and routing time grows with switches times cables.
  private static final int MAX_SWITCHES = 5_000;

  /** The most ports in a fabric, cabled or not. */
  public static final int MAX_PORTS = 1_000_000;

  final NodeTable nodes;
  final int[] nodeOfPort;
  final int[] peers;
  final byte[] lanes;
  final byte[] speeds;
  final long[] portGuids;
  final char[] lids;
  final byte[] lmcs;
  final boolean assignsLids;
  private final LidSpace space = new LidSpace();

  /** Takes nodes with distinct GUIDs, and refuses more than a fabric can hold. */
  public TopologyBuilder(List<NodeInfo> nodeList) {
    this(nodeList, true);
  }

  /** Without {@code assignsLids}, each port keeps just the LID that it is given, or none. */
  public TopologyBuilder(List<NodeInfo> nodeList, boolean assignsLids) {
    this(checked(nodeList), assignsLids);
  }

  /** Starts with the nodes of another topology, whose indexes are then not made again. */
  TopologyBuilder(NodeTable nodes, boolean assignsLids) {
    this.nodes = nodes;
    this.assignsLids = assignsLids;
    checkLimit(nodes.count(Node.Type.SWITCH), MAX_SWITCHES, "switches");
    nodeOfPort = new int[nodes.firstPort(nodes.count())];
    peers = new int[nodeOfPort.length];
    lanes = new byte[peers.length];
    speeds = new byte[peers.length];
    portGuids = new long[peers.length];
    lids = new char[peers.length];
    lmcs = new byte[peers.length];
    Arrays.fill(peers, Topology.NONE);
    for (int node = 0; node < nodes.count(); node++) {
      Arrays.fill(nodeOfPort, nodes.firstPort(node), nodes.firstPort(node + 1), node);
    }
  }

  private static NodeTable checked(List<NodeInfo> nodes) {
    checkLimit(nodes.stream().mapToLong(NodeInfo::portCount).sum(), MAX_PORTS, "ports");
    return new NodeTable(nodes);
  }

  /** Refuses a fabric that has more of something than the limit. */
  public static void checkLimit(long count, int limit, String what) {
    if (count > limit) {
      throw ApiException.invalidArgument(
          "FABRIC_TOO_LARGE",
          String.format(
              Locale.ROOT,
              "This fabric needs at least %,d %s, and the limit is %,d. Use a smaller one.",
              count,
              what,
              limit));
    }
  }

  public NodeTable nodes() {
    return nodes;
  }

  /** Joins two free ports. */
  @SuppressWarnings("EnumOrdinal") // Only memory holds it; PostgreSQL has the name.
  public void cable(int port, int peer, LinkRate rate) {
    if (port == peer || peers[port] != Topology.NONE || peers[peer] != Topology.NONE) {
      throw new IllegalArgumentException("ports " + port + " and " + peer + " cannot be joined");
    }
    peers[port] = peer;
    peers[peer] = port;
    lanes[port] = lanes[peer] = (byte) rate.lanes();
    speeds[port] = speeds[peer] = (byte) rate.speed().ordinal();
  }

  /**
   * Addresses a host's port, or with its first port, a switch.
   *
   * @return false if the LID is 0, taken or not legal, in which case {@link #build} assigns one
   */
  public boolean address(int port, long guid, int lid, int lmc) {
    boolean kept = !assignsLids || space.claim(port, lid, lmc);
    Arrays.fill(portGuids, port, endOfAddress(port), guid);
    Arrays.fill(lids, port, endOfAddress(port), (char) (kept ? lid : 0));
    Arrays.fill(lmcs, port, endOfAddress(port), (byte) lmc);
    return kept;
  }

  /** Gives the lowest free LIDs, in port order, to the switches and cabled ports that lack one. */
  public Topology build() {
    if (!assignsLids) {
      return new Topology(this, LidSpace.ownersOf(lids, lmcs));
    }
    for (int port = 0; port < peers.length; port = endOfAddress(port)) {
      if (lids[port] == 0 && (nodes.isSwitch(nodeOfPort[port]) || peers[port] != Topology.NONE)) {
        Arrays.fill(lids, port, endOfAddress(port), (char) space.assign(port, lmcs[port]));
      }
    }
    return new Topology(this, space.owners());
  }

  /** Builds a generated fabric, where a port's GUID is its node's plus its number. */
  Topology buildGenerated() {
    for (int port = 0; port < peers.length; port = endOfAddress(port)) {
      int node = nodeOfPort[port];
      int number = nodes.isSwitch(node) ? 0 : port - nodes.firstPort(node) + 1;
      address(port, nodes.guid(node) + number, 0, 0);
    }
    return build();
  }

  /** The id after the last of the ports that share this one's address. */
  private int endOfAddress(int port) {
    int node = nodeOfPort[port];
    return nodes.isSwitch(node) ? nodes.firstPort(node + 1) : port + 1;
  }
}
