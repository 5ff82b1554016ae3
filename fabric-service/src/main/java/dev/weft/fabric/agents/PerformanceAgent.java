package dev.weft.fabric.agents;

import dev.weft.fabric.counters.PortCounter;
import dev.weft.fabric.counters.Reading;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.store.Journal;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.MadField;
import dev.weft.wire.mad.Pma;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Each node's performance management agent, which reads and clears its ports' counters. */
final class PerformanceAgent {
  /**
   * It offers no 64-bit error counters. Those would end beyond what the client library receives, so
   * tools would show a false PortXmitWait.
   */
  private static final int CAPABILITIES =
      Pma.HAS_ALL_PORTS | Pma.HAS_EXTENDED_WIDTH | Pma.HAS_XMIT_WAIT | Pma.HAS_QP1_DROPPED;

  /** A sweep asks the workers for their traffic this often, and not for each port. */
  private static final long CATCH_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** An attribute's fields and their counters, in the order of their select bits. */
  private record Layout(List<MadField> fields, List<PortCounter> counters) {}

  private static final Layout NARROW =
      new Layout(
          Pma.COUNTERS,
          List.of(
              PortCounter.SYMBOL_ERROR_COUNTER,
              PortCounter.LINK_ERROR_RECOVERY_COUNTER,
              PortCounter.LINK_DOWNED_COUNTER,
              PortCounter.PORT_RCV_ERRORS,
              PortCounter.PORT_RCV_REMOTE_PHYSICAL_ERRORS,
              PortCounter.PORT_RCV_SWITCH_RELAY_ERRORS,
              PortCounter.PORT_XMIT_DISCARDS,
              PortCounter.PORT_XMIT_CONSTRAINT_ERRORS,
              PortCounter.PORT_RCV_CONSTRAINT_ERRORS,
              PortCounter.LOCAL_LINK_INTEGRITY_ERRORS,
              PortCounter.EXCESSIVE_BUFFER_OVERRUN_ERRORS,
              PortCounter.VL15_DROPPED,
              PortCounter.PORT_XMIT_DATA,
              PortCounter.PORT_RCV_DATA,
              PortCounter.PORT_XMIT_PKTS,
              PortCounter.PORT_RCV_PKTS,
              PortCounter.PORT_XMIT_WAIT,
              PortCounter.QP1_DROPPED));
  private static final Layout EXTENDED =
      new Layout(
          Pma.EXTENDED_COUNTERS,
          List.of(
              PortCounter.PORT_XMIT_DATA,
              PortCounter.PORT_RCV_DATA,
              PortCounter.PORT_XMIT_PKTS,
              PortCounter.PORT_RCV_PKTS,
              PortCounter.PORT_UNICAST_XMIT_PKTS,
              PortCounter.PORT_UNICAST_RCV_PKTS,
              PortCounter.PORT_MULTICAST_XMIT_PKTS,
              PortCounter.PORT_MULTICAST_RCV_PKTS));

  /** The ids from {@code first} to below {@code limit}. */
  private record Ports(int first, int limit) {}

  private final LiveFabric fabric;
  private final CounterAccess counters;
  private final Journal journal;
  private final EventLog events;

  PerformanceAgent(LiveFabric fabric, CounterAccess counters, Journal journal, EventLog events) {
    this.fabric = fabric;
    this.counters = counters;
    this.journal = journal;
    this.events = events;
  }

  /** Turns a request's data into the response's, and returns the status. */
  int answer(Subnet subnet, Caller caller, EndPort at, byte[] mad) {
    int method = Mad.METHOD.get(mad);
    if (method != Mad.GET && method != Mad.SET) {
      return Mad.UNSUPPORTED_METHOD;
    }
    int attribute = Mad.ATTRIBUTE.get(mad);
    if (attribute == Mad.CLASS_PORT_INFO && method == Mad.GET) {
      Mad.putClassPortInfo(mad, Pma.DATA, CAPABILITIES);
      return Mad.OK;
    }
    if (attribute != Pma.PORT_COUNTERS && attribute != Pma.PORT_COUNTERS_EXTENDED) {
      return Mad.UNSUPPORTED_ATTRIBUTE;
    }
    Ports ports = select(subnet, at, Pma.PORT_SELECT.get(mad));
    if (ports == null) {
      return Mad.INVALID_VALUE;
    }
    Layout layout = attribute == Pma.PORT_COUNTERS ? NARROW : EXTENDED;
    if (method == Mad.SET) {
      int more = attribute == Pma.PORT_COUNTERS ? Pma.COUNTER_SELECT2.get(mad) : 0;
      clear(subnet.cabled, ports, layout, Pma.COUNTER_SELECT.get(mad) | (more << Short.SIZE));
    }
    Reading reading = read(caller);
    for (int i = 0; i < layout.fields.size(); i++) {
      MadField field = layout.fields.get(i);
      field.set(mad, reading.sum(ports.first, ports.limit, layout.counters.get(i), field.max()));
    }
    return Mad.OK;
  }

  private static @Nullable Ports select(Subnet subnet, EndPort at, int number) {
    if (number == Pma.ALL_PORTS) {
      int node = subnet.cabled.nodeOf(at.port());
      int first = subnet.nodes.firstPort(node);
      return new Ports(first, first + subnet.nodes.portCount(node));
    }
    int port = subnet.portAt(at, number);
    if (port == Topology.NONE) {
      return null;
    }
    // A switch's port 0 carries nothing that is counted.
    return new Ports(port, number == 0 && subnet.cabled.onSwitch(port) ? port : port + 1);
  }

  private Reading read(Caller caller) {
    if (System.nanoTime() - caller.caughtUpUntil < 0) {
      return fabric.counters().read();
    }
    Reading reading = counters.read(fabric);
    caller.caughtUpUntil = System.nanoTime() + CATCH_UP_NANOS;
    return reading;
  }

  private void clear(Topology topology, Ports ports, Layout layout, int mask) {
    List<PortCounter> cleared =
        IntStream.range(0, layout.counters.size())
            .filter(bit -> (mask & (1 << bit)) != 0)
            .mapToObj(layout.counters::get)
            .toList();
    if (cleared.isEmpty() || ports.first == ports.limit) {
      return;
    }
    String name =
        ports.limit == ports.first + 1
            ? fabric.portName(topology, ports.first)
            : fabric.nodeName(topology, topology.nodeOf(ports.first));
    String which = cleared.stream().map(PortCounter::jsonName).collect(Collectors.joining(","));
    journal.admit();
    counters.change(
        fabric,
        update -> update.clear(ports.first, ports.limit, cleared),
        rows -> {
          rows.add(CounterAccess.clearedEvent(events, name, Map.of("counters", which)));
          return journal.append(rows);
        });
  }
}
