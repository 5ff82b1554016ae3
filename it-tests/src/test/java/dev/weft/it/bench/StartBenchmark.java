package dev.weft.it.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.DoubleStream;
import org.springframework.util.FileSystemUtils;

/** From starting the process, on an empty folder that is kept, to a routed and stored fabric. */
record StartBenchmark(Path scratch, int runs, OpenSmRuns peer, Ratios table) {
  void run(int radix, int hosts) throws IOException {
    Path tree = Tools.fatTree(scratch, radix, hosts);
    byte[] file = Files.readAllBytes(tree);
    double[] usual = new double[runs];
    double[] first = new double[runs];
    for (int i = 0; i < runs; i++) {
      usual[i] = seconds(file, hosts, false);
      first[i] = seconds(file, hosts, true);
    }
    double faster = Math.min(peer.upSeconds(tree, "ftree"), peer.upSeconds(tree, "minhop"));
    String work = "%,d hosts, beside the faster engine: ".formatted(hosts);
    table.add(work + "from the start, s", DoubleStream.of(faster), Arrays.stream(usual));
    table.add(work + "from a first start, s", DoubleStream.of(faster), Arrays.stream(first));
  }

  /** A first start has no AOT cache, and unpacks PostgreSQL. */
  private double seconds(byte[] topology, int hosts, boolean first) throws IOException {
    Path folder = Files.createTempDirectory(scratch, "start-");
    int port = Program.freePorts();
    var rest = new Rest("http://127.0.0.1:" + port, Map.of());
    var up =
        new ProcessBuilder("./weft", "up", "--port=" + port, "--data=" + folder.resolve("data"));
    if (first) {
      up.environment().put("XDG_CACHE_HOME", folder.resolve("cache").toString());
    }
    long start = System.nanoTime();
    // Not a Program, whose polling would add up to a tenth of a second.
    Process weft = up.directory(Program.ROOT.toFile()).redirectErrorStream(true).start();
    try {
      assertThat(weft.inputReader(UTF_8).readLine()).startsWith("Weft is up.");
      rest.tryUpload("fabrics:import?id=f", topology).ok();
      double seconds = (System.nanoTime() - start) / 1e9;
      assertThat(rest.get("fabrics/f").get("caCount").asInt()).isEqualTo(hosts);
      return seconds;
    } finally {
      weft.toHandle().destroy();
      weft.onExit().join();
      FileSystemUtils.deleteRecursively(folder);
    }
  }
}
