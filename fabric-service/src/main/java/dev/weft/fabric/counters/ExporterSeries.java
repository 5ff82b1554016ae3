package dev.weft.fabric.counters;

import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/**
 * Every cabled port under infiniband_exporter's names and labels. That exporter reads {@code
 * ibnetdiscover -p}, so its {@code guid} is a port GUID, and each port of a host is an HCA of its
 * own. Routers are shown as HCAs.
 */
public final class ExporterSeries {
  private final Topology topology;
  private final Topology active;
  private final IntUnaryOperator lidOfPort;
  private final Reading counters;
  private final SeriesWriter out;

  private ExporterSeries(
      Topology topology,
      Topology active,
      IntUnaryOperator lidOfPort,
      Reading counters,
      SeriesWriter out) {
    this.topology = topology;
    this.active = active;
    this.lidOfPort = lidOfPort;
    this.counters = counters;
    this.out = out;
  }

  /** Writes the series of the ports that are cabled, with the rates that their links have now. */
  public static void write(
      Topology topology,
      Topology active,
      IntUnaryOperator lidOfPort,
      Reading counters,
      OutputStream stream)
      throws IOException {
    var out = new SeriesWriter(stream);
    var series = new ExporterSeries(topology, active, lidOfPort, counters, out);
    series.writeKind(true);
    series.writeKind(false);
    out.flush();
  }

  private void writeKind(boolean switches) throws IOException {
    String kind = switches ? "switch" : "hca";
    String prefix = "infiniband_" + kind;
    int[] ports =
        IntStream.range(0, topology.portCount())
            .filter(port -> topology.isCabled(port) && topology.onSwitch(port) == switches)
            .toArray();
    byte[][] labels = new byte[ports.length][];
    Arrays.setAll(
        labels,
        i -> SeriesWriter.labels("guid", guid(ports[i]), "port", topology.number(ports[i])));

    for (PortCounter counter : PortCounter.ALL) {
      out.family(prefix + "_port_" + counter.series + "_total", "counter", counter.help);
      int unit = counter.isData() ? PortCounter.OCTETS_PER_WORD : 1;
      for (int i = 0; i < ports.length; i++) {
        out.sample(labels[i], counters.value(ports[i], counter), unit);
      }
    }
    writeInfo(kind, ports);
    writeUplinks(kind, ports);
    if (switches) {
      prefix += "_port";
    } else {
      Arrays.setAll(labels, i -> SeriesWriter.labels("guid", guid(ports[i])));
    }
    writeRates(prefix + "_rate", "data", LinkRate::dataKbps, ports, labels);
    writeRates(prefix + "_raw_rate", "signalling", LinkRate::signalKbps, ports, labels);
  }

  private void writeInfo(String kind, int[] ports) throws IOException {
    out.family("infiniband_" + kind + "_info", "gauge", "A node's LID and description");
    int previousLid = 0;
    for (int port : ports) {
      if (topology.lid(port) != previousLid) { // A switch's ports share one.
        out.sample(
            SeriesWriter.labels(
                "guid", guid(port), "lid", lidOfPort.applyAsInt(port), kind, description(port)),
            1);
      }
      previousLid = topology.lid(port);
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
