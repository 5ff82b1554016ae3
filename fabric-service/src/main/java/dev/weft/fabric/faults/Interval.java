package dev.weft.fabric.faults;

import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.topology.Topology;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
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
  private final List<Injection> created;
  private final List<Injection> deleted;
  private final FaultSet history;
  private final List<Injection> moved; // Those that started, ended or moved a link.

  /** A fault's start or end. */
  record Edge(long time, boolean isStart, Injection fault) {}

  Interval(Epoch previous, Epoch next) {
    this.previous = previous;
    this.next = next;
    FaultSet before = FaultSet.of(previous);
    FaultSet after = FaultSet.of(next);
    from = before.time();
    to = after.time();
    created = onlyIn(after, before);
    deleted = onlyIn(before, after);
    Stream<Injection> lifted = deleted().map(fault -> fault.liftedAt(after.time()));
    history =
        deleted.isEmpty()
            ? after
            : new FaultSet(to, Stream.concat(after.all().stream(), lifted).toList());
    moved = history.all().stream().filter(fault -> fault.nextChangeAfter(from) <= to).toList();
  }

  Stream<Injection> created() {
    return created.stream();
  }

  Stream<Injection> deleted() {
    return deleted.stream();
  }

  /** The starts and ends, in no order. */
  Stream<Edge> edges() {
    return moved.stream()
        .filter(fault -> fault.start() < fault.end())
        .flatMap(f -> Stream.of(new Edge(f.start(), true, f), new Edge(f.end(), false, f)))
        .filter(edge -> from < edge.time && edge.time <= to);
  }

  /** Each port whose link may have moved, in the order of their ids. */
  List<PortHistory> ports() {
    return IntStream.concat(
            FaultSet.cabledPorts(previous.topology(), moved.stream()),
            next.active().linksChangedFrom(previous.active()))
        .sorted()
        .distinct()
        .mapToObj(this::replay)
        .toList();
  }

  /** The faults that are left on the cables where any fault came, went or moved. */
  Stream<Injection> onTouchedCables() {
    Stream<Injection> touched = Stream.of(created, deleted, moved).flatMap(List::stream);
    return FaultSet.cabledPorts(previous.topology(), touched)
        .boxed()
        .flatMap(FaultSet.of(next)::putOn);
  }

  private PortHistory replay(int port) {
    Topology cabled = previous.topology();
    return port < cabled.portCount() && cabled.isCabled(port)
        ? PortHistory.replay(history, from, cabled, port, !next.topology().isCabled(port))
        : new PortHistory(port, 0, 0, 0);
  }

  private static List<Injection> onlyIn(FaultSet one, FaultSet other) {
    Set<String> ids = new HashSet<>(other.byId().keySet());
    return one.all().stream().filter(fault -> !ids.contains(fault.id())).toList();
  }
}
