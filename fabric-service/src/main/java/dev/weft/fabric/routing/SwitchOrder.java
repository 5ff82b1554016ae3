package dev.weft.fabric.routing;

import com.google.common.primitives.ImmutableIntArray;
import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/**
 * Orders of the switches for up/down routing. In each, every switch but the first of its island has
 * an uplink, so every connected pair has a route.
 */
final class SwitchOrder {
  private static final int SAMPLE_WORDS = 8;

  private SwitchOrder() {}

  /** By distance from a leaf. That allows every shortest path between a regular tree's hosts. */
  static SwitchGraph breadthFirst(SwitchGraph graph) {
    return grow(graph, leavesFirst(graph), new int[graph.size]);
  }

  /**
   * From a leaf, by nearness to the hosts. That finds the tiers of a tree that is irregular, or has
   * hosts on its upper switches, where distance from one leaf would put leaves above spines.
   */
  static SwitchGraph centralFirst(SwitchGraph graph) {
    return grow(graph, leavesFirst(graph), hopsToHosts(graph));
  }

  /** As near to an earlier order of nodes as the links allow. New switches come last. */
  static SwitchGraph following(SwitchGraph graph, ImmutableIntArray nodesInOrder) {
    int[] rank = new int[graph.size];
    Arrays.fill(rank, nodesInOrder.length());
    for (int i = 0; i < nodesInOrder.length(); i++) {
      int s = graph.switchOfNode[nodesInOrder.get(i)];
      if (s != SwitchGraph.NONE) {
        rank[s] = i;
      }
    }
    return grow(graph, sorted(graph, Comparator.comparingInt(s -> rank[s])), rank);
  }

  /** From each island's first root, keeps taking the neighbour with the lowest key. */
  private static SwitchGraph grow(SwitchGraph graph, int[] roots, int[] key) {
    int[] order = new int[graph.size];
    int[] found = new int[graph.size];
    boolean[] seen = new boolean[graph.size];
    var frontier = new PriorityQueue<Long>(); // The key, then the position in found.
    int foundCount = 0;
    int count = 0;
    for (int root : roots) {
      if (!seen[root]) {
        seen[root] = true;
        found[foundCount] = root;
        frontier.add((long) foundCount++);
      }
      while (!frontier.isEmpty()) {
        int s = found[frontier.remove().intValue()];
        order[count++] = graph.node[s];
        for (int link = graph.firstLink[s]; link < graph.firstLink[s + 1]; link++) {
          int next = graph.linkTarget[link];
          if (!seen[next]) {
            seen[next] = true;
            found[foundCount] = next;
            frontier.add((long) key[next] << 32 | foundCount++);
          }
        }
      }
    }
    return new SwitchGraph(graph.topology, order);
  }

  /** Prefers a fully cabled leaf. Seen from a spine, the other spines could carry nothing. */
  private static int[] leavesFirst(SwitchGraph graph) {
    int[] leafness = new int[graph.size];
    int[] lastSeenFrom = new int[graph.size];
    Arrays.fill(lastSeenFrom, SwitchGraph.NONE);
    for (int s = 0; s < graph.size; s++) {
      for (int link = graph.firstLink[s]; link < graph.firstLink[s + 1]; link++) {
        if (lastSeenFrom[graph.linkTarget[link]] != s && leafness[s] < graph.hostCount[s]) {
          lastSeenFrom[graph.linkTarget[link]] = s;
          leafness[s]++;
        }
      }
    }
    return sorted(
        graph,
        Comparator.<Integer>comparingInt(s -> leafness[s])
            .thenComparingInt(s -> graph.firstLink[s + 1] - graph.firstLink[s])
            .thenComparingInt(s -> s)
            .reversed());
  }

  private static int[] sorted(SwitchGraph graph, Comparator<Integer> order) {
    return IntStream.range(0, graph.size).boxed().sorted(order).mapToInt(s -> s).toArray();
  }

  /** Each switch's total distance to an even sample of the hosts, searched for 64 at a time. */
  private static int[] hopsToHosts(SwitchGraph graph) {
    int[] switchOfHost =
        IntStream.range(0, graph.size)
            .flatMap(s -> IntStream.range(0, graph.hostCount[s]).map(_ -> s))
            .toArray();
    int samples = Math.min(switchOfHost.length, SAMPLE_WORDS * Long.SIZE);
    int[] total = new int[graph.size];
    for (int first = 0; first < samples; first += Long.SIZE) {
      long[] reached = new long[graph.size];
      for (int i = first; i < Math.min(samples, first + Long.SIZE); i++) {
        reached[switchOfHost[i * switchOfHost.length / samples]] |= 1L << (i - first);
      }
      int hops = 1;
      while (widen(graph, reached, hops, total)) {
        hops++;
      }
    }
    return total;
  }

  private static boolean widen(SwitchGraph graph, long[] reached, int hops, int[] total) {
    long[] before = reached.clone();
    for (int s = 0; s < graph.size; s++) {
      for (int link = graph.firstLink[s]; link < graph.firstLink[s + 1]; link++) {
        reached[s] |= before[graph.linkTarget[link]];
      }
      total[s] += hops * Long.bitCount(reached[s] ^ before[s]);
    }
    return !Arrays.equals(before, reached);
  }
}
