package dev.weft.fabric.faults;

import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import java.util.List;
import java.util.stream.LongStream;

/**
 * What happened to one port's link in an interval.
 *
 * @param fallsCounted the falls that the port saw, because its node had power
 */
record PortHistory(int port, long falls, long fallsCounted, long retrainings) {
  /**
   * Steps through the starts and ends of faults, from after a time up to the set's own. Between
   * two, only a flap moves the link, and its falls are summed.
   *
   * @param unplugged the cable is removed at the interval's end
   */
  static PortHistory replay(FaultSet set, long from, Topology cabled, int port, boolean unplugged) {
    List<Injection> faults = set.around(cabled, port);
    long to = set.time();
    long[] times =
        LongStream.concat(
                faults.stream().flatMapToLong(fault -> LongStream.of(fault.start(), fault.end())),
                LongStream.of(to))
            .filter(time -> from < time && time <= to)
            .sorted()
            .distinct()
            .toArray();
    long falls = 0;
    long unseen = 0;
    long retrainings = 0;
    long last = from;
    for (long time : times) {
      falls += flapsBetween(faults, last, time - 1);
      LinkRate before = FaultSet.rateAt(faults, cabled.rate(port), time - 1);
      LinkRate after =
          unplugged && time == to ? null : FaultSet.rateAt(faults, cabled.rate(port), time);
      if (before != null && after == null) {
        falls++;
        unseen += set.isPoweredOff(cabled.nodeOf(port), time) ? 1 : 0;
      } else if (before != null && !before.equals(after)) {
        retrainings++;
      }
      last = time;
    }
    return new PortHistory(port, falls, falls - unseen, retrainings);
  }

  /** A cable has one flap at a time. */
  private static long flapsBetween(List<Injection> faults, long after, long through) {
    if (faults.stream().anyMatch(fault -> fault.cutsLinksAt(after))) {
      return 0;
    }
    return faults.stream()
        .filter(fault -> fault.flapsAt(after))
        .mapToLong(
            fault -> {
              Flapping flapping = Flapping.of(fault.settings());
              return flapping.fallsBy(through - fault.start())
                  - flapping.fallsBy(after - fault.start());
            })
        .sum();
  }
}
