package dev.weft.fabric.routing;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.topology.Topology;

/** A pure function: the same topology gives the same tables. */
public interface RoutingEngine {
  ForwardingTables route(Topology topology);

  /** InfiniBand is lossless, so its routes must be free of credit loops. Ethernet's need not be. */
  static RoutingEngine of(LinkLayer linkLayer) {
    return linkLayer == LinkLayer.ETHERNET ? ShortestPaths::route : UpDown::route;
  }
}
