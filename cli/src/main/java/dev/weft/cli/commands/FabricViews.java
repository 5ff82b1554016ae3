package dev.weft.cli.commands;

import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Table;
import dev.weft.cli.shell.Units;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** A fabric and its parts, for people. */
final class FabricViews {
  private static final int WORD_BYTES = 4;

  private FabricViews() {}

  static Table list(List<Json> fabrics) {
    var table = new Table("FABRIC", "LINK LAYER", "SWITCHES", "CAS", "LINKS", "ROUTING");
    for (Json fabric : fabrics) {
      table.row(
          ApiCommand.id(fabric.text("name")),
          fabric.text("linkLayer"),
          fabric.text("switchCount"),
          fabric.text("caCount"),
          fabric.text("linkCount"),
          fabric.text("routingEngine"));
    }
    return table;
  }

  static List<String> show(Json fabric) {
    var facts =
        new Table()
            .fact("Name", fabric.text("name"))
            .fact("Link layer", fabric.text("linkLayer"))
            .fact("Switches", fabric.text("switchCount"))
            .fact("CAs", fabric.text("caCount"))
            .fact("Routers", fabric.text("routerCount"))
            .fact("Links", fabric.text("linkCount"))
            .fact("Routing", fabric.text("routingEngine"))
            .fact("Subnet manager", fabric.text("subnetManager"))
            .fact("Epoch", fabric.text("epoch"))
            .fact("Made", Units.showTime(fabric.text("createTime")));
    fabric.texts("warnings").forEach(warning -> facts.fact("Warning", warning));
    return facts.lines();
  }

  static Table nodes(List<Json> nodes) {
    var table = new Table("NODE", "TYPE", "GUID", "LID", "PORTS", "ADAPTER", "STATE");
    for (Json node : nodes) {
      table.row(
          node.text("description"),
          node.text("type"),
          node.text("guid"),
          node.text("lid"),
          node.text("portCount"),
          ApiCommand.id(node.text("adapter")),
          node.is("unresponsive") ? "UNRESPONSIVE" : "OK");
    }
    return table;
  }

  static Table ports(List<Json> ports, Labels labels) {
    var table =
        new Table("PORT", "STATE", "LINK", "LID", "PEER", "SENT", "RECEIVED", "ERRORS", "FAULTS");
    for (Json port : ports) {
      Json counters = port.get("counters");
      table.row(
          labels.of(port.text("name")),
          port.text("state"),
          link(port),
          port.text("lid"),
          labels.of(port.text("peer")),
          Units.showBytes(counters.number("portXmitData") * WORD_BYTES),
          Units.showBytes(counters.number("portRcvData") * WORD_BYTES),
          errors(counters),
          faults(port));
    }
    return table;
  }

  private static BigDecimal errors(Json counters) {
    BigDecimal sum = BigDecimal.ZERO;
    for (String name : counters.fields()) {
      if (!name.endsWith("Data") && !name.endsWith("Pkts") && !name.endsWith("Wait")) {
        sum = sum.add(new BigDecimal(counters.text(name)));
      }
    }
    return sum;
  }

  static List<String> port(Json port, Labels labels) {
    var facts =
        new Table()
            .fact("Port", labels.of(port.text("name")))
            .fact("Name", port.text("name"))
            .fact("State", port.text("state") + ", " + port.text("physicalState"))
            .fact("Link", link(port))
            .fact("LID", port.text("lid"))
            .fact("GUID", port.text("guid"))
            .fact("Peer", labels.of(port.text("peer")))
            .fact("Faults", faults(port));
    Json counters = port.get("counters");
    counters.fields().forEach(name -> facts.fact(name, counters.text(name)));
    return facts.lines();
  }

  static String link(Json port) {
    return (port.text("width") + " " + port.text("speed")).strip();
  }

  static String faults(Json port) {
    return port.texts("faults").stream().map(ApiCommand::id).collect(Collectors.joining(","));
  }

  static Table traffic(List<Json> all) {
    var table =
        new Table("TRAFFIC", "PATTERN", "STATE", "FLOWS", "STALLED", "SLOWEST", "FASTEST", "TOTAL");
    for (Json traffic : all) {
      table.row(
          ApiCommand.id(traffic.text("name")),
          traffic.text("pattern"),
          traffic.text("state"),
          traffic.text("flowCount"),
          traffic.text("stalledFlowCount"),
          Units.showRate(traffic.number("minFlowBytesPerSecond")),
          Units.showRate(traffic.number("maxFlowBytesPerSecond")),
          Units.showRate(traffic.number("totalBytesPerSecond")));
    }
    return table;
  }

  static List<String> analysis(Json analysis) {
    var facts =
        new Table()
            .fact("Routing", analysis.text("routingEngine"))
            .fact("Hosts", analysis.text("hostCount"))
            .fact("Unreachable pairs", analysis.text("unreachablePairs"))
            .fact("Unreachable hosts", analysis.text("unreachableHostCount"))
            .fact(
                "Links",
                analysis.text("linkCount")
                    + ", of which "
                    + analysis.text("unusedLinks")
                    + " unused")
            .fact(
                "Routes on a link",
                String.format(
                    Locale.ROOT,
                    "%.1f on average, %s at most (no tables can go below %s)",
                    analysis.number("meanRoutesPerLink"),
                    analysis.text("maxRoutesPerLink"),
                    analysis.text("lowerBound")))
            .fact("Credit loops", analysis.list("creditLoops").size());
    for (Json loop : analysis.list("creditLoops")) {
      facts.fact(
          "Loop",
          loop.list("links").stream()
              .map(link -> end(link, "description", "port"))
              .collect(Collectors.joining(" > ")));
    }
    var busiest = new Table("BUSIEST FROM", "TO", "ROUTES");
    analysis
        .list("busiestLinks")
        .forEach(
            link ->
                busiest.row(
                    end(link, "description", "port"),
                    end(link, "peerDescription", "peer"),
                    link.text("routes")));
    var lost = new Table("UNREACHABLE", "CAUSE", "FROM HOSTS");
    analysis
        .list("unreachableHosts")
        .forEach(
            host ->
                lost.row(
                    end(host, "description", "port"),
                    host.text("cause"),
                    host.text("sourceCount")));
    return Table.stack(facts, busiest, lost);
  }

  private static String end(Json link, String description, String port) {
    return link.text(description) + "/" + ApiCommand.id(link.text(port));
  }
}
