package dev.weft.fabric.background;

import static dev.weft.fabric.topology.Topology.NONE;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Flows that are few enough to list: one for each sender. */
final class PairedFlows implements Flows {
  private final Links links;
  private final List<Sender> senders = new ArrayList<>();
  private final List<int[]> paths = new ArrayList<>();
  private final BitSet fixed = new BitSet();
  private final int[] firstOnLink;
  private final int[] flowsByLink;
  private FlowSummary summary;

  PairedFlows(Routes routes, Links links, Workload workload, int[] hosts) {
    this.links = links;
    summary = FlowSummary.allStalled(workload.flowCount(hosts.length));
    for (int i = 0; i < summary.count(); i++) {
      int length = routes.followHosts(hosts[i], workload.receiver(hosts, i));
      if (length != NONE) {
        int source = routes.portOf(hosts[i]);
        var sender = new Sender(source, links.addDemand(workload.demandWords()));
        int[] path = Arrays.copyOf(routes.hops, length + (sender.demandLink == NONE ? 1 : 2));
        path[path.length - 1] = sender.demandLink;
        path[length] = source;
        sender.flows = 1;
        senders.add(sender);
        paths.add(path);
      }
    }
    firstOnLink = new int[links.rising.length + 1];
    for (int[] path : paths) {
      for (int link : path) {
        links.rising[link]++;
        firstOnLink[link]++;
      }
    }
    Arrays.parallelPrefix(firstOnLink, Integer::sum);
    flowsByLink = new int[firstOnLink[links.rising.length]];
    for (int flow = 0; flow < paths.size(); flow++) {
      for (int link : paths.get(flow)) {
        flowsByLink[--firstOnLink[link]] = flow;
      }
    }
  }

  @Override
  public List<Sender> senders() {
    return senders;
  }

  @Override
  public void addOffers(double[] byPort) {
    for (int flow = 0; flow < paths.size(); flow++) {
      Sender sender = senders.get(flow);
      int[] path = paths.get(flow);
      for (int hop = 0; path[hop] != sender.port; hop++) {
        byPort[path[hop]] += sender.offer;
      }
    }
  }

  @Override
  public void fix(int link, long rate) {
    for (int i = firstOnLink[link]; i < firstOnLink[link + 1]; i++) {
      int flow = flowsByLink[i];
      if (!fixed.get(flow)) {
        fixed.set(flow);
        for (int crossed : paths.get(flow)) {
          links.fix(crossed, 1, rate);
        }
        summary = summary.with(1, rate);
      }
    }
  }

  @Override
  public FlowSummary summary() {
    return summary;
  }
}
