package dev.weft.fabric.topology;

import dev.weft.api.v1.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The shape of a default fabric: one spine, and leaves with one uplink each. It grows only into
 * free ports, and has one route for each pair, so growing changes nothing that was there.
 */
public final class GrowingTree {
  private static final int FIRST_HOSTS = 8;
  private static final int HOSTS_PER_LEAF = 128;

  private final Topology base;
  private final Recabling guids;
  private final List<NodeInfo> added = new ArrayList<>();
  private final List<Cable> cables = new ArrayList<>();
  private int hostsWanted;
  private int nextHost;
  private int nextSwitch;

  private record Cable(int lower, int lowerNumber, int upper, int upperNumber) {}

  private GrowingTree(Topology base) {
    this.base = base;
    guids = new Recabling(base);
    hostsWanted = Math.max(FIRST_HOSTS, base.nodes().count(Node.Type.CA));
  }

  /** Doubles the hosts of a tree, which may be empty or recabled, as far as its spine has room. */
  public static Topology grow(Topology base) {
    return new GrowingTree(base).build();
  }

  private Topology build() {
    NodeTable nodes = base.nodes();
    int[] spines = nodes.withDescription(spine(0).description());
    boolean isNew = spines.length == 0 || !nodes.isSwitch(spines[0]);
    int spine = isNew ? add(spine(freeSwitchIndex())) : spines[0];
    int spinePorts = isNew ? Topology.MAX_NODE_PORTS : nodes.portCount(spine);
    Set<Integer> filled = new HashSet<>(Set.of(spine));
    for (int number = 1; number <= spinePorts && hostsWanted > 0; number++) {
      int peer = isNew ? Topology.NONE : base.peer(nodes.port(spine, number));
      if (peer == Topology.NONE) {
        int index = freeSwitchIndex();
        int leaf = add(GeneratedNodes.switchNode(index, "leaf", index - 1, HOSTS_PER_LEAF + 1));
        cables.add(new Cable(leaf, HOSTS_PER_LEAF + 1, spine, number));
        addHosts(leaf, IntStream.rangeClosed(1, HOSTS_PER_LEAF));
      } else if (base.onSwitch(peer) && filled.add(base.nodeOf(peer))) {
        int leaf = base.nodeOf(peer);
        addHosts(leaf, nodes.ports(leaf).filter(port -> !base.isCabled(port)).map(base::number));
      }
    }
    TopologyBuilder builder = Recabling.copy(base, added);
    for (Cable cable : cables) {
      builder.cable(
          builder.nodes().port(cable.lower, cable.lowerNumber),
          builder.nodes().port(cable.upper, cable.upperNumber),
          LinkRate.GENERATED);
    }
    for (int node = nodes.count(); node < builder.nodes().count(); node++) {
      long guid = builder.nodes().guid(node) + (builder.nodes().isSwitch(node) ? 0 : 1);
      builder.address(builder.nodes().firstPort(node), guid, 0, 0);
    }
    return builder.build();
  }

  private void addHosts(int leaf, IntStream freeNumbers) {
    for (int number : freeNumbers.limit(hostsWanted).toArray()) {
      NodeInfo host;
      do {
        host = GeneratedNodes.host(nextHost++);
      } while (guids.isTaken(host.guid()) || guids.isTaken(host.guid() + 1));
      cables.add(new Cable(add(host), 1, leaf, number));
      hostsWanted--;
    }
  }

  private int freeSwitchIndex() {
    while (guids.isTaken(spine(nextSwitch).guid())) {
      nextSwitch++;
    }
    return nextSwitch++;
  }

  private int add(NodeInfo node) {
    added.add(node);
    return base.nodes().count() + added.size() - 1;
  }

  private static NodeInfo spine(int index) {
    return GeneratedNodes.switchNode(index, "spine", 0, Topology.MAX_NODE_PORTS);
  }
}
