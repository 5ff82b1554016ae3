package dev.weft.fabric;

import static dev.weft.fabric.ReferenceToolsTest.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.RouteAnalysis;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Routes as route-check judges them from the exported files, and those that OpenSM makes. */
@Tag("interop")
class RouteCheckTest {
  private static Rig rig;
  @TempDir Path folder;

  @BeforeAll
  static void start() {
    rig = new Rig();
  }

  @AfterAll
  static void stop() {
    rig.close();
  }

  /** The first two limits are 1.25 times the busiest link under OpenSM's dfsssp. */
  @ParameterizedTest
  @CsvSource({
    "ranger-sdr.topo.gz, 10232",
    "dgx-ndr.topo, 1231",
    "cluster-qdr-fdr10.topo, 432",
    "k4-n3.topo, 124",
    "manpage-lmc.topo, 4",
    "two-hosts-sdr.topo, 0",
    "made-chassis-router.topo, 4"
  })
  void aCaptureIsBalancedWithoutACreditLoop(String name, int limit) throws Exception {
    assertSound(imported(name.replaceAll("\\..*", ""), sample(name)), limit);
  }

  @Test
  void aFullTreeCarriesTheLeastPossibleLoadAndAQuarterMoreAfterACut() throws Exception {
    rig.importFile("tree", run("fat-tree", "24", "3456"));
    var routes = new Routes(rig, "tree");
    assertSound(routes, 3444);

    routes.cut("leaf0000", 13);
    assertSound(routes, 4305);
    routes.restoreAll();
    assertThat(routes.analyze().getMaxRoutesPerLink()).isEqualTo(3444);

    routes.cut("spine0000", 13);
    routes.reroute(Engine.BALANCED);
    assertSound(routes, 4305);
    // These tables share little with the first, and the last 5% is not worth moving every route.
    routes.restoreAll();
    assertThat(routes.analyze().getMaxRoutesPerLink()).isLessThanOrEqualTo(3444 * 105 / 100);
  }

  @ParameterizedTest
  @CsvSource({"dgx-ndr.topo, minhop", "k4-n3.topo, updn", "cluster-qdr-fdr10.topo, dfsssp"})
  void aDumpFromOpenSmGivesRouteChecksFigures(String name, String engine) throws Exception {
    Path sample = sample(name);
    run("opensm-baseline", sample.toString(), engine, folder.toString());
    Path dump = folder.resolve("opensm-lfts.dump");
    Routes routes = imported(engine, sample);

    assertThat(routes.load(ByteString.copyFrom(Files.readAllBytes(dump))).getWarningsList())
        .isEmpty();

    assertThat(verdict(routes.analyze()))
        .isEqualTo(run("route-check", sample.toString(), dump.toString()));
  }

  @Test
  void openSmInstallsAnExportedDumpAndDumpFtsReadsItBack() throws Exception {
    Path sample = sample("cluster-qdr-fdr10.topo");
    Routes routes = imported("installed", sample);
    String exported = routes.dump();
    Process ibsim = start("ibsim", "-s", "-n", sample.toString());
    try {
      await()
          .until(() -> Files.readString(folder.resolve("ibsim.out")).contains("simulator ready"));
      finish(
          start(
              "ibsim-run", "opensm", "-o", "-f", "log", "-R", "file", "-U", save(routes, "lfts")));
      finish(start("ibsim-run", "dump_fts"));
    } finally {
      ibsim.destroyForcibly();
    }

    assertThat(routes.load(Files.readString(folder.resolve("ibsim-run.out"))).getWarningsList())
        .isEmpty();
    assertThat(routes.dump()).isEqualTo(exported);
  }

  @Test
  void theAnalysisAgreesOnTablesThatHaveGoneStale() throws Exception {
    Routes routes = imported("stale", sample("k4-n3.topo"));
    routes.load(routes.dump());
    String[] busiest = routes.analyze().getBusiestLinks(0).getPort().split("/", -1);

    routes.cut(busiest[3], Integer.parseInt(busiest[5]));

    assertThat(routes.analyze().getUnreachablePairs()).isPositive();
    assertThat(verdict(routes.analyze())).isEqualTo(routeCheck(routes));
  }

  private void assertSound(Routes routes, int limit) throws Exception {
    RouteAnalysis analysis = routes.analyze();
    String verdict = routeCheck(routes);
    System.out.print(routes.id() + ": " + verdict);
    assertThat(verdict)
        .contains("\"unreachable_pairs\": 0,", "\"credit_loop\": false")
        .isEqualTo(verdict(analysis));
    assertThat(analysis.getMaxRoutesPerLink()).isBetween(analysis.getLowerBound(), limit);
  }

  /** Starts a program on a simulator of this test's own. */
  private Process start(String... command) throws IOException {
    var builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().put("IBSIM_SOCKNAME", folder.getFileName().toString());
    builder.environment().put("OSM_TMP_DIR", folder.toString());
    builder.environment().put("OSM_CACHE_DIR", folder.toString());
    return builder
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve(command[0] + ".out").toFile())
        .start();
  }

  private static void finish(Process process) throws InterruptedException {
    try {
      assertThat(process.waitFor(Duration.ofMinutes(1))).isTrue();
      assertThat(process.exitValue()).isZero();
    } finally {
      process.destroyForcibly();
    }
  }

  private String routeCheck(Routes routes) throws Exception {
    return run("route-check", save(routes, "ibnetdiscover"), save(routes, "lfts"));
  }

  private String save(Routes routes, String format) throws IOException {
    Path file = folder.resolve(format);
    try (OutputStream out = Files.newOutputStream(file)) {
      for (Iterator<HttpBody> chunks = routes.export(format); chunks.hasNext(); ) {
        chunks.next().getData().writeTo(out);
      }
    }
    return file.toString();
  }

  /** An analysis as route-check would print it. */
  private static String verdict(RouteAnalysis analysis) {
    return """
        {"ca_ports": %s, "unreachable_pairs": %s, "max_routes_per_link": %s, "unused_links": %s, \
        "credit_loop": %s}
        """
        .formatted(
            analysis.getHostCount(),
            analysis.getUnreachablePairs(),
            analysis.getMaxRoutesPerLink(),
            analysis.getUnusedLinks(),
            analysis.getCreditLoopsCount() > 0);
  }

  private static Path sample(String name) {
    return SharedFiles.get("topologies/" + name);
  }

  private static Routes imported(String id, Path sample) throws IOException {
    try (InputStream file = Files.newInputStream(sample);
        InputStream in = sample.toString().endsWith(".gz") ? new GZIPInputStream(file) : file) {
      rig.importFile(id, new String(in.readAllBytes(), UTF_8));
    }
    return new Routes(rig, id);
  }
}
