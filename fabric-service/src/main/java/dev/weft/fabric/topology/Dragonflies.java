package dev.weft.fabric.topology;

import dev.weft.api.v1.Dragonfly;

/**
 * Generates dragonflies. A switch's ports are its hosts, then its group, then other groups. Every
 * pair of groups has as many cables as any other, and global ports that are left over stay free.
 */
public final class Dragonflies {
  private Dragonflies() {}

  /** Generates a dragonfly, or refuses a shape that cannot be built. */
  public static Topology generate(Dragonfly shape) {
    var shapes = new Shapes("dragonfly", "INVALID_DRAGONFLY");
    int max = Topology.MAX_NODE_PORTS;
    int size = shapes.count("switchesPerGroup", shape.getSwitchesPerGroup(), 4, 1, max);
    int balanced = Math.ceilDiv(size, 2);
    int hosts = shapes.count("hostsPerSwitch", shape.getHostsPerSwitch(), balanced, 1, max);
    int global =
        shapes.count("globalLinksPerSwitch", shape.getGlobalLinksPerSwitch(), balanced, 1, max);
    int local = size - 1;
    shapes.checkRadix(hosts + local + global);
    int groups = shapes.count("groups", shape.getGroups(), size * global + 1, 2, size * global + 1);
    var network =
        new DirectNetwork(
            (long) groups * size,
            hosts,
            local + global,
            LinkRate.GENERATED.with(shape.getWidth(), shape.getSpeed()),
            index ->
                "group"
                    + GeneratedNodes.padded(index / size, 3)
                    + "-switch"
                    + GeneratedNodes.padded(index % size, 2));
    int cablesPerPair = size * global / (groups - 1);
    for (int group = 0; group < groups; group++) {
      int first = group * size;
      for (int low = 0; low < size; low++) {
        for (int high = low + 1; high < size; high++) {
          network.cable(first + low, high - 1, first + high, low);
        }
      }
      for (int other = group + 1; other < groups; other++) {
        for (int cable = 0; cable < cablesPerPair; cable++) {
          // A group's global ports go round its switches, so a pair's cables use different ones.
          int here = (other - group - 1) * cablesPerPair + cable;
          int there = (groups + group - other - 1) * cablesPerPair + cable;
          network.cable(
              first + here % size,
              local + here / size,
              other * size + there % size,
              local + there / size);
        }
      }
    }
    return network.build();
  }
}
