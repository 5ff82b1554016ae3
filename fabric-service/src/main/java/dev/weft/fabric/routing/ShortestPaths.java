package dev.weft.fabric.routing;

import dev.weft.fabric.topology.Topology;

/** Routes over the fewest hops, spread across paths of equal length. */
final class ShortestPaths {
  private ShortestPaths() {}

  static ForwardingTables route(Topology topology) {
    var graph = new SwitchGraph(topology);
    var hops = new NextHops(graph);
    var tables = new TableFiller(topology, graph);
    for (int target = 0; target < graph.size; target++) {
      hops.search(target, false);
      tables.fill(hops);
    }
    return tables.finish();
  }
}
