package dev.weft.fabric.routing;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.topology.Topology;
import org.jspecify.annotations.Nullable;

/** A pure function: the same topology and previous tables give the same tables. */
public interface RoutingEngine {
  /**
   * Routes over the links that are up.
   *
   * @param previous the tables in force. One that does not change is the same array in the answer
   */
  ForwardingTables route(Topology active, @Nullable ForwardingTables previous);

  /** InfiniBand is lossless, so its routes must be free of credit loops. Ethernet's need not be. */
  static RoutingEngine of(LinkLayer linkLayer) {
    return (active, previous) ->
        (linkLayer == LinkLayer.ETHERNET ? ShortestPaths.route(active) : UpDown.route(active))
            .sharing(previous);
  }
}
