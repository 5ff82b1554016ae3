package dev.weft.fabric.routing;

import dev.weft.api.v1.Node;
import dev.weft.fabric.topology.Topology;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The switches and the directed links between them. Hosts are left out, so no route can pass
 * through one.
 *
 * <p>Switches are numbered breadth first from a root, one island after another. A link to a lower
 * number is an uplink, and a switch's uplinks come before its downlinks.
 */
final class SwitchGraph {
  final int size;
  final int[] node;
  final int[] hostPorts;
  final int[] firstLink;
  final int[] firstDownlink;
  final int[] islandStart;
  final int[] islandEnd;
  final int[] linkTarget;
  final byte[] linkPortNumber;

  SwitchGraph(Topology topology) {
    int[][] trunks = new int[topology.nodes().count()][];
    Arrays.setAll(trunks, n -> trunksOf(topology, n));
    size = topology.nodes().count(Node.Type.SWITCH);
    node = new int[size];
    islandStart = new int[size];
    islandEnd = new int[size];
    int[] numberOf = number(topology, trunks);

    hostPorts = Arrays.stream(node).map(n -> hostPortCount(topology, n)).toArray();
    firstLink = new int[size + 1];
    firstDownlink = new int[size];
    linkTarget = new int[Arrays.stream(trunks).mapToInt(ports -> ports.length).sum()];
    linkPortNumber = new byte[linkTarget.length];
    int link = 0;
    for (int s = 0; s < size; s++) {
      for (boolean up : new boolean[] {true, false}) {
        firstDownlink[s] = link;
        for (int port : trunks[node[s]]) {
          int target = numberOf[neighbour(topology, port)];
          if ((target < s) == up) {
            linkTarget[link] = target;
            linkPortNumber[link++] = (byte) topology.number(port);
          }
        }
      }
      firstLink[s + 1] = link;
    }
  }

  /** Numbers the switches, and returns the number of each node. */
  private int[] number(Topology topology, int[][] trunks) {
    int[] numberOf = new int[trunks.length];
    Arrays.fill(numberOf, Topology.NONE);
    int count = 0;
    for (int root : bestRootsFirst(topology, trunks)) {
      if (numberOf[root] != Topology.NONE) {
        continue;
      }
      int start = count;
      numberOf[root] = count;
      node[count++] = root;
      for (int s = start; s < count; s++) {
        for (int port : trunks[node[s]]) {
          int next = neighbour(topology, port);
          if (numberOf[next] == Topology.NONE) {
            numberOf[next] = count;
            node[count++] = next;
          }
        }
      }
      Arrays.fill(islandStart, start, count, start);
      Arrays.fill(islandEnd, start, count, count);
    }
    return numberOf;
  }

  /**
   * Prefers a fully cabled leaf. Seen from one, every shortest path between a fat tree's hosts goes
   * up and then down; seen from a spine, the other spines could carry nothing.
   */
  private static List<Integer> bestRootsFirst(Topology topology, int[][] trunks) {
    List<Integer> switches =
        IntStream.range(0, trunks.length).filter(topology.nodes()::isSwitch).boxed().toList();
    long[] leafness = new long[trunks.length];
    for (int n : switches) {
      long neighbours =
          Arrays.stream(trunks[n]).map(p -> neighbour(topology, p)).distinct().count();
      leafness[n] = Math.min(hostPortCount(topology, n), neighbours);
    }
    return switches.stream()
        .sorted(
            Comparator.<Integer>comparingLong(n -> -leafness[n])
                .thenComparingInt(n -> -trunks[n].length))
        .toList();
  }

  /** A switch's ports that lead to other switches. */
  private static int[] trunksOf(Topology topology, int n) {
    return topology.nodes().isSwitch(n)
        ? topology
            .cabledPorts(n)
            .filter(
                port -> topology.onSwitch(topology.peer(port)) && neighbour(topology, port) != n)
            .toArray()
        : new int[0];
  }

  private static int hostPortCount(Topology topology, int n) {
    return (int) topology.cabledPorts(n).filter(p -> !topology.onSwitch(topology.peer(p))).count();
  }

  private static int neighbour(Topology topology, int port) {
    return topology.nodeOf(topology.peer(port));
  }
}
