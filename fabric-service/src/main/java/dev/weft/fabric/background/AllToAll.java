package dev.weft.fabric.background;

import static dev.weft.fabric.topology.Topology.NONE;

import dev.weft.fabric.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A flow from each host to each other, with none of them listed.
 *
 * <p>Switches forward by destination, so the flows from one leaf's hosts to one host share all
 * their switch ports. Such a bundle is one bit. A flow is rising as long as both its bundle and its
 * sender are: a full switch port fixes bundles, and a full host port or demand fixes a sender. Each
 * side hears of the other's changes in sums, and only when it is about to be looked at.
 */
final class AllToAll implements Flows {
  private final Routes routes;
  private final Links links;
  private final Inflow inflow;
  private final List<Host> hosts = new ArrayList<>();
  private final List<Leaf> leaves = new ArrayList<>();
  private final List<Leaf> unsettled = new ArrayList<>();
  private final @Nullable Host[] hostOfLink;
  private final @Nullable Leaf[] leafOfNode;
  private final int[] ports; // By host, as is the next.
  private final int[] lids;
  private final int[][] inlets; // By switch: the ports of other switches that send to it.
  private FlowSummary summary;

  /** The hosts on one switch that may talk to the same hosts, or a host that has no switch. */
  private static final class Leaf {
    final int port; // Any of its hosts'.
    final BitSet audience; // The hosts that their partitions let them talk to.
    final @Nullable Leaf next; // On the same switch.
    final BitSet bundles = new BitSet(); // Those that are rising, by destination.
    int risingHosts;
    double offer;

    // All the bundles fixed so far, and the sum of their rates.
    int fixedBundles;
    long fixedRates;

    // Hosts that are fixed, but whose flows the switch ports still take to be rising.
    final List<Host> leaving = new ArrayList<>();
    long leavingRates;

    Leaf(int port, BitSet audience, @Nullable Leaf next) {
      this.port = port;
      this.audience = audience;
      this.next = next;
    }
  }

  private static final class Host {
    final int index;
    final Sender sender;
    final Leaf leaf;
    boolean rising = true;
    long rate;

    // How much of its leaf's fixed bundles its own links know of.
    int knownBundles;
    long knownRates;

    Host(int index, Sender sender, Leaf leaf) {
      this.index = index;
      this.sender = sender;
      this.leaf = leaf;
    }
  }

  AllToAll(Routes routes, Links links, Workload workload, int[] nodes) {
    this.routes = routes;
    this.links = links;
    inflow = new Inflow(routes);
    Topology active = routes.active;
    summary = FlowSummary.allStalled(workload.flowCount(nodes.length));
    ports = Arrays.stream(nodes).map(routes::portOf).filter(port -> port != NONE).toArray();
    lids = Arrays.stream(ports).map(active::lid).toArray();
    hostOfLink = new Host[links.rising.length];
    leafOfNode = new Leaf[active.nodes().count()];
    inlets = new int[leafOfNode.length][];
    Arrays.setAll(
        inlets,
        node -> active.cabledPorts(node).map(active::peer).filter(active::onSwitch).toArray());
    List<BitSet> audiences = routes.audiences(ports);
    for (int i = 0; i < ports.length; i++) {
      join(new Sender(ports[i], links.addDemand(workload.demandWords())), audiences.get(i));
    }
    leaves.forEach(leaf -> leaf.bundles.or(leaf.audience));
    sumBundles(
        leaves,
        (leaf, receiver) -> {
          if (!inflow.add(leaf.port, risingFlows(leaf, receiver), 0)) {
            leaf.bundles.clear(receiver.index);
          }
        },
        (port, flows, _) -> links.rising[port] += flows);
    hosts.forEach(host -> host.sender.start(links, risingFlows(host)));
  }

  @Override
  public List<Sender> senders() {
    return hosts.stream().map(host -> host.sender).toList();
  }

  @Override
  public void addOffers(double[] byPort) {
    hosts.forEach(host -> host.leaf.offer += host.sender.offer);
    sumBundles(
        leaves,
        (leaf, receiver) -> {
          double own = receiver.leaf.equals(leaf) ? receiver.sender.offer : 0;
          inflow.add(leaf.port, 0, leaf.offer - own);
        },
        (port, _, offer) -> byPort[port] += offer);
  }

  @Override
  public void settle(int link) {
    Host host = hostOfLink[link];
    if (host != null && host.rising) {
      Leaf leaf = host.leaf;
      host.sender.fix(
          links, leaf.fixedBundles - host.knownBundles, leaf.fixedRates - host.knownRates);
      host.knownBundles = leaf.fixedBundles;
      host.knownRates = leaf.fixedRates;
    } else if (isSwitchPort(link) && !unsettled.isEmpty()) {
      settleLeavers();
    }
  }

  @Override
  public void fix(int link, long rate) {
    Host host = hostOfLink[link];
    if (host != null && host.rising) {
      fixHost(host, rate);
    } else if (isSwitchPort(link)) {
      fixSwitchPort(link, rate);
    }
  }

  @Override
  public FlowSummary summary() {
    return summary;
  }

  private void join(Sender sender, BitSet audience) {
    int node = routes.switchBeyond(sender.port);
    Leaf first = node == NONE ? null : leafOfNode[node];
    Leaf leaf = first;
    while (leaf != null && !leaf.audience.equals(audience)) {
      leaf = leaf.next;
    }
    if (leaf == null) {
      leaf = new Leaf(sender.port, audience, first);
      leaves.add(leaf);
      if (node != NONE) {
        leafOfNode[node] = leaf;
      }
    }
    var host = new Host(hosts.size(), sender, leaf);
    hosts.add(host);
    leaf.risingHosts++;
    hostOfLink[sender.port] = host;
    if (sender.demandLink != NONE) {
      hostOfLink[sender.demandLink] = host;
    }
  }

  private void fixHost(Host host, long rate) {
    int flows = risingFlows(host);
    host.sender.fix(links, flows, flows * rate);
    summary = summary.with(flows, rate);
    host.rising = false;
    host.rate = rate;
    host.leaf.risingHosts--;
    if (host.leaf.leaving.isEmpty()) {
      unsettled.add(host.leaf);
    }
    host.leaf.leaving.add(host);
    host.leaf.leavingRates += rate;
  }

  /** Takes the flows of the newly fixed hosts from the switch ports, all in one pass. */
  private void settleLeavers() {
    sumBundles(
        unsettled,
        (leaf, _) -> inflow.add(leaf.port, leaf.leaving.size(), (double) leaf.leavingRates),
        this::fixOn);
    for (Leaf leaf : unsettled) {
      for (Host host : leaf.leaving) {
        if (leaf.bundles.get(host.index)) {
          fixBeyond(leaf.port, host.index, -1, -host.rate); // It has no flow to itself.
        }
      }
      leaf.leaving.clear();
      leaf.leavingRates = 0;
      if (leaf.risingHosts == 0) {
        leaf.bundles.clear();
      }
    }
    unsettled.clear();
  }

  /** Has each rising bundle of some leaves added to the inflow, one receiver at a time. */
  private void sumBundles(List<Leaf> from, BiConsumer<Leaf, Host> add, Inflow.Sink sink) {
    var receivers = new BitSet();
    from.forEach(leaf -> receivers.or(leaf.bundles));
    for (int to = -1; (to = receivers.nextSetBit(to + 1)) >= 0; ) {
      Host receiver = hosts.get(to);
      inflow.aimAt(ports[to]);
      for (Leaf leaf : from) {
        if (leaf.bundles.get(to)) {
          add.accept(leaf, receiver);
        }
      }
      inflow.drainTo(sink);
    }
  }

  private void fixSwitchPort(int port, long rate) {
    Host receiver = hostOfLink[routes.active.peer(port)];
    long flows = 0;
    if (receiver != null) { // Its whole tree, which is quicker to follow down than to search up.
      inflow.aimAt(ports[receiver.index]);
      for (Leaf leaf : leaves) {
        int fixed = fixBundle(leaf, receiver.index, rate);
        if (fixed > 0) {
          inflow.add(leaf.port, fixed, (double) fixed * rate);
          flows += fixed;
        }
      }
      inflow.drainTo(this::fixOn);
    } else {
      int node = routes.active.nodeOf(port);
      for (int to = 0; to < lids.length && links.rising[port] > 0; to++) {
        int fixed = routes.exit(node, lids[to]) == port ? fixUpstream(node, node, to, rate) : 0;
        if (fixed > 0) {
          links.fix(port, fixed, fixed * rate);
          fixBeyond(port, to, fixed, fixed * rate);
          flows += fixed;
        }
      }
    }
    summary = summary.with(flows, rate);
  }

  /** Fixes the bundles to a host that reach a switch, as far as there. Returns their flows. */
  private int fixUpstream(int root, int node, int to, long rate) {
    int flows = 0;
    for (Leaf leaf = leafOfNode[node]; leaf != null; leaf = leaf.next) {
      flows += fixBundle(leaf, to, rate);
    }
    for (int inlet : inlets[node]) {
      int from = routes.active.nodeOf(inlet);
      // A route that loops can only come back to the root.
      if (links.rising[inlet] > 0 && routes.exit(from, lids[to]) == inlet && from != root) {
        int fixed = fixUpstream(root, from, to, rate);
        links.fix(inlet, fixed, fixed * rate);
        flows += fixed;
      }
    }
    return flows;
  }

  /** Returns the flows that it fixed, which the caller must take from the switch ports. */
  private int fixBundle(Leaf leaf, int to, long rate) {
    if (!leaf.bundles.get(to)) {
      return 0;
    }
    leaf.bundles.clear(to);
    leaf.fixedBundles++;
    leaf.fixedRates += rate;
    Host receiver = hosts.get(to);
    if (receiver.leaf.equals(leaf)) { // It has no flow in this one.
      receiver.knownBundles++;
      receiver.knownRates += rate;
    }
    return risingFlows(leaf, receiver);
  }

  /** Takes flows to a host from the switch ports that come after a port. */
  private void fixBeyond(int port, int to, int flows, long totalRate) {
    for (int hop = routes.follow(port, ports[to]) - 1; hop >= 0; hop--) {
      links.fix(routes.hops[hop], flows, totalRate);
    }
  }

  private void fixOn(int port, int flows, double totalRate) {
    links.fix(port, flows, (long) totalRate);
  }

  private boolean isSwitchPort(int link) {
    return link < routes.active.portCount() && routes.active.onSwitch(link);
  }

  private static int risingFlows(Leaf leaf, Host receiver) {
    return leaf.risingHosts - (receiver.leaf.equals(leaf) && receiver.rising ? 1 : 0);
  }

  private static int risingFlows(Host host) {
    return host.leaf.bundles.cardinality() - (host.leaf.bundles.get(host.index) ? 1 : 0);
  }
}
