package dev.weft.fabric.topology;

import dev.weft.api.v1.FatTree;
import dev.weft.api.v1.RailOptimized;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Generates fat trees. Only the leaves are oversubscribed. A tree that is not full has fewer top
 * switches, joined by parallel cables, so every lower switch keeps all its uplinks.
 *
 * <p>A rail-optimised tree has a leaf for each rail in each unit of hosts. A plain one has one
 * rail.
 */
public final class FatTrees {
  private static final int MAX_RAILS = 64;
  private static final double ROUNDING = 1e-9;

  private final Shapes shapes;
  private final int radix;
  private final int half;
  private final int leafUplinks;
  private final int leafHosts;
  private final int rails;
  private final List<NodeInfo> nodes = new ArrayList<>();
  private final List<Cable> cables = new ArrayList<>();

  /** From a numbered port of the lower node to the upper node's next free port. */
  private record Cable(int lower, int number, int upper) {}

  private FatTrees(Shapes shapes, int radix, double oversubscription, int rails) {
    if (radix < 4 || radix > Topology.MAX_NODE_PORTS || radix % 2 != 0) {
      throw shapes.refusal("radix", "is " + radix + ". Use an even number from 4 to 254.");
    }
    double ratio = oversubscription == 0 ? 1 : oversubscription;
    if (!(ratio >= 1 && ratio <= radix - 1)) {
      throw shapes.refusal(
          "oversubscription",
          "is %s. With radix %s, use 1 to %s.".formatted(ratio, radix, radix - 1));
    }
    this.shapes = shapes;
    this.radix = radix;
    this.rails = rails;
    half = radix / 2;
    leafUplinks = (int) (radix / (1 + ratio) + ROUNDING);
    leafHosts = (int) (leafUplinks * ratio + ROUNDING);
  }

  /** Generates a tree, or refuses a shape that cannot be built. */
  public static Topology generate(FatTree shape) {
    var shapes = new Shapes("fatTree", "INVALID_FAT_TREE");
    int radix = shape.getRadix() == 0 ? 36 : shape.getRadix();
    return new FatTrees(shapes, radix, shape.getOversubscription(), 1)
        .build(
            shape.getHosts(),
            shape.getLevels(),
            LinkRate.GENERATED.with(shape.getWidth(), shape.getSpeed()),
            GeneratedNodes::host);
  }

  /** Generates a GPU cluster, or refuses a shape that cannot be built. */
  public static Topology generate(RailOptimized shape) {
    var shapes = new Shapes("railOptimized", "INVALID_RAIL_OPTIMIZED");
    int rails = shapes.count("rails", shape.getRails(), 8, 1, MAX_RAILS);
    int radix = shape.getRadix() == 0 ? 64 : shape.getRadix();
    int digits = Math.max(2, Integer.toString(shape.getHosts()).length());
    return new FatTrees(shapes, radix, shape.getOversubscription(), rails)
        .build(
            shape.getHosts(),
            shape.getLevels(),
            new LinkRate(4, Speed.NDR).with(shape.getWidth(), shape.getSpeed()),
            index ->
                GeneratedNodes.host(
                    index,
                    "node"
                        + GeneratedNodes.padded(index / rails + 1, digits)
                        + " mlx5_"
                        + index % rails));
  }

  private Topology build(int hosts, int askedLevels, LinkRate rate, IntFunction<NodeInfo> adapter) {
    int levels = askedLevels != 0 ? askedLevels : hosts <= capacity(2) ? 2 : 3;
    check(hosts, levels);
    // The first host comes first, because a simulator attaches its clients to the first node.
    nodes.add(adapter.apply(0));
    int[] leaves = tier("leaf", Math.ceilDiv(hosts, leafHosts) * rails);
    if (levels == 2) {
      uplink(leaves, leafUplinks, tier("spine", topCount(leaves.length, leafUplinks)));
    } else {
      addPodsAndCores(leaves);
    }
    cables.add(new Cable(0, 1, leaves[0]));
    for (int index = 1; index < hosts * rails; index++) {
      int unit = index / rails / leafHosts;
      cables.add(new Cable(nodes.size(), 1, leaves[unit * rails + index % rails]));
      nodes.add(adapter.apply(index));
    }
    TopologyBuilder.checkLimit(nodes.size(), Topology.MAX_LID, "unicast LIDs");

    var builder = new TopologyBuilder(nodes);
    int[] downlinks = new int[nodes.size()];
    for (Cable cable : cables) {
      builder.cable(
          builder.nodes().port(cable.lower, cable.number),
          builder.nodes().port(cable.upper, ++downlinks[cable.upper]),
          rate);
    }
    return builder.buildGenerated();
  }

  private void check(int hosts, int levels) {
    if (levels != 2 && levels != 3) {
      throw shapes.refusal("levels", "is " + levels + ". Use 2 or 3, or leave it out.");
    }
    if (capacity(levels) == 0) {
      throw shapes.refusal(
          "rails",
          "is %s, but %s levels of radix %s have fewer leaves. Use a larger radix."
              .formatted(rails, levels, radix));
    }
    if (hosts < 1 || hosts > capacity(levels)) {
      throw shapes.refusal(
          "hosts",
          "is %s, but %s levels of radix %s hold 1 to %s hosts."
              .formatted(hosts, levels, radix, capacity(levels)));
    }
    TopologyBuilder.checkLimit((long) hosts * rails, Topology.MAX_LID, "unicast LIDs");
  }

  private int capacity(int levels) {
    int leaves = levels == 2 ? radix : radix * half;
    return leaves / rails * leafHosts;
  }

  private void addPodsAndCores(int[] leaves) {
    int pods = Math.ceilDiv(leaves.length, half);
    int[] spines = tier("spine", pods * leafUplinks);
    for (int pod = 0; pod < pods; pod++) {
      uplink(
          Arrays.copyOfRange(leaves, pod * half, Math.min((pod + 1) * half, leaves.length)),
          leafUplinks,
          Arrays.copyOfRange(spines, pod * leafUplinks, (pod + 1) * leafUplinks));
    }
    for (int plane = 0; plane < leafUplinks; plane++) {
      uplink(
          IntStream.iterate(spines[plane], spine -> spine + leafUplinks).limit(pods).toArray(),
          half,
          tier("core" + GeneratedNodes.padded(plane, 2) + "-", topCount(pods, half)));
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
  private int topCount(int below, int uplinks) {
    return IntStream.rangeClosed(1, uplinks)
        .filter(count -> uplinks % count == 0 && below * uplinks <= count * radix)
        .findFirst()
        .orElseThrow();
  }

  /** Uplinks take a switch's last ports. */
  private void uplink(int[] lower, int uplinks, int[] upper) {
    for (int node : lower) {
      for (int i = 0; i < uplinks; i++) {
        cables.add(new Cable(node, radix - uplinks + 1 + i, upper[i * upper.length / uplinks]));
      }
    }
  }
}
