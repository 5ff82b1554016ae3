package dev.weft.fabric.routing;

import java.util.Arrays;

/** The links that each switch may use toward one target switch. Refilled for each target. */
final class NextHops {
  static final int UNREACHED = Integer.MAX_VALUE / 2;

  /** Hops to the target, by switch. */
  final int[] distance;

  /** The switches that reach the target: it first, and each after all of its next hops. */
  final int[] order;

  /** The links of {@code order[i]} are {@code links[firstLink[i]]} up to the next switch's. */
  final int[] firstLink;

  final int[] links;
  int count;
  private final SwitchGraph graph;

  NextHops(SwitchGraph graph) {
    this.graph = graph;
    distance = new int[graph.size];
    order = new int[graph.size];
    firstLink = new int[graph.size + 1];
    links = new int[graph.linkTarget.length];
  }

  /**
   * Starts again, with the switches that a breadth-first search from the target finds.
   *
   * @param downOnly finds only those that reach the target by downlinks alone
   */
  void search(int target, boolean downOnly) {
    Arrays.fill(distance, UNREACHED);
    distance[target] = 0;
    order[0] = target;
    int found = 1;
    for (count = 0; count < found; ) {
      int s = order[count];
      int end = downOnly ? graph.firstDownlink[s] : graph.firstLink[s + 1];
      for (int link = graph.firstLink[s]; link < end; link++) {
        int next = graph.linkTarget[link];
        if (distance[next] == UNREACHED) {
          distance[next] = distance[s] + 1;
          order[found++] = next;
        }
      }
      add(s, downOnly ? graph.firstDownlink[s] : graph.firstLink[s], graph.firstLink[s + 1]);
    }
  }

  /** Adds a switch, with those of a range of its links that lead nearest to the target. */
  void add(int s, int fromLink, int toLink) {
    int first = firstLink[count];
    int end = first;
    int nearest = distance[s] - 1;
    for (int link = fromLink; link < toLink; link++) {
      int hops = distance[graph.linkTarget[link]];
      if (hops < nearest) {
        nearest = hops;
        end = first;
      }
      if (hops == nearest) {
        links[end++] = link;
      }
    }
    distance[s] = nearest + 1;
    order[count++] = s;
    firstLink[count] = end;
  }
}
