package dev.weft.fabric.counters;

import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/**
 * Every cabled port under infiniband_exporter's names and labels. That exporter reads {@code
 * ibnetdiscover -p}, so its {@code guid} is a port GUID, and each port of a host is an HCA of its
 * own. Routers are shown as HCAs.
 */
public final class ExporterSeries {
  /** What the exporter says of one of its collectors. */
  private record Collector(String name, long timeouts, long nanos) {}

  private final Topology topology;
  private final Topology active;
  private final IntPredicate unresponsive;
  private final IntUnaryOperator lidOfPort;
  private final Reading counters;
  private final SeriesWriter out;

  private ExporterSeries(
      Topology topology,
      Topology active,
      IntPredicate unresponsive,
      IntUnaryOperator lidOfPort,
      Reading counters,
      SeriesWriter out) {
    this.topology = topology;
    this.active = active;
    this.unresponsive = unresponsive;
    this.lidOfPort = lidOfPort;
    this.counters = counters;
    this.out = out;
  }

  /** Writes the series of the nodes that are shown, with the rates that their links have now. */
  public static void write(
      Topology topology,
      Topology active,
      IntPredicate shown,
      IntPredicate unresponsive,
      IntUnaryOperator lidOfPort,
      Reading counters,
      OutputStream stream)
      throws IOException {
    long start = System.nanoTime();
    int[] ports =
        IntStream.range(0, topology.portCount())
            .filter(port -> shown.test(topology.nodeOf(port)))
            .toArray();
    var discovery = new Collector("ibnetdiscover", 0, System.nanoTime() - start);
    var out = new SeriesWriter(stream);
    var series = new ExporterSeries(topology, active, unresponsive, lidOfPort, counters, out);
    Collector switches = series.writeKind(true, ports);
    series.writeStates(ports);
    series.writeLinks(ports);
    series.writeCollectors(List.of(discovery, switches, series.writeKind(false, ports)));
    out.flush();
  }

  private Collector writeKind(boolean switches, int[] shown) throws IOException {
    long start = System.nanoTime();
    String kind = switches ? "switch" : "hca";
    String prefix = "infiniband_" + kind;
    int[] all = Arrays.stream(shown).filter(port -> topology.onSwitch(port) == switches).toArray();
    int[] ports = Arrays.stream(all).filter(topology::isCabled).toArray();
    int[] devices =
        switches ? Arrays.stream(all).filter(port -> topology.number(port) == 1).toArray() : ports;
    byte[][] labels = new byte[ports.length][];
    Arrays.setAll(
        labels,
        i -> SeriesWriter.labels("guid", guid(ports[i]), "port", topology.number(ports[i])));

    for (PortCounter counter : PortCounter.ALL) {
      // infiniband_exporter has no such series, so they appear only once they say something.
      if (counter.isOnlyOnOmniPath()
          && Arrays.stream(ports).allMatch(port -> counters.value(port, counter) == 0)) {
        continue;
      }
      out.family(prefix + "_port_" + counter.series + "_total", "counter", counter.help);
      int unit = counter.isData() ? PortCounter.OCTETS_PER_WORD : 1;
      for (int i = 0; i < ports.length; i++) {
        out.sample(labels[i], counters.value(ports[i], counter), unit);
      }
    }
    writeDevices(kind, devices);
    writeUplinks(kind, ports);
    if (switches) {
      prefix += "_port";
    } else {
      Arrays.setAll(labels, i -> SeriesWriter.labels("guid", guid(ports[i])));
    }
    writeRates(prefix + "_rate", "data", LinkRate::dataKbps, ports, labels);
    writeRates(prefix + "_raw_rate", "signalling", LinkRate::signalKbps, ports, labels);
    long timeouts = Arrays.stream(devices).map(topology::nodeOf).filter(unresponsive).count();
    return new Collector(kind, timeouts, System.nanoTime() - start);
  }

  private void writeDevices(String kind, int[] ports) throws IOException {
    out.family("infiniband_" + kind + "_info", "gauge", "A node's LID and description");
    for (int port : ports) {
      out.sample(
          SeriesWriter.labels(
              "guid", guid(port), "lid", lidOfPort.applyAsInt(port), kind, description(port)),
          1);
    }
    out.family("infiniband_" + kind + "_up", "gauge", "0 while a node is unresponsive, or else 1");
    for (int port : ports) {
      out.sample(
          SeriesWriter.labels("guid", guid(port), kind, description(port)),
          unresponsive.test(topology.nodeOf(port)) ? 0 : 1);
    }
  }

  /** A port with no cable is shown too, so that a rule sees it fall when its cable is pulled. */
  private void writeStates(int[] ports) throws IOException {
    out.family("infiniband_switch_port_state", "gauge", "1 while a port has a link, or else 0");
    for (int port : ports) {
      if (topology.onSwitch(port)) {
        out.sample(
            SeriesWriter.labels(
                "guid", guid(port), "port", topology.number(port), "switch", description(port)),
            active.isCabled(port) ? 1 : 0);
      }
    }
  }

  /** Weft's own: the exporter cannot know what rate a cable should have. */
  private void writeLinks(int[] ports) throws IOException {
    out.family("weft_port_link_ratio", "gauge", "A link's present data rate over its cable's");
    for (int port : ports) {
      if (topology.isCabled(port)) {
        int peer = topology.peer(port);
        long kbps = active.isCabled(port) ? active.rate(port).dataKbps() : 0;
        out.billionths(
            SeriesWriter.labels(
                "guid",
                guid(port),
                "port",
                topology.number(port),
                "node",
                description(port),
                "peer",
                description(peer),
                "peer_port",
                topology.number(peer)),
            kbps * 1_000_000_000 / topology.rate(port).dataKbps());
      }
    }
  }

  private void writeCollectors(List<Collector> collectors) throws IOException {
    out.family(
        "infiniband_exporter_collect_errors", "gauge", "Always 0: a scrape is whole or fails");
    for (Collector collector : collectors) {
      out.sample(SeriesWriter.labels("collector", collector.name), 0);
    }
    out.family("infiniband_exporter_collect_timeouts", "gauge", "Unresponsive switches or HCAs");
    for (Collector collector : collectors) {
      out.sample(SeriesWriter.labels("collector", collector.name), collector.timeouts);
    }
    out.family(
        "infiniband_exporter_collector_duration_seconds", "gauge", "The time that a part took");
    for (Collector collector : collectors) {
      out.billionths(SeriesWriter.labels("collector", collector.name), collector.nanos);
    }
  }

  private void writeUplinks(String kind, int[] ports) throws IOException {
    out.family("infiniband_" + kind + "_uplink_info", "gauge", "What a port is cabled to");
    for (int port : ports) {
      int peer = topology.peer(port);
      String peerType =
          switch (topology.nodes().type(topology.nodeOf(peer))) {
            case SWITCH -> "SW";
            case ROUTER -> "RT";
            default -> "CA";
          };
      out.sample(
          SeriesWriter.labels(
              "guid",
              guid(port),
              "port",
              topology.number(port),
              kind,
              description(port),
              "uplink",
              description(peer),
              "uplink_guid",
              guid(peer),
              "uplink_lid",
              lidOfPort.applyAsInt(peer),
              "uplink_port",
              topology.number(peer),
              "uplink_type",
              peerType),
          1);
    }
  }

  private void writeRates(
      String name, String which, ToLongFunction<LinkRate> kbps, int[] ports, byte[][] labels)
      throws IOException {
    out.family(name + "_bytes_per_second", "gauge", "A link's " + which + " rate");
    for (int i = 0; i < ports.length; i++) {
      long rate = active.isCabled(ports[i]) ? kbps.applyAsLong(active.rate(ports[i])) : 0;
      out.sample(labels[i], rate * LinkRate.BYTES_PER_KILOBIT);
    }
  }

  private String guid(int port) {
    return Names.guid(topology.portGuid(port));
  }

  private String description(int port) {
    return topology.nodes().description(topology.nodeOf(port));
  }
}
