package dev.weft.fabric.agents;

import dev.weft.fabric.topology.Topology;

/**
 * Where a MAD starts or arrives.
 *
 * @param port the id of a host's port, or of any port of a switch
 * @param number the port's number as the node tells it: 0 for a MAD that starts inside a switch
 */
record EndPort(int port, int number) {
  static EndPort startingAt(Topology topology, int port) {
    return new EndPort(port, topology.onSwitch(port) ? 0 : topology.number(port));
  }
}
