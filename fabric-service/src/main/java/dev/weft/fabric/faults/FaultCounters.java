package dev.weft.fabric.faults;

import dev.weft.api.v1.Fault.KindCase;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.counters.PortCounter;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.LiveFabric;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/** Moves the counters that an interval's faults would have moved on hardware. */
final class FaultCounters {
  private FaultCounters() {}

  /** The next stretch of time in which a fault is in force and nothing has cut its link. */
  private record Stretch(long from, long until) {
    static Stretch of(Epoch epoch, Injection fault, long now) {
      long from = Math.max(now, fault.start());
      long until = fault.end();
      List<Injection> cuts =
          FaultSet.of(epoch).around(epoch.topology(), fault.port()).stream()
              .filter(other -> other.cutsLinksAt(other.start()))
              .sorted(Comparator.comparingLong(Injection::start))
              .toList();
      for (Injection cut : cuts) {
        if (cut.start() <= from) {
          from = Math.max(from, cut.end());
        } else {
          until = Math.min(until, cut.start());
        }
      }
      return from < until ? new Stretch(from, until) : new Stretch(0, 0);
    }
  }

  static void move(
      LiveFabric fabric, Interval interval, List<PortHistory> ports, CounterBank.Update counters) {
    for (PortHistory port : ports) {
      if (port.fallsCounted() > 0) {
        counters.add(port.port(), PortCounter.LINK_DOWNED_COUNTER, port.fallsCounted());
      }
      if (port.retrainings() > 0) {
        counters.add(port.port(), PortCounter.LINK_ERROR_RECOVERY_COUNTER, port.retrainings());
      }
    }
    interval
        .deleted()
        .filter(fault -> fault.kind() == KindCase.SYMBOL_ERRORS)
        .forEach(fault -> counters.stop(FaultSet.name(fabric, fault)));
    interval
        .onTouchedCables()
        .filter(fault -> fault.kind() == KindCase.SYMBOL_ERRORS)
        .forEach(
            fault -> moveSymbolErrors(FaultSet.name(fabric, fault), fault, interval, counters));
  }

  /** The counter is told of each stretch beforehand, so it needs no timer to start or stop. */
  private static void moveSymbolErrors(
      String name, Injection fault, Interval interval, CounterBank.Update counters) {
    FaultSet before = FaultSet.of(interval.previous);
    long now = FaultSet.of(interval.next).time();
    Stretch told =
        before.byId().containsKey(fault.id())
            ? Stretch.of(interval.previous, fault, before.time())
            : new Stretch(0, 0);
    Stretch next = Stretch.of(interval.next, fault, now);
    if (next.until == 0) {
      if (told.until > now) {
        counters.stop(name);
      }
    } else if (!next.equals(new Stretch(Math.max(told.from, now), told.until))) {
      // A counter cannot rise in the past. Ending as late as it starts keeps the total exact.
      var _ = counters.time();
      long late = Math.max(0, System.currentTimeMillis() + 1 - next.from);
      counters.rise(
          name,
          fault.port(),
          PortCounter.SYMBOL_ERROR_COUNTER,
          fault.settings().getSymbolErrors().getPerSecond(),
          Instant.ofEpochMilli(next.from + late),
          next.until == Millis.NEVER ? null : Instant.ofEpochMilli(next.until + late));
    }
  }
}
