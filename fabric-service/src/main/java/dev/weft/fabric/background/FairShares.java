package dev.weft.fabric.background;

import static dev.weft.fabric.topology.Topology.NONE;

import dev.weft.api.v1.Traffic.Pattern;
import dev.weft.fabric.counters.PortRates;
import dev.weft.fabric.topology.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.ToDoubleFunction;

/**
 * Max-min fair rates for all of a fabric's flows. All rates rise together; when a link is full, the
 * flows on it stay where they are. Rates are whole words a second, so sums over ports are exact.
 *
 * @param summaries one for each workload, in their order
 */
record FairShares(PortRates ports, List<FlowSummary> summaries) {
  /** The most flows in a fabric: enough for all-to-all among 14,142 hosts. */
  static final long MAX_FLOWS = 200_000_000;

  private static final int TICKS_PER_SECOND = 1_000_000;

  // A key in the queue is a share, then whether the link is a switch's, then the link.
  private static final int LINK_BITS = 23;

  static FairShares of(Routes routes, List<Workload> workloads) {
    Topology active = routes.active;
    List<int[]> senders = workloads.stream().map(w -> w.senders(active.nodes())).toList();
    var links = new Links(active, senders.stream().mapToInt(hosts -> hosts.length).sum());
    List<Flows> all = new ArrayList<>();
    long room = MAX_FLOWS;
    for (int i = 0; i < workloads.size(); i++) {
      long count = workloads.get(i).flowCount(senders.get(i).length);
      boolean fits = count <= room; // Hosts may have been added since it was admitted.
      room -= fits ? count : 0;
      all.add(flows(fits ? routes : routes.withNoHosts(), links, workloads.get(i), senders.get(i)));
    }
    long[] capacities = links.spare.clone();
    int[] flowCounts = links.rising.clone();
    double[] offered = offered(all, links, active.portCount());
    fill(all, links, active);

    int ports = active.portCount();
    var rates = new PortRates(new long[ports], new long[ports], new long[ports]);
    for (int port = 0; port < ports; port++) {
      if (flowCounts[port] > 0) {
        rates.xmitWords()[port] = capacities[port] - links.spare[port];
        rates.rcvWords()[active.peer(port)] = rates.xmitWords()[port];
        boolean full = links.spare[port] < flowCounts[port];
        if (full && offered[port] > capacities[port]) {
          rates.waitTicks()[port] =
              Math.round(TICKS_PER_SECOND * (1 - capacities[port] / offered[port]));
        }
      }
    }
    return new FairShares(rates, all.stream().map(Flows::summary).toList());
  }

  private static Flows flows(Routes routes, Links links, Workload workload, int[] hosts) {
    return workload.pattern() == Pattern.ALL_TO_ALL
        ? new AllToAll(routes, links, workload, hosts)
        : new PairedFlows(routes, links, workload, hosts);
  }

  /** What each switch port would have to send if no switch port held anything back. */
  private static double[] offered(List<Flows> all, Links links, int ports) {
    ToDoubleFunction<Sender> demand =
        s -> s.demandLink == NONE ? Double.MAX_VALUE : (double) links.spare[s.demandLink] / s.flows;
    double[] taken = new double[ports];
    int[] left = links.rising.clone();
    List<Sender> modestFirst =
        all.stream()
            .flatMap(flows -> flows.senders().stream())
            .filter(sender -> sender.flows > 0)
            .sorted(Comparator.comparingDouble(demand))
            .toList();
    for (Sender sender : modestFirst) {
      int port = sender.port;
      sender.offer =
          Math.min(demand.applyAsDouble(sender), (links.spare[port] - taken[port]) / left[port]);
      taken[port] += sender.offer * sender.flows;
      left[port] -= sender.flows;
    }
    double[] offered = new double[ports];
    all.forEach(flows -> flows.addOffers(offered));
    return offered;
  }

  /** A link's share only grows as flows are fixed, so a stale key is merely met too early. */
  private static void fill(List<Flows> all, Links links, Topology active) {
    var queue = new PriorityQueue<Long>();
    for (int link = 0; link < links.rising.length; link++) {
      if (links.rising[link] > 0) {
        queue.add(key(links, link, active));
      }
    }
    while (!queue.isEmpty()) {
      long key = queue.remove();
      int link = (int) (key & ((1 << LINK_BITS) - 1));
      all.forEach(flows -> flows.settle(link));
      if (links.rising[link] == 0) {
        continue;
      }
      if (key(links, link, active) > key) {
        queue.add(key(links, link, active));
      } else {
        long rate = links.share(link);
        all.forEach(flows -> flows.fix(link, rate));
      }
    }
  }

  /** Among equal shares hosts come first, so that a leaf's hosts are settled together. */
  private static long key(Links links, int link, Topology active) {
    boolean onSwitch = link < active.portCount() && active.onSwitch(link);
    return (links.share(link) * 2 + (onSwitch ? 1 : 0)) << LINK_BITS | link;
  }
}
