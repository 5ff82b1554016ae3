package dev.weft.fabric.routing;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * Moves routes off overloaded links, one table entry at a time, judging each by its whole path.
 * Loads are updated after every move, so even the routes to one host can be split between links.
 */
final class Balancer {
  /** A round works on the links within this share of the busiest. */
  private static final double BUSY_SHARE = 0.85;

  /** A round must gain this much for another to follow. */
  private static final double LEAST_GAIN = 0.99;

  /** Bounds the time on a fabric that cannot be balanced. It counts switches and links visited. */
  private static final long MAX_STEPS = 60_000_000;

  private final TableDraft draft;
  private final SwitchGraph graph;
  private final int[] load;
  private final NextHops hops;
  private final RouteTree tree;
  private long steps;

  /** Takes the routes on each link, and keeps them up to date. */
  Balancer(TableDraft draft, int[] load, boolean upDown) {
    this.draft = draft;
    this.load = load;
    graph = draft.graph;
    hops = new NextHops(graph, upDown);
    tree = new RouteTree(draft);
  }

  static int busiest(int[] load) {
    return Arrays.stream(load).max().orElse(0);
  }

  /** Works until no link carries more than the goal, or it gains no more. */
  void balance(int goal) {
    int[] limit = new int[load.length];
    int before = Integer.MAX_VALUE;
    for (int busiest = busiest(load);
        busiest > goal && busiest < before * LEAST_GAIN;
        busiest = busiest(load)) {
      Arrays.fill(limit, Math.max(goal, (int) (busiest * BUSY_SHARE)));
      relieve(limit);
      before = busiest;
    }
  }

  /** Offers a better path, once, to each route over a link that is above its limit. */
  void relieve(int[] limit) {
    BitSet lids = new BitSet();
    int[] busy = IntStream.range(0, load.length).filter(l -> load[l] > limit[l]).toArray();
    for (int link : busy) {
      ForwardingTables.addLidsSentBy(
          draft.rows[graph.source(link)], graph.linkPortNumber[link], lids);
    }
    int target = SwitchGraph.NONE;
    for (int host : graph.hosts()) {
      int lid = graph.topology.lid(host);
      if (!lids.get(lid) || steps > MAX_STEPS || !crossesAny(busy, lid, limit)) {
        continue;
      }
      if (target != graph.lastSwitch(host)) {
        target = graph.lastSwitch(host);
        hops.search(target);
        steps += graph.linkCount / 4;
      }
      steps += graph.size;
      // A choice is safe only among other choices, and an inherited entry may not be one.
      if (hops.allowsAll(draft.rows, lid)) {
        tree.trace(host);
        for (int i = tree.count - 1; i >= 0; i--) {
          move(tree.order[i], target, lid, limit);
        }
      }
    }
  }

  private boolean crossesAny(int[] busy, int lid, int[] limit) {
    for (int link : busy) {
      steps++;
      if (load[link] > limit[link] && exit(graph.source(link), lid) == link) {
        return true;
      }
    }
    return false;
  }

  /** Gives the routes that cross a switch its cheapest path, if theirs is overloaded. */
  private void move(int s, int target, int lid, int[] limit) {
    int routes = tree.routes[s];
    if (hops.choiceCount[s] == 1 || routes == 0 || !isOverloaded(s, target, lid, limit)) {
      return;
    }
    int best = exit(s, lid);
    carry(best, target, lid, -routes);
    double least = cost(best, target, lid, routes, Double.MAX_VALUE);
    for (int i = 0; i < hops.choiceCount[s]; i++) {
      int link = hops.links[graph.firstLink[s] + i];
      double cost = cost(link, target, lid, routes, least);
      if (cost < least) {
        least = cost;
        best = link;
      }
    }
    carry(best, target, lid, routes);
    draft.set(s, lid, graph.linkPortNumber[best]);
  }

  private boolean isOverloaded(int s, int target, int lid, int[] limit) {
    while (s != target) {
      int link = exit(s, lid);
      if (load[link] > limit[link]) {
        return true;
      }
      s = graph.linkTarget[link];
    }
    return false;
  }

  /** The cost of more routes on the path that starts with a link, as far as it is below a bound. */
  private double cost(int link, int target, int lid, int routes, double bound) {
    double cost = 0;
    while (true) {
      steps++;
      cost += strain(load[link] + routes) - strain(load[link]);
      if (cost >= bound || graph.linkTarget[link] == target) {
        return cost;
      }
      link = exit(graph.linkTarget[link], lid);
    }
  }

  /** Grows so steeply that the busiest link of a path outweighs the rest. */
  private static double strain(int load) {
    double square = (double) load * load;
    double fourth = square * square;
    return fourth * fourth;
  }

  private void carry(int link, int target, int lid, int routes) {
    while (true) {
      load[link] += routes;
      int next = graph.linkTarget[link];
      if (next == target) {
        return;
      }
      tree.routes[next] += routes;
      link = exit(next, lid);
    }
  }

  private int exit(int s, int lid) {
    return graph.link(s, draft.rows[s][lid]);
  }
}
