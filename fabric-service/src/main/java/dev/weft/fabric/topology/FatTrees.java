package dev.weft.fabric.topology;

import dev.weft.api.v1.FatTree;
import dev.weft.kit.error.ApiException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Generates non-blocking fat trees. Leaves give half their ports to hosts. A tree that is not full
 * has fewer top switches, joined by parallel cables, so every lower switch keeps all its uplinks.
 */
public final class FatTrees {
  private final int radix;
  private final int half;
  private final List<NodeInfo> nodes = new ArrayList<>();
  private final List<Cable> cables = new ArrayList<>();

  /** From a numbered port of the lower node to the upper node's next free port. */
  private record Cable(int lower, int number, int upper) {}

  private FatTrees(int radix) {
    this.radix = radix;
    this.half = radix / 2;
  }

  /** Generates a tree, or refuses a shape that cannot be built. */
  public static Topology generate(FatTree shape) {
    int radix = shape.getRadix();
    int hosts = shape.getHosts();
    if (radix < 4 || radix > Topology.MAX_NODE_PORTS || radix % 2 != 0) {
      throw refusal("fatTree.radix is " + radix + ". Use an even number from 4 to 254.");
    }
    int levels = shape.getLevels() != 0 ? shape.getLevels() : hosts <= radix * radix / 2 ? 2 : 3;
    if (levels != 2 && levels != 3) {
      throw refusal("fatTree.levels is " + levels + ". Use 2 or 3, or leave it out.");
    }
    int capacity = 2 * Math.powExact(radix / 2, levels);
    if (hosts < 1 || hosts > capacity) {
      throw refusal(
          "fatTree.hosts is %s, but %s levels of radix %s hold 1 to %s hosts."
              .formatted(hosts, levels, radix, capacity));
    }
    TopologyBuilder.checkLimit(hosts, Topology.MAX_LID, "unicast LIDs");
    return new FatTrees(radix).build(hosts, levels);
  }

  private Topology build(int hosts, int levels) {
    // The first host comes first, because a simulator attaches its clients to the first node.
    nodes.add(GeneratedNodes.host(0));
    int[] leaves = tier("leaf", Math.ceilDiv(hosts, half));
    if (levels == 2) {
      uplink(leaves, tier("spine", topCount(leaves.length)));
    } else {
      addPodsAndCores(leaves);
    }
    cables.add(new Cable(0, 1, leaves[0]));
    for (int host = 1; host < hosts; host++) {
      cables.add(new Cable(nodes.size(), 1, leaves[host / half]));
      nodes.add(GeneratedNodes.host(host));
    }
    TopologyBuilder.checkLimit(nodes.size(), Topology.MAX_LID, "unicast LIDs");

    var builder = new TopologyBuilder(nodes);
    int[] downlinks = new int[nodes.size()];
    for (Cable cable : cables) {
      builder.cable(
          builder.nodes().port(cable.lower, cable.number),
          builder.nodes().port(cable.upper, ++downlinks[cable.upper]),
          LinkRate.GENERATED);
    }
    return builder.buildGenerated();
  }

  private void addPodsAndCores(int[] leaves) {
    int pods = Math.ceilDiv(leaves.length, half);
    int[] spines = tier("spine", pods * half);
    for (int first = 0; first < spines.length; first += half) {
      uplink(
          Arrays.copyOfRange(leaves, first, Math.min(first + half, leaves.length)),
          Arrays.copyOfRange(spines, first, first + half));
    }
    for (int plane = 0; plane < half; plane++) {
      uplink(
          IntStream.iterate(spines[plane], spine -> spine + half).limit(pods).toArray(),
          tier("core" + GeneratedNodes.padded(plane, 2) + "-", topCount(pods)));
    }
  }

  private int[] tier(String name, int count) {
    int first = nodes.size();
    for (int i = 0; i < count; i++) {
      nodes.add(GeneratedNodes.switchNode(nodes.size() - 1, name, i, radix));
    }
    return IntStream.range(first, first + count).toArray();
  }

  /** The fewest top switches that share the uplinks of the switches below evenly. */
  private int topCount(int below) {
    return IntStream.rangeClosed(1, half)
        .filter(count -> half % count == 0 && below * half <= count * radix)
        .findFirst()
        .orElseThrow();
  }

  private void uplink(int[] lower, int[] upper) {
    for (int node : lower) {
      for (int i = 0; i < half; i++) {
        cables.add(new Cable(node, half + 1 + i, upper[i * upper.length / half]));
      }
    }
  }

  private static ApiException refusal(String message) {
    return ApiException.invalidArgument("INVALID_FAT_TREE", message);
  }
}
