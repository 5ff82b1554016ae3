package dev.weft.fabric.agents;

import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.faults.PortControls;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import java.util.Map;

/** An epoch, with what each MAD would otherwise have to work out. Immutable. */
final class Subnet {
  final Epoch epoch;
  final Topology cabled;
  final Topology active;
  final NodeTable nodes;

  /** The port at which the fabric's own subnet manager shows itself, if it has a node. */
  final int managerPort;

  /** The rates to which ports have been limited, by port. */
  final Map<Integer, LinkRate> limits;

  private final FaultSet faults;

  Subnet(Epoch epoch) {
    this.epoch = epoch;
    cabled = epoch.topology();
    active = epoch.active();
    nodes = cabled.nodes();
    faults = FaultSet.of(epoch);
    limits = PortControls.limits(epoch);
    managerPort = ManagerSeat.port(epoch);
  }

  boolean answers(int port) {
    int node = cabled.nodeOf(port);
    return nodes.exists(node) && !faults.isUnresponsive(node);
  }

  boolean hasManagerAt(int port) {
    return !epoch.isExternallyManaged() && cabled.endPort(port) == cabled.endPort(managerPort);
  }

  /** A port's GUID. One that the fabric's file left out is made from its node's. */
  long portGuid(int port) {
    long guid = cabled.portGuid(port);
    return guid != 0 ? guid : cabled.derivedGuid(port);
  }

  /**
   * The port that a request names by number, or {@link Topology#NONE}. On a host, 0 is the port
   * that the request came in by. On a switch it is port 0, for which any of its ports stands.
   */
  int portAt(EndPort arrival, int number) {
    return number == 0 ? arrival.port() : nodes.port(cabled.nodeOf(arrival.port()), number);
  }
}
