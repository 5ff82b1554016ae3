package dev.weft.fabric.routing;

import java.util.Arrays;

/**
 * The links that each switch may use toward one target switch. Refilled for each target.
 *
 * <p>Under the up/down rule, no route takes an uplink after a downlink, whichever of these links
 * the switches choose. So links cannot wait on each other in a cycle.
 */
final class NextHops {
  private static final int UNREACHED = Integer.MAX_VALUE / 2;

  /** The switches that reach the target: it first, and each after all of its next hops. */
  final int[] order;

  /** A switch's choices are {@code links[graph.firstLink[s]]} and those that follow. */
  final int[] links;

  final int[] choiceCount;
  int count;
  private final SwitchGraph graph;
  private final boolean upDown;
  private final int[] distance;
  private final int[] atDistance;

  /** A table cannot tell how a packet came, so a switch that is entered from above goes down. */
  private final boolean[] enteredFromAbove;

  NextHops(SwitchGraph graph, boolean upDown) {
    this.graph = graph;
    this.upDown = upDown;
    order = new int[graph.size];
    links = new int[graph.linkCount];
    choiceCount = new int[graph.size];
    distance = new int[graph.size];
    atDistance = new int[graph.size + 1];
    enteredFromAbove = new boolean[graph.size];
  }

  /** Starts again for another target. */
  void search(int target) {
    measureDistances(target);
    Arrays.fill(enteredFromAbove, false);
    Arrays.fill(atDistance, 0);
    int island = graph.island[target];
    for (int s = island; s < graph.size; s++) {
      if (graph.island[s] == island) {
        choose(s);
        atDistance[distance[s] + 1]++;
      }
    }
    for (int hops = 1; hops <= graph.size; hops++) {
      atDistance[hops] += atDistance[hops - 1];
    }
    count = atDistance[graph.size];
    for (int s = island; s < graph.size; s++) {
      if (graph.island[s] == island) {
        order[atDistance[distance[s]]++] = s;
      }
    }
  }

  /** Says whether a table's entry is one of its switch's choices. */
  boolean allows(int s, byte entry) {
    int link = graph.link(s, entry);
    if (link == SwitchGraph.NONE) {
      return false;
    }
    int next = graph.linkTarget[link];
    return distance[next] == distance[s] - 1
        && (!upDown || (next < s ? !enteredFromAbove[s] : enteredFromAbove[next]));
  }

  /** Says whether every switch's entry for a LID is one of its choices. */
  boolean allowsAll(byte[][] rows, int lid) {
    for (int i = 1; i < count; i++) {
      if (!allows(order[i], rows[order[i]][lid])) {
        return false;
      }
    }
    return true;
  }

  /** Finds the hops to the target: under the up/down rule, by downlinks alone. */
  private void measureDistances(int target) {
    Arrays.fill(distance, UNREACHED);
    distance[target] = 0;
    order[0] = target;
    for (int head = 0, found = 1; head < found; head++) {
      int s = order[head];
      int end = upDown ? graph.firstDownlink[s] : graph.firstLink[s + 1];
      for (int link = graph.firstLink[s]; link < end; link++) {
        int next = graph.linkTarget[link];
        if (distance[next] == UNREACHED) {
          distance[next] = distance[s] + 1;
          order[found++] = next;
        }
      }
    }
  }

  /** Lists a switch's choices. Those of the switches above it must be known. */
  private void choose(int s) {
    int[] targets = graph.linkTarget;
    int first = graph.firstLink[s];
    int end = first;
    int nearest = distance[s] - 1;
    int firstDownlink = graph.firstDownlink[s];
    for (int link = enteredFromAbove[s] ? firstDownlink : first; link < firstDownlink; link++) {
      int hops = distance[targets[link]];
      if (hops < nearest) {
        nearest = hops;
        end = first;
      }
      if (hops == nearest) {
        links[end++] = link;
      }
    }
    if (nearest == distance[s] - 1) {
      for (int link = firstDownlink, last = graph.firstLink[s + 1]; link < last; link++) {
        if (distance[targets[link]] == nearest) {
          links[end++] = link;
          enteredFromAbove[targets[link]] = upDown;
        }
      }
    }
    distance[s] = nearest + 1;
    choiceCount[s] = end - first;
  }
}
