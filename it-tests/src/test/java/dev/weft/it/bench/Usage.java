package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.kit.limit.Footprint;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a Weft holds at one moment. */
final class Usage {
  // These grow as the compiler works, or hold the heap.
  private static final Set<String> NOT_NATIVE =
      Set.of("Java Heap", "Code", "Compiler", "Arena Chunk");
  private static final Pattern CLASS = Pattern.compile("\\d+: +(\\d+) +(\\d+) +(\\S+)");
  private static final Pattern BUDGET =
      Pattern.compile("weft_budget_used_bytes\\{.*share=\"(?:stored|queued)\".*} (\\S+)");

  private static final Pattern CLOSED =
      Pattern.compile("(?m)^weft_cm_connections_closed\\S* (\\S+)");
  private static final int CLOSED_BYTES =
      Footprint.CONNECTION + Footprint.qp("ib") + Footprint.QP_IN_USE + Footprint.CQ;

  /** A figure, and how far it may rise with no leak, as pools and caches come and go. */
  private record Figure(long value, long slack) {}

  private final Map<String, Figure> figures = new LinkedHashMap<>();
  private final Map<String, Long> bytesByClass = new HashMap<>();

  Usage(Map<String, Program> processes, Rest rest, Path data) throws IOException {
    for (var process : processes.entrySet()) {
      measure(process.getKey(), process.getValue());
    }
    String metrics = new String(rest.download("/metrics").body(), StandardCharsets.UTF_8);
    long closed = sum(CLOSED, metrics);
    long counted = sum(BUDGET, metrics) - closed * CLOSED_BYTES;
    assertThat(counted).isPositive();
    put("closed connections", closed, 50); // They expire some forty at a time.
    put("counted as stored or queued, less those, KiB", counted >> 10, 16);
    try (Stream<Path> files = Files.walk(data.resolve("workers"))) {
      put("workers' files", files.count(), 0);
    }
  }

  /** The figures that rose by more than their slack. */
  List<String> grownSince(Usage before) {
    return figures.keySet().stream()
        .filter(name -> growth(name, before) > figures.get(name).slack)
        .toList();
  }

  String table(Usage before) {
    var table = new StringBuilder("| What | After warm-up | At the end | May rise by | |\n");
    table.append("| --- | --- | --- | --- | --- |\n");
    List<String> grown = grownSince(before);
    figures.forEach(
        (name, now) ->
            table.append(
                "| %s | %,d | %,d | %,d | %s |%n"
                    .formatted(
                        name,
                        before.figures.get(name).value,
                        now.value,
                        now.slack,
                        grown.contains(name) ? "GREW" : "ok")));
    table.append("\nThe classes that grew most, in bytes:\n");
    Map<String, Long> growth = new HashMap<>(bytesByClass);
    before.bytesByClass.forEach((name, bytes) -> growth.merge(name, -bytes, Long::sum));
    growth.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(15)
        .forEach(each -> table.append("%,12d %s%n".formatted(each.getValue(), each.getKey())));
    return table.toString();
  }

  private static long sum(Pattern series, String metrics) {
    return (long)
        series.matcher(metrics).results().mapToDouble(m -> Double.parseDouble(m.group(1))).sum();
  }

  private long growth(String name, Usage before) {
    return figures.get(name).value - before.figures.get(name).value;
  }

  private void measure(String name, Program process) throws IOException {
    long live = 0;
    long virtualThreads = 0;
    for (var line : CLASS.matcher(Tools.jcmd(process, "GC.class_histogram")).results().toList()) {
      if (line.group(3).contains("jdk.internal.vm.Filler")) {
        continue; // Dead space that the collector chose not to compact.
      }
      long bytes = Long.parseLong(line.group(2));
      live += bytes;
      bytesByClass.merge(name + ": " + line.group(3), bytes, Long::sum);
      if (line.group(3).equals("java.lang.VirtualThread")) {
        virtualThreads = Long.parseLong(line.group(1));
      }
    }
    Map<String, Long> committed = Tools.committedBytes(process);
    long direct = committed.remove("Other");
    committed.keySet().removeAll(NOT_NATIVE);
    Path proc = Path.of("/proc/" + process.pid());
    put(name + ": live heap, KiB", live >> 10, 2_048);
    put(name + ": native, KiB", committed.values().stream().mapToLong(b -> b).sum() >> 10, 8_192);
    put(name + ": direct, KiB", direct >> 10, 4_608); // Netty's pool grows by 4 MiB.
    put(name + ": threads", proc.resolve("task").toFile().list().length, 6);
    put(name + ": virtual threads", virtualThreads, 32);
    put(name + ": mappings", Files.readAllLines(proc.resolve("maps")).size(), 40);
    put(name + ": descriptors", proc.resolve("fd").toFile().list().length, 8);
  }

  private void put(String name, long value, long slack) {
    figures.put(name, new Figure(value, slack));
  }
}
