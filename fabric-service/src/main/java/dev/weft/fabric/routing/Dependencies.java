package dev.weft.fabric.routing;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * The channel dependency graph: a link waits for each link that some route takes right after it.
 */
final class Dependencies {
  private static final int NONE = SwitchGraph.NONE;

  private final SwitchGraph graph;
  private final int[] firstTurn; // A link has a bit for each link of the switch that it enters.
  private final BitSet turns = new BitSet();

  Dependencies(SwitchGraph graph) {
    this.graph = graph;
    firstTurn = new int[graph.linkCount + 1];
    for (int link = 0; link < graph.linkCount; link++) {
      firstTurn[link + 1] = firstTurn[link] + endOfNext(link) - firstNext(link);
    }
  }

  void add(RouteTree tree) {
    for (int i = 0; i < tree.count; i++) {
      int link = tree.exit[tree.order[i]];
      int next = tree.exit[graph.linkTarget[link]];
      if (next != NONE) {
        turns.set(turn(link, next));
      }
    }
  }

  /** Finds cycles that share no link, each as its links in order. It spends the graph. */
  List<List<Integer>> cycles(int most) {
    List<List<Integer>> cycles = new ArrayList<>();
    for (int link; cycles.size() < most && (link = linkOnCycle()) != NONE; ) {
      cycles.add(shortestCycle(link));
      cycles.getLast().forEach(spent -> turns.clear(firstTurn[spent], firstTurn[spent + 1]));
    }
    return cycles;
  }

  /** Searches depth first, without recursion, for a link that leads back to itself. */
  private int linkOnCycle() {
    int[] tried = new int[graph.linkCount];
    int[] path = new int[graph.linkCount];
    boolean[] onPath = new boolean[graph.linkCount];
    for (int start = 0; start < graph.linkCount; start++) {
      path[0] = start;
      for (int depth = 0; depth >= 0; ) {
        int link = path[depth];
        int next = firstNext(link) + tried[link];
        onPath[link] = next < endOfNext(link);
        if (!onPath[link]) {
          depth--;
          continue;
        }
        tried[link]++;
        if (turns.get(turn(link, next))) {
          if (onPath[next]) {
            return next;
          }
          path[++depth] = next;
        }
      }
    }
    return NONE;
  }

  private List<Integer> shortestCycle(int start) {
    int[] cameFrom = new int[graph.linkCount];
    Arrays.fill(cameFrom, NONE);
    var queue = new ArrayDeque<>(List.of(start));
    while (cameFrom[start] == NONE) {
      int link = queue.remove();
      for (int next = firstNext(link); next < endOfNext(link); next++) {
        if (cameFrom[next] == NONE && turns.get(turn(link, next))) {
          cameFrom[next] = link;
          queue.add(next);
        }
      }
    }
    List<Integer> backwards = new ArrayList<>();
    for (int link = cameFrom[start]; link != start; link = cameFrom[link]) {
      backwards.add(link);
    }
    backwards.add(start);
    return backwards.reversed();
  }

  private int turn(int link, int next) {
    return firstTurn[link] + next - firstNext(link);
  }

  private int firstNext(int link) {
    return graph.firstLink[graph.linkTarget[link]];
  }

  private int endOfNext(int link) {
    return graph.firstLink[graph.linkTarget[link] + 1];
  }
}
