package dev.weft.fabric.faults;

import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Reports an interval: first its faults, in the order of time, and then its ports. */
final class FaultEvents {
  private final EpochChange change;
  private final LiveFabric fabric;
  private final Interval interval;

  FaultEvents(EpochChange change, Interval interval) {
    this.change = change;
    this.fabric = change.fabric();
    this.interval = interval;
  }

  void raise(List<PortHistory> ports) {
    long now = FaultSet.of(interval.next).time();
    interval
        .edges()
        .sorted(Comparator.comparingLong(Interval.Edge::time).thenComparing(Interval.Edge::isStart))
        .forEach(
            edge -> {
              if (edge.isStart()) {
                fault("FAULT_STARTED", edge.fault(), "started", edge.time());
              } else {
                fault("FAULT_ENDED", edge.fault(), "ended", edge.time());
              }
            });
    interval
        .created()
        .filter(fault -> fault.start() > now)
        .forEach(fault -> fault("FAULT_SCHEDULED", fault, "is scheduled", fault.start()));
    interval
        .deleted()
        .filter(fault -> fault.start() >= now)
        .forEach(fault -> fault("FAULT_CANCELLED", fault, "was lifted before its start", now));
    ports.forEach(this::port);
  }

  private void fault(String type, Injection fault, String what, long time) {
    String target = target(fault);
    String kind = Injection.jsonName(fault.kind());
    change.raise(
        type,
        FaultSet.name(fabric, fault),
        "The %s fault on %s %s.".formatted(kind, target, what),
        Map.of("kind", kind, "target", target, "dueTime", Instant.ofEpochMilli(time).toString()));
  }

  private String target(Injection fault) {
    Topology topology = interval.next.topology();
    if (fault.isOnCable()) {
      return fabric.portName(topology, fault.port());
    }
    if (fault.isOnAdapter()) {
      return fault.settings().getAdapter();
    }
    return fault.isOnEndpoint()
        ? fault.settings().getEndpoint()
        : fabric.nodeName(topology, fault.node());
  }

  /** A port's events alternate. Falls that came too fast for an epoch each share one event. */
  private void port(PortHistory history) {
    int port = history.port();
    Topology before = interval.previous.active();
    Topology after = interval.next.active();
    boolean wasUp = port < before.portCount() && before.isCabled(port);
    String name = fabric.portName(after, port);
    if (history.falls() > 0) {
      if (!wasUp) {
        active(name, interval.previous.topology().rate(port));
      }
      change.raise(
          "PORT_DOWN",
          name,
          history.falls() == 1
              ? "The link went down."
              : "The link went down " + history.falls() + " times.",
          Map.of("falls", Long.toString(history.falls())));
    }
    if (!after.isCabled(port)) {
      return;
    }
    LinkRate rate = after.rate(port);
    if (history.falls() > 0 || !wasUp) {
      active(name, rate);
    } else if (!rate.equals(before.rate(port))) {
      change.raise(
          "PORT_RATE_CHANGED",
          name,
          "The link retrained from %s to %s.".formatted(before.rate(port), rate),
          rate.attributes());
    }
  }

  private void active(String name, LinkRate rate) {
    String type = interval.next.isExternallyManaged() ? "PORT_INIT" : "PORT_ACTIVE";
    change.raise(type, name, "The link is up at " + rate + ".", rate.attributes());
  }
}
