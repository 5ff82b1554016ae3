package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Brings a fabric up, and reroutes it, under ibsim with OpenSM and under Weft. */
record BringUpBenchmark(int runs, OpenSmRuns openSm, Ratios table) {
  private static final double MIB = 1 << 20;
  private static final int LATER_CUTS = 5;

  private record Run(
      double importSeconds, double firstCutSeconds, double laterCutSeconds, double grownMib) {}

  void run(String name, Path topology, String... engines) throws IOException {
    byte[] file = Files.readAllBytes(topology);
    List<Run> ours = Stream.generate(() -> weft(file)).limit(runs).toList();
    for (String engine : engines) {
      JsonNode peer = openSm.of(topology, engine);
      String work = name + ", beside " + engine + ": ";
      table.add(
          work + "up, s",
          DoubleStream.of(openSm.upSeconds(topology, engine)),
          ours.stream().mapToDouble(Run::importSeconds));
      table.add(
          work + "first cut, s",
          sum(peer, "/routing_s"),
          ours.stream().mapToDouble(Run::firstCutSeconds));
      table.add(
          work + "later cuts, s",
          sum(peer, "/routing_s"),
          ours.stream().mapToDouble(Run::laterCutSeconds));
      table.add(
          work + "memory, MiB",
          sum(peer, "/opensm/peak_rss_mib", "/ibsim/peak_rss_mib"),
          ours.stream().mapToDouble(Run::grownMib));
    }
  }

  private static DoubleStream sum(JsonNode peer, String... fields) {
    return DoubleStream.of(Stream.of(fields).mapToDouble(field -> peer.at(field).asDouble()).sum());
  }

  /** Each run is a new process, so this is the first import that it sees. */
  private static Run weft(byte[] file) {
    int port = Program.freePorts();
    try (var weft =
        new Program(
            Program.ROOT,
            Map.of("WEFT_JAVA_OPTS", "-XX:NativeMemoryTracking=summary"),
            List.of("./weft", "up", "--ephemeral", "--port", "" + port))) {
      weft.awaitOutput("Weft is up.");
      var rest = new Rest("http://127.0.0.1:" + port, Map.of());
      rest.get("fabrics");
      Map<String, Long> before = liveBytes(weft);

      double up = Ratios.seconds(() -> rest.tryUpload("fabrics:import?id=f", file).ok());
      List<String> hosts =
          rest.get("fabrics/f/nodes?pageSize=10000")
              .get("nodes")
              .valueStream()
              .filter(node -> node.get("type").asString().equals("CA"))
              .map(End::name)
              .toList();
      double firstCut = cut(rest, hosts.getFirst(), hosts.getLast());
      double grown = grownMib(before, liveBytes(weft));
      double laterCuts = 0;
      for (int i = 1; i <= LATER_CUTS; i++) {
        rest.post("fabrics/f/faults:reset", "{}");
        laterCuts += cut(rest, hosts.get(i * hosts.size() / (2 * LATER_CUTS)), hosts.getLast());
      }
      return new Run(up, firstCut, laterCuts / LATER_CUTS, grown);
    }
  }

  /** Times cutting the second hop between two far hosts, so that the cable is one in use. */
  private static double cut(Rest rest, String from, String to) {
    String port =
        rest.get("fabrics/f:trace?from=" + from + "&to=" + to).at("/egressPorts/1").asString();
    assertThat(rest.get(port).get("peer").asString()).doesNotStartWith(to);
    return Ratios.seconds(
        () -> rest.post("fabrics/f/faults", "{'fabricPort': '%s', 'linkDown': {}}", port));
  }

  /** Bytes in the heap's live objects, and those committed for each of the JVM's other uses. */
  private static Map<String, Long> liveBytes(Program weft) {
    long live = Tools.liveHeapBytes(weft);
    Map<String, Long> bytes = Tools.committedBytes(weft);
    bytes.put("Java Heap", live);
    return bytes;
  }

  /** A use that shrinks, as the compiler's does after the start, offsets nothing. */
  private static double grownMib(Map<String, Long> before, Map<String, Long> after) {
    return after.keySet().stream()
            .mapToLong(use -> Math.max(0, after.get(use) - before.getOrDefault(use, 0L)))
            .sum()
        / MIB;
  }
}
