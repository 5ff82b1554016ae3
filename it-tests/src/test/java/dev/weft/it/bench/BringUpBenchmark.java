package dev.weft.it.bench;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Brings fabrics up under ibsim with OpenSM and under Weft, in one run, and prints the ratios. */
public final class BringUpBenchmark {
  private static final double MIB = 1 << 20;

  private final Path scratch;
  private final int runs;

  private record Run(double importSeconds, double cutSeconds, double grownMib) {}

  BringUpBenchmark(Path scratch, int runs) {
    this.scratch = scratch;
    this.runs = runs;
  }

  public static void main(String[] arguments) throws IOException {
    Path scratch = Files.createDirectories(Program.ROOT.resolve("it-tests/target/bench"));
    System.out.print(
        new BringUpBenchmark(scratch, 3)
            .table(36, 11_664, SharedFiles.get("topologies/ranger-sdr.topo.gz")));
  }

  String table(int radix, int hosts, Path irregular) throws IOException {
    Path tree = scratch.resolve("fat-tree.topo");
    Files.writeString(tree, tool("fat-tree", "" + radix, "" + hosts));
    List<JsonNode> treePeers = List.of(openSm(tree, "ftree"), openSm(tree, "minhop"));
    List<JsonNode> irregularPeers = List.of(openSm(irregular, "minhop"));
    List<Run> treeRuns = new ArrayList<>();
    List<Run> irregularRuns = new ArrayList<>();
    for (int i = 0; i < runs; i++) {
      treeRuns.add(weft(tree));
      irregularRuns.add(weft(irregular));
    }

    ToDoubleFunction<JsonNode> up =
        p -> p.get("load_s").asDouble() + p.get("subnet_up_s").asDouble();
    ToDoubleFunction<JsonNode> routing = p -> p.get("routing_s").asDouble();
    ToDoubleFunction<JsonNode> memory =
        p -> p.at("/opensm/peak_rss_mib").asDouble() + p.at("/ibsim/peak_rss_mib").asDouble();
    String name = irregular.getFileName().toString().replaceAll("\\..*", "");
    return "| Work | ibsim and OpenSM | Weft: median (range) | Ratio |\n| --- | --: | --: | --: |\n"
        + row("%,d hosts: up, s".formatted(hosts), treePeers, up, treeRuns, Run::importSeconds)
        + row(
            "%,d hosts: reroute, s".formatted(hosts), treePeers, routing, treeRuns, Run::cutSeconds)
        + row("%,d hosts: memory, MiB".formatted(hosts), treePeers, memory, treeRuns, Run::grownMib)
        + row(name + ": up, s", irregularPeers, up, irregularRuns, Run::importSeconds)
        + row(name + ": reroute, s", irregularPeers, routing, irregularRuns, Run::cutSeconds);
  }

  private static String row(
      String work,
      List<JsonNode> peers,
      ToDoubleFunction<JsonNode> theirs,
      List<Run> runs,
      ToDoubleFunction<Run> ours) {
    double best = peers.stream().mapToDouble(theirs).min().orElseThrow();
    double[] sorted = runs.stream().mapToDouble(ours).sorted().toArray();
    double median = sorted[sorted.length / 2];
    return "| %s | %.3g | %.3g (%.3g to %.3g) | %.3g |%n"
        .formatted(work, best, median, sorted[0], sorted[sorted.length - 1], best / median);
  }

  private JsonNode openSm(Path topology, String engine) {
    String out = scratch.resolve("opensm").toString();
    return JsonMapper.shared()
        .readTree(tool("opensm-baseline", topology.toString(), engine, out, "--no-dump"));
  }

  /** Each run is a new process, so these are the first import and the first cut that it sees. */
  private static Run weft(Path topology) throws IOException {
    byte[] file = Files.readAllBytes(topology);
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

      long start = System.nanoTime();
      rest.tryUpload("fabrics:import?id=f", file).ok();
      double importSeconds = (System.nanoTime() - start) / 1e9;

      String cable = portBetweenSwitches(rest);
      start = System.nanoTime();
      rest.post("fabrics/f/faults", "{'fabricPort': '%s', 'linkDown': {}}", cable);
      double cutSeconds = (System.nanoTime() - start) / 1e9;
      return new Run(importSeconds, cutSeconds, liveMib(weft) - before);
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
    long heap = number(jcmd(weft, "GC.class_histogram"), "Total +\\d+ +(\\d+)");
    String summary = jcmd(weft, "VM.native_memory", "scale=b");
    long all = number(summary, "Total: reserved=\\d+, committed=(\\d+)");
    return (heap + all - number(summary, "Java Heap \\(reserved=\\d+, committed=(\\d+)")) / MIB;
  }

  private static long number(String text, String pattern) {
    return Long.parseLong(
        Pattern.compile(pattern).matcher(text).results().findFirst().orElseThrow().group(1));
  }

  private static String jcmd(Program weft, String... arguments) {
    return run(List.of(System.getProperty("java.home") + "/bin/jcmd", "" + weft.pid()), arguments);
  }

  private static String tool(String name, String... arguments) {
    return run(List.of("python3", SharedFiles.get("tools/" + name).toString()), arguments);
  }

  private static String run(List<String> program, String... arguments) {
    List<String> command = Stream.concat(program.stream(), Stream.of(arguments)).toList();
    return new Program(Program.ROOT, Map.of(), command).succeeded();
  }
}
