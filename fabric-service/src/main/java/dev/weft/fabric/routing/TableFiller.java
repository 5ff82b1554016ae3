package dev.weft.fabric.routing;

import dev.weft.fabric.topology.Topology;
import java.util.Arrays;

/**
 * Chooses among the links that an engine allows, so that routes between hosts spread evenly.
 *
 * <p>A switch sends each host to its least loaded link. Only routes that really cross the switch
 * are load. Otherwise a spine, which sees every n-th host, would send all that it sees to one core.
 */
final class TableFiller {
  private final Topology topology;
  private final SwitchGraph graph;
  private final byte[][] tables;
  private final long[] routesOnLink;
  private final int[] arriving; // Routes from other switches, by switch and then by host.

  TableFiller(Topology topology, SwitchGraph graph) {
    this.topology = topology;
    this.graph = graph;
    tables = ForwardingTables.blank(topology);
    for (int node : graph.node) {
      tables[node] = new byte[topology.lidLimit()];
      Arrays.fill(tables[node], (byte) ForwardingTables.NO_ROUTE);
    }
    routesOnLink = new long[graph.linkTarget.length];
    arriving = new int[graph.size * Arrays.stream(graph.hostPorts).max().orElse(0)];
  }

  /** Fills every table's entries for one target switch and its hosts. */
  void fill(NextHops hops) {
    int target = graph.node[hops.order[0]];
    int own = topology.nodes().firstPort(target);
    int[] hosts =
        topology
            .cabledPorts(target)
            .map(topology::peer)
            .filter(p -> !topology.onSwitch(p))
            .toArray();
    Arrays.fill(arriving, 0, graph.size * hosts.length, 0);
    for (int i = hops.count - 1; i > 0; i--) {
      spread(hops, i, own, hosts);
    }
    setAll(tables[target], own, 0);
    for (int host : hosts) {
      setAll(tables[target], host, topology.number(topology.peer(host)));
    }
  }

  ForwardingTables finish() {
    return new ForwardingTables(tables);
  }

  private void spread(NextHops hops, int position, int targetPort, int[] hosts) {
    int s = hops.order[position];
    int first = hops.firstLink[position];
    int end = hops.firstLink[position + 1];
    byte[] table = tables[graph.node[s]];
    setAll(table, targetPort, graph.linkPortNumber[hops.links[first]]);
    if (hosts.length == 0) {
      return;
    }
    int choice = leastLoaded(hops.links, first, end);
    for (int h = 0; h < hosts.length; h++) {
      int link = hops.links[choice];
      int lid = topology.lid(hosts[h]);
      table[lid] = graph.linkPortNumber[link];
      // A port's further LIDs exist to offer other paths.
      for (int offset = 1; offset < 1 << topology.lmc(hosts[h]); offset++) {
        int other = first + (choice - first + offset) % (end - first);
        table[lid + offset] = graph.linkPortNumber[hops.links[other]];
      }
      int routes = graph.hostPorts[s] + arriving[s * hosts.length + h];
      if (routes > 0) {
        routesOnLink[link] += routes;
        arriving[graph.linkTarget[link] * hosts.length + h] += routes;
        choice = leastLoaded(hops.links, first, end);
      }
    }
  }

  private int leastLoaded(int[] links, int first, int end) {
    int best = first;
    for (int i = first + 1; i < end; i++) {
      if (routesOnLink[links[i]] < routesOnLink[links[best]]) {
        best = i;
      }
    }
    return best;
  }

  private void setAll(byte[] table, int destination, int portNumber) {
    int lid = topology.lid(destination);
    Arrays.fill(table, lid, lid + (1 << topology.lmc(destination)), (byte) portNumber);
  }
}
