package dev.weft.fabric.background;

import dev.weft.fabric.counters.PortCounter;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;

/**
 * What flows compete for. The first links are the sending sides of the ports, under their ids. Each
 * host's demand in a workload is one more link, which only its own flows cross.
 */
final class Links {
  /** Words a second that no flow has taken yet. */
  final long[] spare;

  /** The flows on each link whose rate is not fixed yet. */
  final int[] rising;

  private int count;

  Links(Topology active, int mostDemands) {
    count = active.portCount();
    spare = new long[count + mostDemands];
    rising = new int[spare.length];
    for (int port = 0; port < count; port++) {
      if (active.isCabled(port)) {
        spare[port] =
            active.rate(port).dataKbps() * LinkRate.BYTES_PER_KILOBIT / PortCounter.OCTETS_PER_WORD;
      }
    }
  }

  /** Adds a demand's link. A demand of 0 has none, and gives NONE. */
  int addDemand(long words) {
    if (words == 0) {
      return Topology.NONE;
    }
    spare[count] = words;
    return count++;
  }

  /** Fixes the rates of some flows on a link, if there is one. */
  void fix(int link, int flows, long totalRate) {
    if (link != Topology.NONE) {
      rising[link] -= flows;
      spare[link] -= totalRate;
    }
  }

  /** The rate at which a link's rising flows would fill it. */
  long share(int link) {
    return spare[link] / rising[link];
  }
}
