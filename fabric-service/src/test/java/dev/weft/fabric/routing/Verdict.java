package dev.weft.fabric.routing;

import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import dev.weft.api.v1.Route;
import dev.weft.fabric.topology.Topology;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Judges tables by walking every pair of addresses. It shares no code with the engines. */
record Verdict(List<String> faults, boolean creditLoop, int busiestLink, int extraHops) {
  static Verdict of(Topology topology, ForwardingTables tables) {
    return of(topology, tables, false, GraphBuilder.directed().allowsSelfLoops(true).build());
  }

  /** Says whether hosts' packets on old and new routes together can form a credit loop. */
  static boolean mixHasCreditLoop(
      Topology before, ForwardingTables old, Topology after, ForwardingTables next) {
    MutableGraph<Integer> waitsFor = GraphBuilder.directed().allowsSelfLoops(true).build();
    var _ = of(before, old, true, waitsFor);
    return of(after, next, true, waitsFor).creditLoop;
  }

  private static Verdict of(
      Topology topology,
      ForwardingTables tables,
      boolean hostsOnly,
      MutableGraph<Integer> waitsFor) {
    List<String> faults = new ArrayList<>();
    int[] load = new int[topology.portCount()];
    int extraHops = 0;
    for (int source = 0; source < topology.portCount(); source++) {
      if (topology.portOfLid(topology.lid(source)) != source
          || !(topology.onSwitch(source) || topology.isCabled(source))) {
        continue;
      }
      Map<Integer, Integer> hops = hopsFrom(topology, source);
      for (int lid = 1; lid < topology.lidLimit(); lid++) {
        int target = topology.portOfLid(lid);
        if (target == Topology.NONE) {
          continue;
        }
        Walk walk = Walk.follow(topology, tables, source, lid);
        List<Integer> ports = walk.ports();
        if (walk.result()
            != (hops.containsKey(target) ? Route.Result.DELIVERED : Route.Result.NO_ROUTE)) {
          faults.add("from port " + source + " to LID " + lid + ": " + walk);
        }
        boolean betweenHosts = !topology.onSwitch(source) && !topology.onSwitch(target);
        for (int i = 2; i < ports.size() && (betweenHosts || !hostsOnly); i += 2) {
          waitsFor.putEdge(ports.get(i - 2), ports.get(i));
          if (betweenHosts && hops.containsKey(target) && topology.onSwitch(ports.get(i + 1))) {
            load[ports.get(i)]++;
          }
        }
        if (betweenHosts && hops.containsKey(target)) {
          extraHops += ports.size() / 2 - hops.get(target);
        }
      }
    }
    return new Verdict(
        faults, Graphs.hasCycle(waitsFor), Arrays.stream(load).max().orElse(0), extraHops);
  }

  /** The fewest cables to each addressed port that can be reached without crossing a host. */
  private static Map<Integer, Integer> hopsFrom(Topology topology, int source) {
    Map<Integer, Integer> hops = new HashMap<>(Map.of(source, 0));
    var queue = new ArrayDeque<>(List.of(source));
    while (!queue.isEmpty()) {
      int at = queue.remove();
      int[] exits =
          topology.onSwitch(at)
              ? topology.cabledPorts(topology.nodeOf(at)).toArray()
              : new int[] {at};
      for (int exit : exits) {
        int next = topology.portOfLid(topology.lid(topology.peer(exit)));
        if (hops.putIfAbsent(next, hops.get(at) + 1) == null && topology.onSwitch(next)) {
          queue.add(next);
        }
      }
    }
    return hops;
  }
}
