package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.NodeExporter;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Series;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code weft sysfs}, and the node_exporter that reads it. */
class SysfsTest {
  private static final String RAILS = "{'railOptimized': {'hosts': 10, 'rails': 2, 'radix': 16}}";

  @TempDir Path folder;

  @Test
  void theTreeFollowsAHostThroughARestart() throws IOException {
    String secret = "a-token-for-this-test";
    String token = "--token-file=" + Files.writeString(folder.resolve("token"), secret);
    try (var weft = new WeftUp("--data", folder.resolve("weft").toString(), token)) {
      Rest rest = weft.rest().with("Authorization", "Bearer " + secret);
      String fabric = name(rest.post("fabrics", RAILS));
      String port = fabric + "/nodes/node01%20mlx5_0/ports/1";
      String adapter = "{'model': 'ib', 'fabric': '%s', 'node': '%s mlx5_0'}";
      String a = name(rest.post("adapters", adapter, fabric, "node01"));
      String b = name(rest.post("adapters", adapter, fabric, "node02"));
      try (Program sysfs = NodeExporter.sysfs(weft, "node01", folder, token, "--interval", "0.1")) {
        sysfs.awaitOutput(" shows ");
        assertThat(devices()).containsExactlyInAnyOrder("mlx5_0", "mlx5_1");
        assertThat(file("state")).hasContent("4: ACTIVE");
        assertThat(file("phys_state")).hasContent("5: LinkUp");
        assertThat(file("rate")).hasContent("400 Gb/sec (4X NDR)");
        assertThat(file("../../node_guid")).hasContent("0200:0002:0000:0000");
        assertThat(folder.resolve("class/infiniband/mlx5_1/ports/1/hw_counters")).doesNotExist();

        Program second = NodeExporter.sysfs(weft, "node02", folder, token, "--once");
        assertThat(second.exitCode()).isEqualTo(1);
        assertThat(second.output()).contains("another weft sysfs");

        End.listen(rest, a, true);
        End end = End.connect(rest, b, a);
        end.roundTrip(end.peer().register(1 << 16), 1);
        eventually(
            () -> {
              assertThat(file("hw_counters/rx_write_requests")).hasContent("1");
              assertThat(file("hw_counters/rx_read_requests")).hasContent("1");
              assertThat(file("counters/port_rcv_data"))
                  .hasContent(rest.get(port).at("/counters/portRcvData").asString());
            });

        weft.killAndRestart();
        rest.post(
            port + ":presetCounters",
            "{'counters': {'portXmitData': '18446744073709551615', 'linkDownedCounter': 300}}");
        rest.post(fabric + "/faults", "{'fabricPort': '%s', 'linkDown': {}}", name(rest.get(port)));
        eventually(
            () -> {
              assertThat(file("state")).hasContent("1: DOWN");
              assertThat(file("counters/link_downed")).hasContent("255");
              assertThat(file("counters/port_xmit_data")).hasContent("18446744073709551615");
            });
      }

      String other = name(rest.post("fabrics", RAILS));
      Program unsure = NodeExporter.sysfs(weft, "node01", folder, token, "--once");
      assertThat(unsure.exitCode()).isEqualTo(1);
      assertThat(unsure.output()).contains(fabric, other, "--fabric");
    }
  }

  @Test
  void onEthernetARoceAdapterIsACaAndAnIwarpOneAnRnic() {
    WeftUp weft = WeftUp.shared();
    Rest rest = weft.rest();
    String fabric = name(rest.post("fabrics", "{'linkLayer': 'ETHERNET', " + RAILS.substring(1)));
    String adapter = "{'model': '%s', 'fabric': '%s', 'node': 'node01 %s'}";
    rest.post("adapters", adapter, "roce", fabric, "mlx5_0");
    rest.post("adapters", adapter, "iwarp", fabric, "mlx5_1");

    NodeExporter.sysfs(weft, "node01", folder, "--fabric", fabric, "--once").succeeded();

    assertThat(file("link_layer")).hasContent("Ethernet");
    assertThat(file("../../node_type")).hasContent("1: CA");
    assertThat(folder.resolve("class/infiniband/mlx5_1/node_type")).hasContent("4: RNIC");
    rest.delete(fabric + "?force=true");
  }

  @Test
  void aDescriptionCannotSteerAPath() throws IOException {
    WeftUp weft = WeftUp.shared();
    String file =
        """
        Switch 4 "leaf"
        [1] "n1 ../../out"[1]
        [2] "n1 .."[1]
        [3] "n10 mlx5_0"[1]

        Hca 1 "n1 ../../out"
        [1] "leaf"[1]

        Hca 1 "n1 .."
        [1] "leaf"[2]

        Hca 1 "n10 mlx5_0"
        [1] "leaf"[3]
        """;
    String fabric = name(weft.rest().tryUpload("fabrics:import", file.getBytes(UTF_8)).ok());

    NodeExporter.sysfs(weft, "n1", folder, "--fabric", fabric, "--once").succeeded();

    assertThat(devices()).hasSize(2).allMatch(name -> name.matches("hca\\.0x\\p{XDigit}{16}"));
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("class", ".weft-sysfs");
    weft.rest().delete(fabric);
  }

  @Test
  @Tag("interop")
  void nodeExporterNeverFailsWhileTrafficAndFaultsRun() {
    Rest rest = WeftUp.shared().rest();
    String fabric = name(rest.post("fabrics", RAILS));
    String port = name(rest.get(fabric + "/nodes/node01%20mlx5_1/ports/1"));
    rest.post(fabric + "/traffic", "{'pattern': 'ALL_TO_ALL'}");
    rest.post(fabric + "/faults", "{'fabricPort': '%s', 'symbolErrors': {'perSecond': 500}}", port);
    try (var exporter = new NodeExporter(WeftUp.shared(), fabric, "node01", folder)) {
      Set<Long> sent = new HashSet<>();
      for (int round = 0; round < 8; round++) {
        String cut =
            name(rest.post(fabric + "/faults", "{'fabricPort': '%s', 'linkDown': {}}", port));
        scrapeUntilState(exporter, 1, sent);
        rest.delete(cut);
        scrapeUntilState(exporter, 4, sent);
      }
      assertThat(sent).hasSizeGreaterThan(8);

      rest.post(fabric + "/faults", "{'node': 'node01 mlx5_0', 'unresponsiveHost': {}}");
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> exporter.scrape().with("_total{", "mlx5_0").isEmpty());
      Series series = exporter.scrape();
      assertThat(file("counters/symbol_error")).hasContent("N/A (no PMA)");
      assertThat(series.with("_total{", "mlx5_1")).hasSize(21);
      assertThat(series.one("symbol_error", "mlx5_1")).isPositive();
      assertThat(series.one("rate_bytes_per_second", "mlx5_1")).isEqualTo(50_000_000_000L);
    }
    rest.delete(fabric);
  }

  /** A failed scrape is not tried again. */
  private static void scrapeUntilState(NodeExporter exporter, int state, Set<Long> sent) {
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              Series series = exporter.scrape();
              sent.add(series.one("port_data_transmitted_bytes", "mlx5_0"));
              return series.one("infiniband_state_id", "mlx5_1") == state;
            });
  }

  private static void eventually(ThrowingRunnable check) {
    await().atMost(Duration.ofMinutes(1)).untilAsserted(check);
  }

  private Path file(String path) {
    return folder.resolve("class/infiniband/mlx5_0/ports/1/" + path);
  }

  private Iterable<String> devices() throws IOException {
    try (Stream<Path> all = Files.list(folder.resolve("class/infiniband"))) {
      return all.map(path -> path.getFileName().toString()).toList();
    }
  }
}
