package dev.weft.fabric.agents;

import dev.weft.api.v1.Node;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Where a fabric's own subnet manager seems to run. */
final class ManagerSeat {
  private ManagerSeat() {}

  /**
   * The first live port of a host that answers, as if each host held a standby manager. A fabric
   * with no such host has it in any node, and one with no node gives {@link Topology#NONE}.
   */
  static int port(Epoch epoch) {
    Topology active = epoch.active();
    NodeTable nodes = active.nodes();
    FaultSet faults = FaultSet.of(epoch);
    IntPredicate live =
        port -> active.isCabled(port) && !faults.isUnresponsive(active.nodeOf(port));
    IntPredicate onHost =
        port ->
            nodes.type(active.nodeOf(port)) == Node.Type.CA
                && !nodes.isAggregationNode(active.nodeOf(port));
    IntPredicate present = port -> nodes.exists(active.nodeOf(port));
    for (IntPredicate fits : List.of(onHost.and(live), live, present)) {
      OptionalInt found = IntStream.range(0, active.portCount()).filter(fits).findFirst();
      if (found.isPresent()) {
        return found.getAsInt();
      }
    }
    return Topology.NONE;
  }
}
