package dev.weft.fabric.faults;

import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What faults did between two epochs. That may be much, when a flap is faster than routing or the
 * service was down, and counters must miss none of it.
 */
final class Interval {
  final Epoch previous;
  final Epoch next;
  private final long from;
  private final long to;
  private final FaultSet history;

  /** What happened at one port. A fall is counted only by an end that has power. */
  record PortHistory(int port, long falls, long fallsCounted, long retrainings) {}

  /** A fault's start or end. */
  record Edge(long time, boolean isStart, Injection fault) {}

  Interval(Epoch previous, Epoch next) {
    this.previous = previous;
    this.next = next;
    FaultSet before = FaultSet.of(previous);
    FaultSet after = FaultSet.of(next);
    from = before.time();
    to = after.time();
    Stream<Injection> lifted = deleted().map(fault -> fault.liftedAt(after.time()));
    history = new FaultSet(to, Stream.concat(after.all().stream(), lifted).toList());
  }

  Stream<Injection> created() {
    return onlyIn(next, previous);
  }

  Stream<Injection> deleted() {
    return onlyIn(previous, next);
  }

  /** The starts and ends, in no order. */
  Stream<Edge> edges() {
    return edges(history.all().stream());
  }

  /** Each port whose link may have moved, in the order of their ids. */
  List<PortHistory> ports() {
    Stream<Injection> moved = history.all().stream().filter(f -> f.nextChangeAfter(from) <= to);
    return IntStream.concat(
            FaultSet.cabledPorts(previous.topology(), moved),
            next.active().linksChangedFrom(previous.active()))
        .sorted()
        .distinct()
        .mapToObj(this::replay)
        .toList();
  }

  /** Steps from edge to edge. Between two, only a flap moves the link, and its falls are summed. */
  private PortHistory replay(int port) {
    Topology cabled = previous.topology();
    if (port >= cabled.portCount() || !cabled.isCabled(port)) {
      return new PortHistory(port, 0, 0, 0);
    }
    List<Injection> faults = history.around(cabled, port);
    long[] times =
        LongStream.concat(edges(faults.stream()).mapToLong(Edge::time), LongStream.of(to))
            .sorted()
            .distinct()
            .toArray();
    int node = cabled.nodeOf(port);
    long falls = 0;
    long unseen = 0;
    long retrainings = 0;
    long last = from;
    for (long time : times) {
      falls += flapsBetween(faults, last, time - 1);
      LinkRate before = FaultSet.rateAt(faults, cabled.rate(port), time - 1);
      boolean unplugged = time == to && !next.topology().isCabled(port);
      LinkRate after = unplugged ? null : FaultSet.rateAt(faults, cabled.rate(port), time);
      if (before != null && after == null) {
        falls++;
        unseen += history.isPoweredOff(node, time) ? 1 : 0;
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

  private Stream<Edge> edges(Stream<Injection> faults) {
    return faults
        .filter(fault -> fault.start() < fault.end())
        .flatMap(f -> Stream.of(new Edge(f.start(), true, f), new Edge(f.end(), false, f)))
        .filter(edge -> from < edge.time && edge.time <= to);
  }

  private static Stream<Injection> onlyIn(Epoch one, Epoch other) {
    return FaultSet.of(one).all().stream()
        .filter(fault -> !FaultSet.of(other).byId().containsKey(fault.id()));
  }
}
