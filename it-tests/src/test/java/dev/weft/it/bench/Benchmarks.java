package dev.weft.it.bench;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** {@code ./weft bench [NAME...]}: times Weft beside its peers, and prints the ratios. */
public final class Benchmarks {
  private static final int RUNS = 5;

  private interface Benchmark {
    void run(Ratios table) throws IOException;
  }

  private Benchmarks() {}

  public static void main(String[] arguments) throws IOException {
    Path scratch = Files.createDirectories(Program.ROOT.resolve("it-tests/target/bench"));
    Map<String, Benchmark> all = new LinkedHashMap<>();
    all.put(
        "fabric",
        table ->
            fabric(
                scratch,
                RUNS,
                36,
                11_664,
                SharedFiles.get("topologies/ranger-sdr.topo.gz"),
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
        });
    all.put(
        "idle",
        table -> {
          try (var weft = new WeftUp("--ephemeral")) {
            new InfinibandBenchmark(weft, RUNS, 1, table).idle(100_000);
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

  static void fabric(Path scratch, int runs, int radix, int hosts, Path irregular, Ratios table)
      throws IOException {
    Path tree = scratch.resolve("fat-tree.topo");
    Files.writeString(tree, Tools.shared("fat-tree", "" + radix, "" + hosts));
    String treeName = "%,d hosts".formatted(hosts);
    var bringUp = new BringUpBenchmark(scratch, runs, table);
    bringUp.run(treeName, tree, "ftree", "minhop");
    bringUp.run(irregular.getFileName().toString().replaceAll("\\..*", ""), irregular, "minhop");
    new ToolsBenchmark(scratch, runs, table).run(treeName, tree);
  }
}
