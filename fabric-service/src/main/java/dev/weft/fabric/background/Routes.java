package dev.weft.fabric.background;

import static dev.weft.fabric.topology.Topology.NONE;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.wire.ib.Pkey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** The installed routes, flattened so that millions of them can be followed with no allocation. */
final class Routes {
  final Topology active;

  /** The ports by which the last route followed left switches. */
  final int[] hops;

  private final ForwardingTables tables;
  private final IntPredicate answers;
  private final IntFunction<List<Integer>> pkeys;
  private final int[] firstPorts;
  private final int[] switchBeyond;

  /**
   * Takes a fabric as it is now.
   *
   * @param answers says whether a node sends and receives
   * @param pkeys gives a port's P_Key table
   */
  Routes(
      Topology active,
      ForwardingTables tables,
      IntPredicate answers,
      IntFunction<List<Integer>> pkeys) {
    this.active = active;
    this.tables = tables;
    this.answers = answers;
    this.pkeys = pkeys;
    NodeTable nodes = active.nodes();
    hops = new int[nodes.count()];
    firstPorts = new int[nodes.count() + 1];
    Arrays.setAll(firstPorts, nodes::firstPort);
    switchBeyond = new int[active.portCount()];
    Arrays.setAll(
        switchBeyond,
        port ->
            active.isCabled(port) && active.onSwitch(active.peer(port))
                ? active.nodeOf(active.peer(port))
                : NONE);
  }

  /** The same fabric, in which every flow is stalled. */
  Routes withNoHosts() {
    return new Routes(active, tables, _ -> false, pkeys);
  }

  /** The port by which a host sends and receives, or NONE if it cannot. */
  int portOf(int host) {
    int port = active.mainPort(host);
    return active.isCabled(port) && answers.test(host) ? port : NONE;
  }

  /** The switch at the other end of a port's link, or NONE. */
  int switchBeyond(int port) {
    return switchBeyond[port];
  }

  /** The port by which a switch forwards a LID, or NONE. */
  int exit(int node, int lid) {
    int number = tables.portFor(node, lid);
    int port = firstPorts[node] + number - 1;
    return number > 0 && port < firstPorts[node + 1] ? port : NONE;
  }

  /**
   * Fills {@link #hops} from leaving a port to reaching a host's. Returns their number, or NONE.
   */
  int follow(int source, int destination) {
    int lid = active.lid(destination);
    int count = 0;
    int out = source;
    int seen = NONE;
    for (int node; (node = switchBeyond[out]) != NONE; ) {
      out = exit(node, lid);
      if (out == NONE || out == seen || count == hops.length) {
        return NONE;
      }
      hops[count++] = out;
      if ((count & (count - 1)) == 0) {
        seen = out; // Brent's way to find a loop.
      }
    }
    return active.peer(out) == destination ? count : NONE;
  }

  /** As {@link #follow}, from one node to another that it may talk to. */
  int followHosts(int sender, int receiver) {
    int source = portOf(sender);
    int destination = portOf(receiver);
    if (source == NONE || destination == NONE) {
      return NONE;
    }
    boolean allowed = partners(pkeys.apply(source)).anyMatch(pkeys.apply(destination)::contains);
    return allowed ? follow(source, destination) : NONE;
  }

  /** For each of some ports, the indexes of those it may talk to. Equal sets are one object. */
  List<BitSet> audiences(int[] ports) {
    List<List<Integer>> held = Arrays.stream(ports).mapToObj(pkeys).toList();
    Map<Integer, BitSet> holders = new HashMap<>();
    for (int i = 0; i < ports.length; i++) {
      for (int pkey : held.get(i)) {
        holders.computeIfAbsent(pkey, _ -> new BitSet()).set(i);
      }
    }
    Interner<BitSet> distinct = Interners.newStrongInterner();
    List<BitSet> audiences = new ArrayList<>();
    for (List<Integer> table : held) {
      var audience = new BitSet();
      partners(table).filter(holders::containsKey).map(holders::get).forEach(audience::or);
      audiences.add(distinct.intern(audience));
    }
    return audiences;
  }

  private static Stream<Integer> partners(List<Integer> table) {
    return table.stream().flatMap(pkey -> Pkey.partners(pkey).stream());
  }
}
