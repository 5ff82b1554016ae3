package dev.weft.fabric.multicast;

import dev.weft.fabric.topology.Topology;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * A group's multicast forwarding tables: a tree of shortest paths from a switch in the middle of
 * its members. All senders that can reach each other get the same one.
 */
public final class GroupTree {
  private final Topology topology;
  private final Map<Integer, Set<Integer>> portsBySwitch = new HashMap<>();

  /** Distances from one switch, and each switch's port that leads back to it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Search(int[] hops, int[] up) {}

  /** Joins a sender's switch to each member that it can reach. */
  public GroupTree(Topology topology, SortedSet<Integer> members, int senderSwitch) {
    this.topology = topology;
    int[] fromSender = search(senderSwitch).hops;
    List<Integer> edgePorts =
        members.stream()
            .filter(topology::isCabled)
            .map(topology::peer)
            .filter(port -> fromSender[topology.nodeOf(port)] >= 0)
            .toList();
    if (edgePorts.isEmpty()) {
      return;
    }
    List<Integer> edges = edgePorts.stream().map(topology::nodeOf).toList();
    int[] up = search(middleOf(edges)).up;
    edgePorts.forEach(this::add);
    edges.forEach(edge -> climb(edge, up));
    climb(senderSwitch, up);
  }

  /** The ports that a switch sends a packet out of, given the one that it came in by. */
  public List<Integer> after(int inPort) {
    return portsBySwitch.getOrDefault(topology.nodeOf(inPort), Set.of()).stream()
        .filter(port -> port != inPort)
        .toList();
  }

  /** Halfway from the first to the one farthest from it. In a fat tree that is a spine. */
  private int middleOf(List<Integer> switches) {
    Search search = search(switches.getFirst());
    int at = switches.stream().max(Comparator.comparingInt(s -> search.hops[s])).orElseThrow();
    for (int steps = search.hops[at] / 2; steps > 0; steps--) {
      at = topology.nodeOf(topology.peer(search.up[at]));
    }
    return at;
  }

  /** Stops at the root, or where an earlier climb has been. */
  private void climb(int from, int[] up) {
    int at = from;
    while (up[at] != Topology.NONE && add(up[at])) {
      int down = topology.peer(up[at]);
      add(down);
      at = topology.nodeOf(down);
    }
  }

  private boolean add(int port) {
    return portsBySwitch.computeIfAbsent(topology.nodeOf(port), _ -> new TreeSet<>()).add(port);
  }

  private Search search(int root) {
    int[] hops = new int[topology.nodes().count()];
    int[] up = new int[hops.length];
    Arrays.fill(hops, -1);
    Arrays.fill(up, Topology.NONE);
    hops[root] = 0;
    Queue<Integer> frontier = new ArrayDeque<>(List.of(root));
    while (!frontier.isEmpty()) {
      int at = frontier.remove();
      for (int port : topology.cabledPorts(at).map(topology::peer).toArray()) {
        int next = topology.nodeOf(port);
        if (topology.onSwitch(port) && hops[next] < 0) {
          hops[next] = hops[at] + 1;
          up[next] = port;
          frontier.add(next);
        }
      }
    }
    return new Search(hops, up);
  }
}
