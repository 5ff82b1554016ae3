package dev.weft.fabric.routing;

import dev.weft.api.v1.Node;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The switches and the directed links between them. Hosts are left out, so no route can pass
 * through one.
 *
 * <p>Switches are numbered in a given order. A link to a lower number is an uplink, and a switch's
 * uplinks come before its downlinks. A host is a CA's port that is linked to a switch.
 */
final class SwitchGraph {
  static final int NONE = Topology.NONE;

  final Topology topology;
  final int size;
  final int[] node;
  final int[] switchOfNode;
  final int[] hostCount;

  /** By switch, the ports whose routes end there: its own first, then CAs' and routers'. */
  final int[][] endPorts;

  /** By switch, the lowest switch that it is connected to. */
  final int[] island;

  /** The hosts of each island, at its lowest switch. */
  final int[] islandHosts;

  final int[] firstLink;
  final int[] firstDownlink;
  final int linkCount;
  final int[] linkTarget;
  final int[] linkPort;
  final byte[] linkPortNumber;
  private final int[] linkByNumber;
  private final int numbersPerSwitch;

  /** Numbers the switches as the topology lists them. */
  SwitchGraph(Topology topology) {
    this(
        topology,
        IntStream.range(0, topology.nodes().count())
            .filter(n -> topology.nodes().isSwitch(n))
            .filter(n -> topology.lid(topology.nodes().firstPort(n)) != 0)
            .toArray());
  }

  SwitchGraph(Topology topology, int[] nodesInOrder) {
    NodeTable nodes = topology.nodes();
    this.topology = topology;
    node = nodesInOrder;
    size = node.length;
    switchOfNode = new int[nodes.count()];
    Arrays.fill(switchOfNode, NONE);
    for (int s = 0; s < size; s++) {
      switchOfNode[node[s]] = s;
    }
    hostCount = new int[size];
    endPorts = new int[size][];
    firstLink = new int[size + 1];
    firstDownlink = new int[size];
    numbersPerSwitch = Arrays.stream(node).map(nodes::portCount).max().orElse(0) + 1;
    linkByNumber = new int[size * numbersPerSwitch];
    Arrays.fill(linkByNumber, NONE);
    linkTarget = new int[Arrays.stream(node).map(nodes::portCount).sum()];
    linkPort = new int[linkTarget.length];
    linkPortNumber = new byte[linkTarget.length];
    for (int s = 0; s < size; s++) {
      firstDownlink[s] = addLinks(s, firstLink[s], 0, s);
      firstLink[s + 1] = addLinks(s, firstDownlink[s], s + 1, size);
      findEndPorts(s);
    }
    linkCount = firstLink[size];
    island = new int[size];
    islandHosts = new int[size];
    findIslands();
  }

  /** The link that a table's entry names, or {@link #NONE}. */
  int link(int s, byte entry) {
    int number = Byte.toUnsignedInt(entry);
    return number < numbersPerSwitch ? linkByNumber[s * numbersPerSwitch + number] : NONE;
  }

  /** The link that leaves by a switch's port, or {@link #NONE}. */
  int linkOfPort(int port) {
    return link(switchOfNode[topology.nodeOf(port)], (byte) topology.number(port));
  }

  /** Every host, switch by switch, in an order that does not depend on the numbering. */
  int[] hosts() {
    int[] hosts = new int[Arrays.stream(hostCount).sum()];
    int count = 0;
    for (int s : switchOfNode) {
      for (int i = 1; s != NONE && i < endPorts[s].length; i++) {
        if (isHost(endPorts[s][i])) {
          hosts[count++] = endPorts[s][i];
        }
      }
    }
    return hosts;
  }

  /** The switch that a link leaves. */
  int source(int link) {
    return switchOfNode[topology.nodeOf(linkPort[link])];
  }

  /** The switch at which the routes to a port end, or {@link #NONE}. */
  int lastSwitch(int port) {
    int at = port == NONE || topology.onSwitch(port) ? port : topology.peer(port);
    return at == NONE ? NONE : switchOfNode[topology.nodeOf(at)];
  }

  /** The entry with which a port's last switch delivers to it. */
  byte lastEntry(int port) {
    return (byte) (topology.onSwitch(port) ? 0 : topology.number(topology.peer(port)));
  }

  /** Says whether the routes to an end port count as load. */
  boolean isHost(int port) {
    return topology.nodes().type(topology.nodeOf(port)) == Node.Type.CA;
  }

  /** No routing has a busiest link below this: a switch's hosts must share its links. */
  int leastPossibleLoad() {
    int least = 0;
    for (int s = 0; s < size; s++) {
      int routes = hostCount[s] * (islandHosts[island[s]] - hostCount[s]);
      if (routes > 0) {
        least = Math.max(least, Math.ceilDiv(routes, firstLink[s + 1] - firstLink[s]));
      }
    }
    return least;
  }

  /** Adds a switch's links to a range of switches, and returns the next free link. */
  private int addLinks(int s, int link, int fromSwitch, int toSwitch) {
    int first = topology.nodes().firstPort(node[s]);
    for (int number = 1; number <= topology.nodes().portCount(node[s]); number++) {
      int peer = topology.peer(first + number - 1);
      int target = peer == NONE ? NONE : switchOfNode[topology.nodeOf(peer)];
      if (target >= fromSwitch && target < toSwitch) {
        linkByNumber[s * numbersPerSwitch + number] = link;
        linkTarget[link] = target;
        linkPort[link] = first + number - 1;
        linkPortNumber[link++] = (byte) number;
      }
    }
    return link;
  }

  private void findEndPorts(int s) {
    int[] ports = new int[numbersPerSwitch];
    ports[0] = topology.nodes().firstPort(node[s]);
    int count = 1;
    for (int i = 0; i < topology.nodes().portCount(node[s]); i++) {
      int peer = topology.peer(ports[0] + i);
      if (peer != NONE && !topology.onSwitch(peer)) {
        ports[count++] = peer;
        hostCount[s] += isHost(peer) ? 1 : 0;
      }
    }
    endPorts[s] = Arrays.copyOf(ports, count);
  }

  private void findIslands() {
    Arrays.fill(island, NONE);
    int[] queue = new int[size];
    int found = 0;
    for (int head = 0, root = 0; head < size; head++) {
      if (head == found) {
        while (island[root] != NONE) {
          root++;
        }
        island[root] = root;
        queue[found++] = root;
      }
      int s = queue[head];
      islandHosts[root] += hostCount[s];
      for (int link = firstLink[s]; link < firstLink[s + 1]; link++) {
        if (island[linkTarget[link]] == NONE) {
          island[linkTarget[link]] = root;
          queue[found++] = linkTarget[link];
        }
      }
    }
  }
}
