package dev.weft.it.bench;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Brings a fabric up, and reroutes it, under ibsim with OpenSM and under Weft. */
record BringUpBenchmark(Path scratch, int runs, Ratios table) {
  private static final double MIB = 1 << 20;

  private record Run(double importSeconds, double cutSeconds, double grownMib) {}

  void run(String name, Path topology, String... engines) throws IOException {
    List<JsonNode> peers = Stream.of(engines).map(engine -> openSm(topology, engine)).toList();
    byte[] file = Files.readAllBytes(topology);
    List<Run> ours = new ArrayList<>();
    for (int i = 0; i < runs; i++) {
      ours.add(weft(file));
    }
    table.add(
        name + ": up, s",
        sums(peers, "/load_s", "/subnet_up_s"),
        ours.stream().mapToDouble(Run::importSeconds));
    table.add(
        name + ": reroute, s",
        sums(peers, "/routing_s"),
        ours.stream().mapToDouble(Run::cutSeconds));
    table.add(
        name + ": memory, MiB",
        sums(peers, "/opensm/peak_rss_mib", "/ibsim/peak_rss_mib"),
        ours.stream().mapToDouble(Run::grownMib));
  }

  private static DoubleStream sums(List<JsonNode> peers, String... fields) {
    return peers.stream()
        .mapToDouble(peer -> Stream.of(fields).mapToDouble(f -> peer.at(f).asDouble()).sum());
  }

  private JsonNode openSm(Path topology, String engine) {
    String out = scratch.resolve("opensm").toString();
    return JsonMapper.shared()
        .readTree(Tools.shared("opensm-baseline", topology.toString(), engine, out, "--no-dump"));
  }

  /** Each run is a new process, so these are the first import and the first cut that it sees. */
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
      double before = liveMib(weft);

      double up = Ratios.seconds(() -> rest.tryUpload("fabrics:import?id=f", file).ok());
      String cable = portBetweenSwitches(rest);
      double cut =
          Ratios.seconds(
              () -> rest.post("fabrics/f/faults", "{'fabricPort': '%s', 'linkDown': {}}", cable));
      return new Run(up, cut, liveMib(weft) - before);
    }
  }

  /** The second hop of a route between two far hosts, so that the cable is one in use. */
  private static String portBetweenSwitches(Rest rest) {
    List<String> hosts =
        rest.get("fabrics/f/nodes?pageSize=2000")
            .get("nodes")
            .valueStream()
            .filter(node -> node.get("type").asString().equals("CA"))
            .map(End::name)
            .toList();
    return rest.get("fabrics/f:trace?from=" + hosts.getFirst() + "&to=" + hosts.getLast())
        .at("/egressPorts/1")
        .asString();
  }

  /** The heap's live objects, and all that the JVM has committed outside the heap. */
  private static double liveMib(Program weft) {
    long heap = number(Tools.jcmd(weft, "GC.class_histogram"), "Total +\\d+ +(\\d+)");
    String summary = Tools.jcmd(weft, "VM.native_memory", "scale=b");
    long all = number(summary, "Total: reserved=\\d+, committed=(\\d+)");
    return (heap + all - number(summary, "Java Heap \\(reserved=\\d+, committed=(\\d+)")) / MIB;
  }

  private static long number(String text, String pattern) {
    return Long.parseLong(
        Pattern.compile(pattern).matcher(text).results().findFirst().orElseThrow().group(1));
  }
}
