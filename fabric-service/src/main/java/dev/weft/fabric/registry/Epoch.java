package dev.weft.fabric.registry;

import dev.weft.api.v1.Port;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.routing.Walk;
import dev.weft.fabric.topology.Topology;

/**
 * One state of a fabric. Immutable.
 *
 * @param topology the fabric as cabled
 * @param active the same nodes, port ids and LIDs, with only the links that are up, at their
 *     present rates. Routing and subnet management use it.
 * @param carrying the links of {@code active} that carry data: all of them, unless an external
 *     subnet manager has yet to activate some
 * @param engine what makes the next tables, once a link or an address changes
 */
public record Epoch(
    long number,
    Topology topology,
    Topology active,
    Topology carrying,
    ForwardingTables tables,
    RoutingEngine engine,
    Facets facets) {

  /** An epoch with every link up and every facet at its default. */
  static Epoch plain(
      long number, Topology topology, ForwardingTables tables, RoutingEngine engine) {
    return of(number, topology, tables, engine, Facets.DEFAULTS);
  }

  /** An epoch whose links follow from its facets. */
  static Epoch of(
      long number,
      Topology topology,
      ForwardingTables tables,
      RoutingEngine engine,
      Facets facets) {
    Topology active = facets.get(LinkConditions.KEY).active(topology);
    Topology carrying =
        engine.isExternal() ? facets.get(PortStates.FACET).carrying(active) : active;
    return new Epoch(number, topology, active, carrying, tables, engine, facets);
  }

  /** Says whether a subnet manager outside Weft configures the fabric. */
  public boolean isExternallyManaged() {
    return engine.isExternal();
  }

  /** A port's logical state. */
  public Port.State state(int port) {
    if (!active.isCabled(port)) {
      return Port.State.DOWN;
    }
    return isExternallyManaged() ? get(PortStates.FACET).of(port) : Port.State.ACTIVE;
  }

  public <T> T get(Facets.Key<T> key) {
    return facets.get(key);
  }

  /** Follows a packet from a port to a LID. Traces and workers' paths are both this walk. */
  public Walk walk(int source, int lid) {
    return lid == 0 ? Walk.NOWHERE : Walk.follow(carrying, tables, source, lid);
  }

  /** Follows a subnet management packet, which also crosses links that are not active. */
  public Walk walkLinks(int source, int lid) {
    return lid == 0 ? Walk.NOWHERE : Walk.follow(active, tables, source, lid);
  }
}
