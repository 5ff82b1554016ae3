package dev.weft.fabric.routing;

import dev.weft.api.v1.UnreachableHost.Cause;
import dev.weft.fabric.topology.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** What any tables do with the routes between hosts. A link is named by the port that sends. */
public final class Analysis {
  private static final int MAX_CREDIT_LOOPS = 10;

  private final SwitchGraph graph;
  private final int hostCount;
  private final int largestIsland;
  private final int[] load;
  private final List<Unreachable> unreachable = new ArrayList<>();
  private final List<List<Integer>> creditLoops;
  private long unreachablePairs;

  /** A CA's port, and the number of hosts that cannot reach it. */
  public record Unreachable(int port, Cause cause, int sources) {}

  /** Follows every route over the links that are up. */
  public Analysis(Topology cabled, Topology active, ForwardingTables tables) {
    graph = new SwitchGraph(active);
    int[] hosts = graph.hosts();
    hostCount = hosts.length;
    largestIsland =
        IntStream.range(0, graph.size)
            .reduce((a, b) -> graph.islandHosts[b] > graph.islandHosts[a] ? b : a)
            .orElse(SwitchGraph.NONE);
    load = new int[graph.linkCount];
    var tree = new RouteTree(new TableDraft(graph, tables));
    var dependencies = new Dependencies(graph);
    for (int host : hosts) {
      noteArrivals(host, tree.trace(host));
      tree.addTo(load, 1);
      dependencies.add(tree);
    }
    noteUnlinked(cabled);
    unreachable.sort(Comparator.comparingInt(Unreachable::sources).reversed());
    creditLoops =
        dependencies.cycles(MAX_CREDIT_LOOPS).stream()
            .map(cycle -> cycle.stream().map(link -> graph.linkPort[link]).toList())
            .toList();
  }

  public int hostCount() {
    return hostCount;
  }

  public long unreachablePairs() {
    return unreachablePairs;
  }

  /** Those that some host of the largest island cannot reach, the least reachable first. */
  public List<Unreachable> unreachableHosts() {
    return unreachable;
  }

  /** Says whether a port is linked from one switch to another, or to itself. */
  public boolean isLink(int port) {
    Topology active = graph.topology;
    return active.onSwitch(port) && active.isCabled(port) && active.onSwitch(active.peer(port));
  }

  public IntStream links() {
    return IntStream.range(0, graph.topology.portCount()).filter(this::isLink);
  }

  /** The delivered routes that leave by a link's port. */
  public int routesOn(int port) {
    int link = graph.linkOfPort(port);
    return link == SwitchGraph.NONE ? 0 : load[link];
  }

  /** No tables that reach every connected pair have a less busy busiest link. */
  public int lowerBound() {
    return graph.leastPossibleLoad();
  }

  /** Cycles of links that wait for each other on one virtual lane. No two share a link. */
  public List<List<Integer>> creditLoops() {
    return creditLoops;
  }

  private void noteArrivals(int host, int arrivals) {
    int missing = hostCount - 1 - arrivals;
    unreachablePairs += missing;
    if (graph.island[graph.lastSwitch(host)] != largestIsland) {
      unreachable.add(new Unreachable(host, Cause.ISOLATED, missing));
    } else if (arrivals < graph.islandHosts[largestIsland] - 1) {
      unreachable.add(new Unreachable(host, Cause.NO_ROUTE, missing));
    }
  }

  /** Adds the CAs' ports that reach no switch, but for the spare ports of a cabled CA. */
  private void noteUnlinked(Topology cabled) {
    for (int port = 0; port < cabled.portCount(); port++) {
      if (!graph.isHost(port) || graph.lastSwitch(port) != SwitchGraph.NONE) {
        continue;
      }
      if (graph.topology.isCabled(port)) {
        if (hostCount > 0) {
          unreachable.add(new Unreachable(port, Cause.ISOLATED, hostCount));
        }
      } else if (cabled.isCabled(port) || cabled.mainPort(cabled.nodeOf(port)) == port) {
        unreachable.add(new Unreachable(port, Cause.NO_LINK, hostCount));
      }
    }
  }
}
