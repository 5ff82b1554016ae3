package dev.weft.cli.commands;

import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Table;
import dev.weft.cli.shell.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What two readings of a fabric's cables say about its links. */
final class Ranking {
  private static final int WORD_BYTES = 4;
  private static final double BYTES_PER_MEGABIT = 125_000;
  private static final double MICROS = 1e6;

  /** One direction of a cable. The load and the wait are shares of 1. */
  private record Flow(
      int cable, boolean back, double bytesPerSecond, double load, double waiting) {}

  private record Health(
      int cable, long rateMbps, long ownMbps, double errorsPerSecond, long errors) {
    String state() {
      if (rateMbps == 0) {
        return "DOWN";
      }
      return rateMbps < ownMbps ? "DEGRADED" : "UP";
    }
  }

  private final String fabric;
  private final String time;
  private final List<String> guids;
  private final List<String> descriptions;
  private final long[][] nodes;
  private final long[][] ports;
  private final List<Flow> busiest;
  private final List<Health> sickest;
  private final int sickCount;

  Ranking(String fabric, Json map, Json before, Json now, long limit) {
    this.fabric = fabric;
    time = now.text("time");
    guids = map.texts("guids");
    descriptions = map.texts("descriptions");
    nodes = new long[][] {column(map, "nodes"), column(map, "peerNodes")};
    ports = new long[][] {column(map, "ports"), column(map, "peerPorts")};
    long[] rates = column(now, "ratesMbps");
    busiest =
        Stream.concat(
                flows(
                    false,
                    rates,
                    perSecond(before, now, "xmitData"),
                    perSecond(before, now, "xmitWait")),
                flows(
                    true,
                    rates,
                    perSecond(before, now, "peerXmitData"),
                    perSecond(before, now, "peerXmitWait")))
            // Whole percents, or full links would change places with each rounding.
            .sorted(
                Comparator.<Flow>comparingLong(flow -> Math.round(flow.load * 100))
                    .thenComparingLong(flow -> Math.round(flow.waiting * 100))
                    .thenComparingDouble(
                        flow -> (double) Math.round(Math.log(flow.bytesPerSecond) * 20))
                    .reversed())
            .limit(limit)
            .toList();
    long[] own = column(map, "ratesMbps");
    long[] errors = column(now, "errors");
    double[] rising = perSecond(before, now, "errors");
    List<Health> sick =
        IntStream.range(0, rates.length)
            .filter(i -> rates[i] == 0 || rates[i] < own[i] || errors[i] != 0)
            .mapToObj(i -> new Health(i, rates[i], own[i], rising[i], errors[i]))
            .sorted(
                Comparator.<Health, Boolean>comparing(link -> link.rateMbps == 0)
                    .thenComparingDouble(Health::errorsPerSecond)
                    .thenComparing(link -> link.rateMbps < link.ownMbps)
                    .thenComparing(Health::errors, Long::compareUnsigned)
                    .reversed())
            .toList();
    sickCount = sick.size();
    sickest = sick.stream().limit(limit).toList();
  }

  private static Stream<Flow> flows(
      boolean back, long[] ratesMbps, double[] words, double[] waits) {
    return IntStream.range(0, ratesMbps.length)
        .filter(i -> words[i] > 0 && ratesMbps[i] > 0)
        .mapToObj(
            i ->
                new Flow(
                    i,
                    back,
                    words[i] * WORD_BYTES,
                    words[i] * WORD_BYTES / (ratesMbps[i] * BYTES_PER_MEGABIT),
                    waits[i] / MICROS));
  }

  private static long[] column(Json table, String name) {
    return table.list(name).stream()
        .mapToLong(cell -> Long.parseUnsignedLong(cell.text()))
        .toArray();
  }

  /** A counter that was cleared has no rate. */
  private static double[] perSecond(Json before, Json now, String name) {
    Duration between =
        Duration.between(Instant.parse(before.text("time")), Instant.parse(now.text("time")));
    double seconds = Math.max(1, between.toNanos()) / 1e9;
    long[] old = column(before, name);
    long[] fresh = column(now, name);
    return IntStream.range(0, fresh.length)
        .mapToDouble(
            i ->
                Long.compareUnsigned(fresh[i], old[i]) > 0
                    ? Math.max(0, fresh[i] - old[i]) / seconds
                    : 0)
        .toArray();
  }

  List<String> lines() {
    var summary =
        new Table()
            .row(
                "%s at %s: %d links, %d sick%s"
                    .formatted(
                        fabric,
                        Units.showTime(time),
                        nodes[0].length,
                        sickCount,
                        busiest.isEmpty() ? ", no traffic" : ""));
    var busy = new Table("BUSIEST FROM", "TO", "RATE", "LOAD", "WAIT");
    for (Flow flow : busiest) {
      busy.row(
          label(flow.cable, flow.back),
          label(flow.cable, !flow.back),
          Units.showRate(flow.bytesPerSecond),
          percent(flow.load),
          percent(flow.waiting));
    }
    var sick = new Table("SICKEST", "PEER", "STATE", "SPEED", "ERRORS/S", "ERRORS");
    for (Health link : sickest) {
      sick.row(
          label(link.cable, false),
          label(link.cable, true),
          link.state(),
          Units.showRate(link.rateMbps * BYTES_PER_MEGABIT),
          String.format(Locale.ROOT, "%.1f", link.errorsPerSecond),
          Long.toUnsignedString(link.errors));
    }
    return Table.stack(summary, busy, sick);
  }

  Json json() {
    return Json.of(
        "fabric",
        fabric,
        "time",
        time,
        "busiest",
        busiest.stream()
            .map(
                flow ->
                    ends(flow.cable, flow.back)
                        .with("bytesPerSecond", flow.bytesPerSecond)
                        .with("load", flow.load)
                        .with("wait", flow.waiting)
                        .value())
            .toList(),
        "sickest",
        sickest.stream()
            .map(
                link ->
                    ends(link.cable, false)
                        .with("state", link.state())
                        .with("rateMbps", link.rateMbps)
                        .with("errorsPerSecond", link.errorsPerSecond)
                        .with("errors", Long.toUnsignedString(link.errors))
                        .value())
            .toList());
  }

  private Json ends(int cable, boolean back) {
    return Json.of(
        "port",
        name(cable, back),
        "label",
        label(cable, back),
        "peer",
        name(cable, !back),
        "peerLabel",
        label(cable, !back));
  }

  private String name(int cable, boolean far) {
    int end = far ? 1 : 0;
    return fabric + "/nodes/" + guids.get((int) nodes[end][cable]) + "/ports/" + ports[end][cable];
  }

  private String label(int cable, boolean far) {
    int end = far ? 1 : 0;
    return descriptions.get((int) nodes[end][cable]) + "/" + ports[end][cable];
  }

  private static String percent(double share) {
    return Math.round(share * 100) + "%";
  }
}
