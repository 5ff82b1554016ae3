package dev.weft.fabric.registry;

import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.Walk;
import dev.weft.fabric.topology.Topology;

/** One state of a fabric: a topology and the tables installed on it. */
public record Epoch(long number, Topology topology, ForwardingTables tables) {
  /** Follows a packet from a port to a LID. Traces and workers' paths are both this walk. */
  public Walk walk(int source, int lid) {
    return lid == 0 ? Walk.NOWHERE : Walk.follow(topology, tables, source, lid);
  }
}
