package dev.weft.fabric.routing;

import dev.weft.api.v1.Route;
import dev.weft.fabric.topology.Topology;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Where the installed tables take a packet.
 *
 * @param ports the ids of the ports crossed: one left, the next entered, and so on
 */
public record Walk(Route.Result result, List<Integer> ports) {
  /** The walk to a destination that has no address. */
  public static final Walk NOWHERE = new Walk(Route.Result.NO_ROUTE, List.of());

  /** Follows a packet from a host's port, or from any port of a switch, to a LID. */
  public static Walk follow(Topology topology, ForwardingTables tables, int source, int lid) {
    List<Integer> ports = new ArrayList<>();
    Route.Result result = step(topology, tables, source, lid, ports);
    return new Walk(result, List.copyOf(ports));
  }

  private static Route.Result step(
      Topology topology, ForwardingTables tables, int source, int lid, List<Integer> ports) {
    int destination = topology.portOfLid(lid);
    Set<Integer> switchesLeft = new HashSet<>();
    for (int at = source; ; at = ports.getLast()) {
      int node = topology.nodeOf(at);
      int out = at;
      if (topology.onSwitch(at)) {
        int number = tables.portFor(node, lid);
        if (number == 0 && destination == topology.nodes().firstPort(node)) {
          return Route.Result.DELIVERED;
        }
        if (!switchesLeft.add(node)) {
          return Route.Result.LOOP;
        }
        out = topology.nodes().port(node, number);
      } else if (at == destination) {
        return Route.Result.DELIVERED;
      } else if (!ports.isEmpty()) {
        out = Topology.NONE; // A host forwards nothing.
      }
      if (out == Topology.NONE) {
        return Route.Result.NO_ROUTE;
      }
      ports.add(out);
      if (!topology.isCabled(out)) {
        return Route.Result.LINK_DOWN;
      }
      ports.add(topology.peer(out));
    }
  }
}
