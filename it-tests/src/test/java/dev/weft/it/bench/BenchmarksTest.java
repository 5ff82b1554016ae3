package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.cli.Run;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.SharedFiles;
import dev.weft.testkit.TestDatabase;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Only that they run: a shared machine's timings prove nothing. */
@Tag("interop")
class BenchmarksTest {
  private final Ratios table = new Ratios();

  @Test
  void tcpRunsBriefly() {
    TcpBenchmark.run(WeftUp.shared(), 1, 0.01, table);

    assertThat(table.toString())
        .contains("64 B writes", "4 KiB writes", "1 MiB reads", "1 MiB writes");
  }

  @Test
  void infinibandRunsBriefly() {
    var benchmark = new InfinibandBenchmark(WeftUp.shared(), 1, 0.01, table);
    benchmark.rates(4, 16);
    benchmark.idle(20);

    assertThat(table.toString()).contains("1 MiB reads", "on 16 hosts", "20 idle QPs: bytes each");
  }

  @Test
  void callsRunBriefly(@TempDir Path scratch) throws Exception {
    // The counts are checked against metrics of the whole program, so it cannot be a shared one.
    try (var weft = new WeftUp("--database=" + TestDatabase.create(), "--data=" + scratch)) {
      new CallsBenchmark(new Pgbench(scratch), 4, 0, 1, 1, table).run("One JVM", weft.rest());
      var pass = new Growth.Pass(weft, false);
      DeviceScale.restart(weft, 100, pass); // Nor may a shared one be restarted.
      assertThat(pass.rows()).contains("Kill Weft, and start it again");
    }

    assertThat(table.toString()).contains("QPs created,", "in batches", "iWARP", "InfiniBand");
  }

  @Test
  void fabricScaleRunsTiny() throws Exception {
    var pass = new Growth.Pass(WeftUp.shared(), false);
    FabricScale.run(WeftUp.shared(), 40, pass);

    assertThat(pass.rows()).contains("Generate a torus", "UFM: links", "Delete the fabrics of 8");
  }

  @Test
  void deviceScaleRunsTiny() {
    var pass = new Growth.Pass(WeftUp.shared(), false);
    DeviceScale.run(WeftUp.shared(), 100, pass);

    assertThat(pass.rows()).contains("List the QPs", "Read them over gRPC", "Delete them");
  }

  @Test
  void clientScaleRunsTiny() throws Exception {
    var pass = new Growth.Pass(WeftUp.shared(), false);
    new ClientScale((rest, line) -> Run.against(rest, line).ok()).run(WeftUp.shared(), 40, pass);

    assertThat(pass.rows()).contains("weft fabric ports LAB", "A stream of events, gRPC");
  }

  @Test
  void dashboardScaleRunsTiny() throws Exception {
    var pass = new Growth.Pass(WeftUp.shared(), false);
    DashboardScale.run(WeftUp.shared(), 40, pass);

    assertThat(pass.rows()).contains("Dashboard, first visit", "Dashboard, events");
  }

  @Test
  void streamRunsBriefly() {
    StreamBenchmark.run(WeftUp.shared(), 1, 0.01, table);

    assertThat(table.toString()).contains("stream, iWARP", "stream, InfiniBand");
  }

  @Test
  void startRunsOnASmallFabric(@TempDir Path scratch) throws Exception {
    new StartBenchmark(scratch, 1, new OpenSmRuns(scratch), table).run(4, 16);

    assertThat(table.toString()).contains("16 hosts", "from the start", "from a first start");
  }

  @Test
  void fabricRunsOnSmallFabrics(@TempDir Path scratch) throws Exception {
    Benchmarks.fabric(
        scratch,
        1,
        8,
        128,
        SharedFiles.get("topologies/k4-n3.topo"),
        new OpenSmRuns(scratch),
        table);

    assertThat(table.toString())
        .contains("beside ftree: up", "k4-n3, beside minhop: memory", "128 hosts: ibnetdiscover");
  }
}
