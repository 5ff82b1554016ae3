package dev.weft.it.bench;

import dev.weft.it.rig.Program;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** {@code ./weft bench}: times Weft beside its peers, in one run, and prints the ratios. */
public final class Benchmarks {
  private Benchmarks() {}

  public static void main(String[] arguments) throws IOException {
    Path scratch = Files.createDirectories(Program.ROOT.resolve("it-tests/target/bench"));
    System.out.print(run(scratch, 5, 36, 11_664, SharedFiles.get("topologies/ranger-sdr.topo.gz")));
  }

  static String run(Path scratch, int runs, int radix, int hosts, Path irregular)
      throws IOException {
    Path tree = scratch.resolve("fat-tree.topo");
    Files.writeString(tree, Tools.shared("fat-tree", "" + radix, "" + hosts));
    String treeName = "%,d hosts".formatted(hosts);
    var table = new Ratios();
    var bringUp = new BringUpBenchmark(scratch, runs, table);
    bringUp.run(treeName, tree, "ftree", "minhop");
    bringUp.run(irregular.getFileName().toString().replaceAll("\\..*", ""), irregular, "minhop");
    new ToolsBenchmark(scratch, runs, table).run(treeName, tree);
    return table.toString();
  }
}
