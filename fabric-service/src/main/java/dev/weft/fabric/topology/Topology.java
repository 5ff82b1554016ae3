package dev.weft.fabric.topology;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * An immutable fabric: nodes, ports, cables and LIDs.
 *
 * <p>A node is an index, and a port an id. Both count from 0 in the order in which the nodes were
 * added, so a fabric that gains nodes keeps the meaning of each. A switch's port 0 has no id: its
 * GUID, LID and LMC are shown by each of the switch's ports.
 *
 * <p>Ethernet fabrics are forwarded by LIDs too, which they show to nobody.
 */
public final class Topology {
  /** No node, or no port. */
  public static final int NONE = -1;

  /** The highest unicast LID. */
  public static final int MAX_LID = 0xBFFF;

  /** The most ports on a node: a forwarding table's 255 means no route. */
  public static final int MAX_NODE_PORTS = 254;

  /** What a new fabric differs from. */
  public static final Topology EMPTY = new TopologyBuilder(List.of()).build();

  private static final Speed[] SPEEDS = Speed.values();

  private final NodeTable nodes;
  private final int[] nodeOfPort;
  private final int[] peers;
  private final byte[] lanes;
  private final byte[] speeds;
  private final long[] portGuids;
  private final char[] lids;
  private final byte[] lmcs;
  private final int[] portOfLid;
  private final int linkCount;
  private final boolean assignsLids;

  Topology(TopologyBuilder built, int[] portOfLid) {
    nodes = built.nodes;
    nodeOfPort = built.nodeOfPort;
    peers = built.peers;
    lanes = built.lanes;
    speeds = built.speeds;
    portGuids = built.portGuids;
    lids = built.lids;
    lmcs = built.lmcs;
    this.portOfLid = portOfLid;
    assignsLids = built.assignsLids;
    linkCount = (int) Arrays.stream(peers).filter(peer -> peer != NONE).count() / 2;
  }

  @SuppressWarnings("EnumOrdinal") // Only memory holds it.
  private Topology(Topology cabled, BitSet down, Map<Integer, LinkRate> rates) {
    nodes = cabled.nodes;
    nodeOfPort = cabled.nodeOfPort;
    portGuids = cabled.portGuids;
    lids = cabled.lids;
    lmcs = cabled.lmcs;
    portOfLid = cabled.portOfLid;
    assignsLids = cabled.assignsLids;
    peers = cabled.peers.clone();
    lanes = cabled.lanes.clone();
    speeds = cabled.speeds.clone();
    linkCount = cabled.linkCount - down.cardinality() / 2;
    down.stream().forEach(port -> peers[port] = NONE);
    rates.forEach(
        (port, rate) -> {
          lanes[port] = (byte) rate.lanes();
          speeds[port] = (byte) rate.speed().ordinal();
        });
  }

  private Topology(Topology base, char[] lids, byte[] lmcs) {
    nodes = base.nodes;
    nodeOfPort = base.nodeOfPort;
    peers = base.peers;
    lanes = base.lanes;
    speeds = base.speeds;
    portGuids = base.portGuids;
    linkCount = base.linkCount;
    this.lids = lids;
    this.lmcs = lmcs;
    portOfLid = LidSpace.ownersOf(lids, lmcs);
    assignsLids = false;
  }

  /** A base LID, and the number of its low bits that choose a path. */
  public record Address(int lid, int lmc) {}

  /** This fabric with no LIDs. Neither it nor one made from it gives any out. */
  public Topology unaddressed() {
    return new Topology(this, new char[lids.length], new byte[lmcs.length]);
  }

  /** This fabric with the addresses that a subnet manager gave some ports, clashes included. */
  public Topology withAddresses(Map<Integer, Address> byPort) {
    char[] newLids = lids.clone();
    byte[] newLmcs = lmcs.clone();
    byPort.forEach(
        (port, address) -> {
          int node = nodeOf(port);
          int from = endPort(port);
          int to = onSwitch(port) ? nodes.firstPort(node + 1) : port + 1;
          Arrays.fill(newLids, from, to, (char) address.lid);
          Arrays.fill(newLmcs, from, to, (byte) address.lmc);
        });
    return Arrays.equals(lids, newLids) && Arrays.equals(lmcs, newLmcs)
        ? this
        : new Topology(this, newLids, newLmcs);
  }

  boolean assignsLids() {
    return assignsLids;
  }

  /** This fabric with some links down and some at other rates. Give both ends of each. */
  public Topology withLinks(BitSet down, Map<Integer, LinkRate> rates) {
    return down.isEmpty() && rates.isEmpty() ? this : new Topology(this, down, rates);
  }

  public NodeTable nodes() {
    return nodes;
  }

  public int portCount() {
    return peers.length;
  }

  public int linkCount() {
    return linkCount;
  }

  public int nodeOf(int port) {
    return nodeOfPort[port];
  }

  /** A port's number on its node, from 1. */
  public int number(int port) {
    return port - nodes.firstPort(nodeOfPort[port]) + 1;
  }

  public boolean onSwitch(int port) {
    return nodes.isSwitch(nodeOfPort[port]);
  }

  /** The port that holds another's LID and P_Keys: itself, or on a switch, the first. */
  public int endPort(int port) {
    return onSwitch(port) ? nodes.firstPort(nodeOf(port)) : port;
  }

  /** The port at the cable's other end, or {@link #NONE}. */
  public int peer(int port) {
    return peers[port];
  }

  public boolean isCabled(int port) {
    return peers[port] != NONE;
  }

  /** The rate of a cabled port's link. */
  public LinkRate rate(int port) {
    return new LinkRate(lanes[port], SPEEDS[speeds[port]]);
  }

  /** A port's GUID, or 0 if it is not known. */
  public long portGuid(int port) {
    return portGuids[port];
  }

  /** The GUID that ibsim gives a port, whatever a file says: its node's, plus a host's number. */
  public long derivedGuid(int port) {
    return nodes.guid(nodeOf(port)) + (onSwitch(port) ? 0 : number(port));
  }

  /** A port's base LID, or 0. */
  public int lid(int port) {
    return lids[port];
  }

  public int lmc(int port) {
    return lmcs[port];
  }

  /** One more than the highest LID in use: the length of a forwarding table. */
  public int lidLimit() {
    return portOfLid.length;
  }

  /** The port that answers to a LID (for a switch, its first), or {@link #NONE}. */
  public int portOfLid(int lid) {
    return lid > 0 && lid < portOfLid.length ? portOfLid[lid] : NONE;
  }

  /** The ports that answer to a LID: those of hosts, and the first of each switch. */
  public IntStream addressedPorts() {
    return IntStream.range(0, portCount()).filter(port -> portOfLid(lid(port)) == port);
  }

  public IntStream cabledPorts(int node) {
    return nodes.ports(node).filter(this::isCabled);
  }

  /** The port that stands for a node: its first cabled one, or else its first. */
  public int mainPort(int node) {
    return cabledPorts(node).findFirst().orElse(nodes.firstPort(node));
  }

  /** Says whether the same routes serve both: only rates differ, if anything. */
  public boolean isWiredLike(Topology other) {
    return Arrays.equals(peers, other.peers)
        && Arrays.equals(portOfLid, other.portOfLid)
        && nodesChangedFrom(other).findAny().isEmpty();
  }

  /** The nodes added or removed since an earlier form of this fabric. */
  public IntStream nodesChangedFrom(Topology before) {
    if (nodes.equals(before.nodes)) {
      return IntStream.empty();
    }
    return IntStream.range(0, nodes.count())
        .filter(n -> n >= before.nodes.count() || nodes.exists(n) != before.nodes.exists(n));
  }

  /** The ports whose peer or rate is not as in an earlier form of this fabric. */
  public IntStream linksChangedFrom(Topology before) {
    return portsFrom(
            Arrays.mismatch(peers, before.peers),
            Arrays.mismatch(lanes, before.lanes),
            Arrays.mismatch(speeds, before.speeds))
        .filter(
            p ->
                p >= before.portCount()
                    ? isCabled(p)
                    : peers[p] != before.peers[p]
                        || lanes[p] != before.lanes[p]
                        || speeds[p] != before.speeds[p]);
  }

  /** The hosts' ports and switches' first ports whose GUID or LID is not as it was. */
  public IntStream addressesChangedFrom(Topology before) {
    return portsFrom(
            Arrays.mismatch(portGuids, before.portGuids),
            Arrays.mismatch(lids, before.lids),
            Arrays.mismatch(lmcs, before.lmcs))
        .filter(
            p ->
                p >= before.portCount()
                    ? portGuids[p] != 0 || lids[p] != 0
                    : portGuids[p] != before.portGuids[p]
                        || lids[p] != before.lids[p]
                        || lmcs[p] != before.lmcs[p])
        .filter(p -> !onSwitch(p) || number(p) == 1);
  }

  /** The ports from the first mismatch on. Most epochs have none, and so look at no port. */
  private IntStream portsFrom(int... mismatches) {
    int first = Arrays.stream(mismatches).filter(at -> at >= 0).min().orElse(portCount());
    return IntStream.range(first, portCount());
  }
}
