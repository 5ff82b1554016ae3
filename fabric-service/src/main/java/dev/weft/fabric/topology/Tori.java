package dev.weft.fabric.topology;

import dev.weft.api.v1.Torus;
import java.util.List;

/**
 * Generates tori. After its hosts, a switch has two ports for each dimension: up, then down. The
 * two switches of a dimension of size 2 share one cable, so {@code [2, 2, 2]} is a cube.
 */
public final class Tori {
  private Tori() {}

  /** Generates a torus, or refuses a shape that cannot be built. */
  public static Topology generate(Torus shape) {
    var shapes = new Shapes("torus", "INVALID_TORUS");
    List<Integer> sizes =
        shape.getDimensionsCount() == 0 ? List.of(4, 4) : shape.getDimensionsList();
    long switches = 1;
    for (int size : sizes) {
      if (size < 2) {
        throw shapes.refusal("dimensions", "has a size of " + size + ". Use sizes from 2.");
      }
      switches *= size;
      TopologyBuilder.checkLimit(switches, Topology.MAX_LID, "unicast LIDs");
    }
    int hosts =
        shapes.count("hostsPerSwitch", shape.getHostsPerSwitch(), 1, 1, Topology.MAX_NODE_PORTS);
    shapes.checkRadix(hosts + 2 * sizes.size());
    var network =
        new DirectNetwork(
            switches,
            hosts,
            2 * sizes.size(),
            LinkRate.GENERATED.with(shape.getWidth(), shape.getSpeed()),
            index -> name(index, sizes));
    int stride = 1;
    for (int dimension = 0; dimension < sizes.size(); dimension++) {
      int size = sizes.get(dimension);
      for (int index = 0; index < switches; index++) {
        int place = index / stride % size;
        if (size > 2 || place == 0) {
          int next = index + ((place + 1) % size - place) * stride;
          network.cable(index, 2 * dimension, next, 2 * dimension + 1);
        }
      }
      stride *= size;
    }
    return network.build();
  }

  private static String name(int index, List<Integer> sizes) {
    var name = new StringBuilder("switch");
    int rest = index;
    for (int size : sizes) {
      name.append('-').append(rest % size);
      rest /= size;
    }
    return name.toString();
  }
}
