package dev.weft.fabric.topology;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Equal switches that each have hosts on their first ports, and links to others on the rest. */
final class DirectNetwork {
  private final TopologyBuilder builder;
  private final int hostsPerSwitch;
  private final LinkRate rate;

  DirectNetwork(
      long switches, int hostsPerSwitch, int links, LinkRate rate, IntFunction<String> name) {
    TopologyBuilder.checkLimit(switches * (1 + hostsPerSwitch), Topology.MAX_LID, "unicast LIDs");
    this.hostsPerSwitch = hostsPerSwitch;
    this.rate = rate;
    // The first host comes first, as in a fat tree.
    List<NodeInfo> nodes = new ArrayList<>(List.of(GeneratedNodes.host(0)));
    for (int index = 0; index < switches; index++) {
      nodes.add(GeneratedNodes.switchNode(index, name.apply(index), hostsPerSwitch + links));
    }
    int hosts = (int) switches * hostsPerSwitch;
    for (int host = 1; host < hosts; host++) {
      nodes.add(GeneratedNodes.host(host));
    }
    builder = new TopologyBuilder(nodes);
    for (int host = 0; host < hosts; host++) {
      builder.cable(
          builder.nodes().firstPort(host == 0 ? 0 : (int) switches + host),
          port(host / hostsPerSwitch, host % hostsPerSwitch),
          rate);
    }
  }

  /** Joins two switches. Switches and each one's links count from 0. */
  void cable(int from, int fromLink, int to, int toLink) {
    builder.cable(port(from, hostsPerSwitch + fromLink), port(to, hostsPerSwitch + toLink), rate);
  }

  Topology build() {
    return builder.buildGenerated();
  }

  private int port(int switchIndex, int portIndex) {
    return builder.nodes().port(1 + switchIndex, 1 + portIndex);
  }
}
