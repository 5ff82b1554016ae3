package dev.weft.fabric.background;

import static dev.weft.fabric.topology.Topology.NONE;

import dev.weft.api.v1.Traffic.Pattern;
import dev.weft.kit.error.ApiException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Estimates what finding rates will cost. That grows with the length of the routes, which on a ring
 * can be thousands of hops, so the number of flows does not bound it.
 */
final class Effort {
  private static final long MAX_HOPS = 500_000_000;

  /** The hops of listed flows are held in memory, so fewer fit. */
  private static final int LISTED_WEIGHT = 25;

  private static final int SAMPLES = 256;

  private Effort() {}

  /** Refuses workloads that together would take minutes, or exhaust the heap. */
  static void check(Routes routes, List<Workload> workloads) {
    long hops = workloads.stream().mapToLong(workload -> hops(routes, workload)).sum();
    if (hops > MAX_HOPS) {
      throw ApiException.resourceExhausted(
          "ROUTES_TOO_LONG",
          String.format(
              Locale.ROOT,
              "With this traffic, the fabric's flows count as about %,d hops, and the limit is %,d."
                  + " Choose fewer hosts or nearer ones, or delete other traffic.",
              hops,
              MAX_HOPS));
    }
  }

  private static long hops(Routes routes, Workload workload) {
    int[] hosts = workload.senders(routes.active.nodes());
    if (hosts.length == 0) {
      return 0;
    }
    boolean bundled = workload.pattern() == Pattern.ALL_TO_ALL;
    var random = new SplittableRandom(0);
    long sampled = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
      int i = random.nextInt(hosts.length);
      int to = bundled ? hosts[random.nextInt(hosts.length)] : workload.receiver(hosts, i);
      sampled += Math.max(0, routes.followHosts(hosts[i], to));
    }
    return sampled * hosts.length * (bundled ? leaves(routes, hosts) : LISTED_WEIGHT) / SAMPLES;
  }

  private static long leaves(Routes routes, int[] hosts) {
    int[] ports = Arrays.stream(hosts).map(routes::portOf).filter(port -> port != NONE).toArray();
    List<BitSet> audiences = routes.audiences(ports);
    return IntStream.range(0, ports.length)
        .mapToObj(i -> List.of(routes.switchBeyond(ports[i]), audiences.get(i)))
        .distinct()
        .count();
  }
}
