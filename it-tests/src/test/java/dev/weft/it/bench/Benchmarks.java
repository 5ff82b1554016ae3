package dev.weft.it.bench;

import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.SharedFiles;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.FileSystemUtils;

/** {@code ./weft bench [NAME...]}: times Weft beside its peers, and prints the ratios. */
public final class Benchmarks {
  private static final String USUAL_JVM = "-XX:TieredStopAtLevel=4 -XX:-UseSerialGC";
  private static final int RUNS = 5;

  private interface Benchmark {
    void run(Ratios table) throws IOException;
  }

  private Benchmarks() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path scratch = Files.createDirectories(Program.ROOT.resolve("it-tests/target/bench"));
    if (arguments.length > 0 && arguments[0].equals("soak")) {
      System.exit(Soak.command(List.of(arguments).subList(1, arguments.length), scratch));
    }
    if (arguments.length > 0 && arguments[0].equals("scale")) {
      System.exit(Scale.command(List.of(arguments).subList(1, arguments.length)));
    }
    var openSm = new OpenSmRuns(scratch);
    Map<String, Benchmark> all = new LinkedHashMap<>();
    all.put(
        "start",
        table -> {
          var benchmark = new StartBenchmark(scratch, RUNS, openSm, table);
          benchmark.run(24, 3_456);
          benchmark.run(36, 11_664);
        });
    all.put(
        "fabric",
        table ->
            fabric(
                scratch,
                RUNS,
                36,
                11_664,
                SharedFiles.get("topologies/ranger-sdr.topo.gz"),
                openSm,
                table));
    all.put(
        "tcp",
        table -> {
          try (var weft = new WeftUp("--ephemeral")) {
            TcpBenchmark.run(weft, RUNS, 1, table);
          }
        });
    all.put(
        "ib",
        table -> {
          try (var weft = new WeftUp("--ephemeral")) {
            new InfinibandBenchmark(weft, RUNS, 1, table).rates(36, 11_664);
          }
          twoWorkers(table);
        });
    all.put(
        "idle",
        table -> {
          try (var weft = new WeftUp("--ephemeral")) {
            new InfinibandBenchmark(weft, RUNS, 1, table).idle(100_000);
          }
        });
    all.put("calls", Benchmarks::calls);
    all.put(
        "stream",
        table -> {
          try (var weft = new WeftUp("--ephemeral")) {
            StreamBenchmark.run(weft, RUNS, 2, table);
          }
        });
    List<String> chosen = arguments.length == 0 ? List.copyOf(all.keySet()) : List.of(arguments);
    if (!all.keySet().containsAll(chosen)) {
      System.err.println("weft: the benchmarks are " + String.join(", ", all.keySet()) + ".");
      System.exit(2);
    }
    var table = new Ratios();
    for (String name : chosen) {
      all.get(name).run(table);
    }
    System.out.print(table);
  }

  private static void twoWorkers(Ratios table) throws IOException {
    Path folder = Files.createTempDirectory("weft-bench-");
    try (var cluster = Cluster.in(folder).with(2, "device").javaOptions(USUAL_JVM).start()) {
      cluster.awaitWorkers(2);
      InfinibandBenchmark.acrossWorkers(cluster.rest(), RUNS, 1, table);
    } finally {
      FileSystemUtils.deleteRecursively(folder);
    }
  }

  private static void calls(Ratios table) throws IOException {
    Path folder = Files.createTempDirectory("weft-bench-");
    try {
      var benchmark = new CallsBenchmark(new Pgbench(folder), 64, 5, RUNS, 3, table);
      try (var weft = new WeftUp("--database=" + TestDatabase.create(), "--data=" + folder)) {
        benchmark.run("One JVM", weft.rest());
      }
      try (var cluster = Cluster.in(folder).javaOptions(USUAL_JVM).start()) {
        cluster.awaitReady();
        benchmark.run("Four processes", cluster.rest());
      }
    } finally {
      FileSystemUtils.deleteRecursively(folder);
    }
  }

  static void fabric(
      Path scratch, int runs, int radix, int hosts, Path irregular, OpenSmRuns openSm, Ratios table)
      throws IOException {
    Path tree = Tools.fatTree(scratch, radix, hosts);
    String treeName = "%,d hosts".formatted(hosts);
    var bringUp = new BringUpBenchmark(runs, openSm, table);
    bringUp.run(treeName, tree, "ftree", "minhop");
    bringUp.run(irregular.getFileName().toString().replaceAll("\\..*", ""), irregular, "minhop");
    new ToolsBenchmark(scratch, runs, table).run(treeName, tree);
  }
}
