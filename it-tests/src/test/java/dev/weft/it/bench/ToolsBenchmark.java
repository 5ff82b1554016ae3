package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.MadSocket;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.DoubleStream;

/** Reads a whole fabric that is up: with stock tools from ibsim, and from Weft. */
record ToolsBenchmark(Path scratch, int runs, Ratios table) {
  private static final String QUERY_ERRORS = "ibqueryerrors --skip-sl";

  void run(String name, Path topology) throws IOException {
    double[] discover;
    double[] queryErrors;
    var environment =
        Map.of(
            "IBSIM_SOCKNAME", "ibsim-" + UUID.randomUUID(),
            "OSM_TMP_DIR", scratch.toString(),
            "OSM_CACHE_DIR", scratch.toString());
    String command = "ibsim -s -n -N 16384 -S 2048 -P 131072 -L 49152 " + topology.getFileName();
    try (var _ = new Program(scratch, environment, List.of(command.split(" ")))) {
      // A tool waits for its server by itself.
      var ibsim = new MadSocket("", scratch, environment);
      ibsim.start("opensm --once -R ftree -f opensm.log").succeeded();
      discover = time(() -> discover(ibsim)).toArray();
      queryErrors = time(() -> queryErrors(ibsim)).toArray();
    }
    try (var weft = new WeftUp("--ephemeral")) {
      Rest rest = weft.rest();
      rest.tryUpload("fabrics:import?id=f", Files.readAllBytes(topology)).ok();
      List<String> curl = List.of("curl", "-fsS", "-o", "/dev/null");
      String metrics = rest.baseUrl() + "/v1/fabrics/f/metrics";
      table.add(
          name + ": a scrape beside ibqueryerrors, s",
          DoubleStream.of(queryErrors),
          time(() -> Tools.run(curl, metrics)));
      table.add(
          name + ": the same, gzipped, s",
          DoubleStream.of(queryErrors),
          time(() -> Tools.run(curl, "-H", "Accept-Encoding: gzip", metrics)));
      var socket = MadSocket.local(rest, "fabrics/f", scratch);
      table.add(
          name + ": ibnetdiscover, s", DoubleStream.of(discover), time(() -> discover(socket)));
      table.add(
          name + ": ibqueryerrors, s",
          DoubleStream.of(queryErrors),
          time(() -> queryErrors(socket)));
    }
  }

  private static void discover(MadSocket socket) {
    assertThat(socket.run("ibnetdiscover")).contains("caguid=");
  }

  private static void queryErrors(MadSocket socket) {
    assertThat(socket.finish(QUERY_ERRORS).output()).contains("ports checked");
  }

  private DoubleStream time(Runnable work) {
    return DoubleStream.generate(() -> Ratios.seconds(work)).limit(runs);
  }
}
