package dev.weft.fabric.routing;

import dev.weft.fabric.topology.Topology;

/**
 * Up/down routing. No route takes an uplink after a downlink, so links cannot wait on each other in
 * a cycle. Each island's root is above all of its switches, so every connected pair has a route.
 */
final class UpDown {
  private UpDown() {}

  static ForwardingTables route(Topology topology) {
    var graph = new SwitchGraph(topology);
    var hops = new NextHops(graph);
    var tables = new TableFiller(topology, graph);
    for (int target = 0; target < graph.size; target++) {
      // A table cannot tell how a packet came, so a switch that can go down always does.
      hops.search(target, true);
      for (int s = graph.islandStart[target]; s < graph.islandEnd[target]; s++) {
        if (hops.distance[s] == NextHops.UNREACHED) {
          hops.add(s, graph.firstLink[s], graph.firstDownlink[s]);
        }
      }
      tables.fill(hops);
    }
    return tables.finish();
  }
}
