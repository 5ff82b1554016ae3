package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Debian's node_exporter on loopback, reading the tree that {@code weft sysfs} keeps. */
public final class NodeExporter implements AutoCloseable {
  private final int port = Program.freePorts();
  private final Program sysfs;
  private final Program exporter;

  public NodeExporter(Deployment weft, String fabric, String host, Path folder) {
    sysfs = sysfs(weft, host, folder, "--fabric", fabric, "--interval", "0.05");
    sysfs.awaitOutput(" shows ");
    try {
      exporter =
          new Program(
              folder,
              Map.of(),
              List.of(
                  "prometheus-node-exporter",
                  "--path.sysfs=" + folder,
                  "--collector.disable-defaults",
                  "--collector.infiniband",
                  "--web.disable-exporter-metrics",
                  "--web.listen-address=127.0.0.1:" + port));
    } catch (UncheckedIOException missing) {
      sysfs.close();
      throw missing;
    }
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreException(UncheckedIOException.class)
        .until(() -> rest().tryGet("/").status() == 200);
  }

  /** Starts {@code ./weft sysfs}. */
  public static Program sysfs(Deployment weft, String host, Path folder, String... options) {
    var command =
        Stream.of("./weft", "sysfs", host, folder.toString(), "--server", weft.rest().baseUrl());
    return new Program(Program.ROOT, Map.of(), Stream.concat(command, Stream.of(options)).toList());
  }

  /** Fails if the InfiniBand collector does. The tree lags the fabric a little. */
  public Series scrape() {
    Series series = Series.scrape(rest(), "/metrics");
    assertThat(series.one("node_scrape_collector_success")).as(exporter::output).isEqualTo(1);
    return series;
  }

  @Override
  public void close() {
    try (sysfs) {
      exporter.close();
    }
  }

  private Rest rest() {
    return new Rest("http://127.0.0.1:" + port, Map.of());
  }
}
