package dev.weft.fabric.routing;

import java.util.stream.IntStream;

/** The routes that any tables, good or bad, deliver to one host. Refilled for each host. */
final class RouteTree {
  /** The switches on those routes, but for the last: each after its next hop. */
  final int[] order;

  /** By switch in the tree, the link that it sends on. The last switch has none. */
  final int[] exit;

  /** By switch in the tree, the hosts whose routes cross it, its own among them. */
  final int[] routes;

  int count;
  private final SwitchGraph graph;
  private final byte[][] rows;
  private final int[] senders;
  private final int[] path;
  private final int[] mark; // The visit's number, plus one if the switch delivers.
  private int visit;

  RouteTree(TableDraft tables) {
    graph = tables.graph;
    rows = tables.rows;
    senders = IntStream.range(0, graph.size).filter(s -> graph.hostCount[s] > 0).toArray();
    order = new int[graph.size];
    exit = new int[graph.size];
    routes = new int[graph.size];
    path = new int[graph.size];
    mark = new int[graph.size];
  }

  /** The routes on each link. */
  static int[] loads(TableDraft tables) {
    int[] load = new int[tables.graph.linkCount];
    var tree = new RouteTree(tables);
    for (int host : tables.graph.hosts()) {
      tree.trace(host);
      tree.addTo(load, 1);
    }
    return load;
  }

  /** Follows every host's route to a host's first LID, and returns how many arrive. */
  int trace(int host) {
    int last = graph.lastSwitch(host);
    int lid = graph.topology.lid(host);
    count = 0;
    visit += 2;
    if (rows[last][lid] != graph.lastEntry(host)) {
      return 0;
    }
    mark[last] = visit + 1;
    exit[last] = SwitchGraph.NONE;
    routes[last] = graph.hostCount[last] - 1;
    for (int sender : senders) {
      follow(sender, lid);
    }
    for (int i = count - 1; i >= 0; i--) {
      routes[graph.linkTarget[exit[order[i]]]] += routes[order[i]];
    }
    return routes[last];
  }

  /** Says whether a switch is in the tree. */
  boolean contains(int s) {
    return mark[s] == visit + 1;
  }

  /** Adds the tree's routes to each link's load, or with a sign of -1, takes them off. */
  void addTo(int[] load, int sign) {
    for (int i = 0; i < count; i++) {
      load[exit[order[i]]] += sign * routes[order[i]];
    }
  }

  private void follow(int sender, int lid) {
    int length = 0;
    int at = sender;
    while (mark[at] < visit) {
      mark[at] = visit;
      path[length++] = at;
      exit[at] = graph.link(at, rows[at][lid]);
      if (exit[at] == SwitchGraph.NONE) {
        return;
      }
      at = graph.linkTarget[exit[at]];
    }
    while (length > 0 && contains(at)) {
      at = path[--length];
      mark[at] = visit + 1;
      routes[at] = graph.hostCount[at];
      order[count++] = at;
    }
  }
}
