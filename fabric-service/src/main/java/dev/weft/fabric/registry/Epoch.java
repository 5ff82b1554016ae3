package dev.weft.fabric.registry;

import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.routing.Walk;
import dev.weft.fabric.topology.Topology;

/**
 * One state of a fabric. Immutable.
 *
 * @param topology the fabric as cabled
 * @param active the same nodes, port ids and LIDs, with only the links that are up, at their
 *     present rates. Routing, walks and port states use it.
 * @param engine what makes the next tables, once a link or an address changes
 */
public record Epoch(
    long number,
    Topology topology,
    Topology active,
    ForwardingTables tables,
    RoutingEngine engine,
    Facets facets) {

  /** An epoch with every link up and every facet at its default. */
  static Epoch plain(
      long number, Topology topology, ForwardingTables tables, RoutingEngine engine) {
    return new Epoch(number, topology, topology, tables, engine, Facets.DEFAULTS);
  }

  public <T> T get(Facets.Key<T> key) {
    return facets.get(key);
  }

  /** Follows a packet from a port to a LID. Traces and workers' paths are both this walk. */
  public Walk walk(int source, int lid) {
    return lid == 0 ? Walk.NOWHERE : Walk.follow(active, tables, source, lid);
  }
}
