package dev.weft.fabric.background;

import dev.weft.api.v1.Route;
import dev.weft.api.v1.Traffic.Pattern;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.Walk;
import dev.weft.fabric.topology.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;

/** Max-min fairness by the textbook: every flow listed, on the walk that a trace would show. */
final class PlainShares {
  final List<Flow> flows = new ArrayList<>();
  final Map<Object, Double> capacities = new HashMap<>();

  /** Its links are port ids, and for a demand, a workload's index and a host. */
  static final class Flow {
    final int workload;
    final List<Object> links = new ArrayList<>();
    final List<Object> ownLinks = new ArrayList<>();
    double rate;
    double offer;

    Flow(int workload) {
      this.workload = workload;
    }
  }

  PlainShares(
      Topology fabric,
      ForwardingTables tables,
      Set<Integer> hung,
      IntFunction<List<Integer>> pkeys,
      List<Workload> workloads) {
    for (int w = 0; w < workloads.size(); w++) {
      Workload workload = workloads.get(w);
      for (List<Integer> pair : pairs(workload, workload.senders(fabric.nodes()))) {
        int to = fabric.mainPort(pair.getLast());
        int from = fabric.mainPort(pair.getFirst());
        Walk walk = Walk.follow(fabric, tables, from, fabric.lid(to));
        if (walk.result() == Route.Result.DELIVERED
            && pair.stream().noneMatch(hung::contains)
            && mayTalk(pkeys.apply(from), pkeys.apply(to))) {
          var flow = new Flow(w);
          for (int i = 0; i < walk.ports().size(); i += 2) {
            flow.links.add(walk.ports().get(i));
            capacities.put(
                walk.ports().get(i), fabric.rate(walk.ports().get(i)).dataKbps() * 1000 / 32.0);
          }
          flow.ownLinks.add(walk.ports().getFirst());
          if (workload.demandWords() > 0) {
            Object demand = List.of(w, pair.getFirst());
            flow.links.add(demand);
            flow.ownLinks.add(demand);
            capacities.put(demand, (double) workload.demandWords());
          }
          flows.add(flow);
        }
      }
    }
    fill(flow -> flow.links).forEach((flow, rate) -> flow.rate = rate);
    fill(flow -> flow.ownLinks).forEach((flow, rate) -> flow.offer = rate);
  }

  List<Flow> on(Object link) {
    return flows.stream().filter(flow -> flow.links.contains(link)).toList();
  }

  double sum(Object link, ToDoubleFunction<Flow> value) {
    return on(link).stream().mapToDouble(value).sum();
  }

  private Map<Flow, Double> fill(Function<Flow, List<Object>> linksOf) {
    Map<Flow, Double> rates = new HashMap<>();
    Map<Object, Double> spare = new HashMap<>(capacities);
    while (rates.size() < flows.size()) {
      Map<Object, List<Flow>> rising = new HashMap<>();
      for (Flow flow : flows) {
        for (Object link : rates.containsKey(flow) ? List.of() : linksOf.apply(flow)) {
          rising.computeIfAbsent(link, _ -> new ArrayList<>()).add(flow);
        }
      }
      double least = Double.MAX_VALUE;
      List<Flow> held = List.of();
      for (var link : rising.entrySet()) {
        double share = spare.getOrDefault(link.getKey(), 0.0) / link.getValue().size();
        if (share < least) {
          least = share;
          held = link.getValue();
        }
      }
      for (Flow flow : held) {
        rates.put(flow, least);
        for (Object link : linksOf.apply(flow)) {
          spare.merge(link, -least, Double::sum);
        }
      }
    }
    return rates;
  }

  private static boolean mayTalk(List<Integer> ours, List<Integer> theirs) {
    return ours.stream()
        .anyMatch(a -> theirs.stream().anyMatch(b -> ((a ^ b) & 0x7FFF) == 0 && (a | b) > 0x8000));
  }

  private static List<List<Integer>> pairs(Workload workload, int[] hosts) {
    List<List<Integer>> pairs = new ArrayList<>();
    for (int i = 0; i < hosts.length; i++) {
      if (workload.pattern() == Pattern.INCAST) {
        pairs.add(List.of(hosts[i], workload.target()));
        continue;
      }
      int receivers = workload.pattern() == Pattern.ALL_TO_ALL ? hosts.length - 1 : 1;
      for (int ahead = 1; ahead <= receivers && ahead < hosts.length; ahead++) {
        pairs.add(List.of(hosts[i], hosts[(i + ahead) % hosts.length]));
      }
    }
    return pairs;
  }
}
