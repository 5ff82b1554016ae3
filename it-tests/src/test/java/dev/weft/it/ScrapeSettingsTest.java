package dev.weft.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Prometheus;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compose's own prometheus.yml, in a real Prometheus. */
@Tag("interop")
class ScrapeSettingsTest {
  private final Rest rest = WeftUp.shared().rest();
  private final Prometheus prometheus = new Prometheus(Program.freePorts());

  @Test
  void aLargeFabricGetsMoreTime(@TempDir Path folder) throws IOException {
    rest.post("fabrics", "{'id': 'scrape-small', 'fatTree': {'radix': 4, 'hosts': 4}}");
    rest.post("fabrics", "{'id': 'scrape-large', 'fatTree': {'radix': 64, 'hosts': 1024}}");
    String settings =
        Files.readString(Program.ROOT.resolve("deploy/monitoring/prometheus.yml"))
            .replace("http://gateway:8470", rest.baseUrl())
            .replace("credentials_file: /run/weft/read/token", "credentials: unused");

    try (var _ = prometheus.startWith(settings, folder)) {
      await()
          .atMost(Duration.ofSeconds(90))
          .ignoreExceptions()
          .untilAsserted(
              () -> assertThat(timeouts()).contains("scrape-small 5s", "scrape-large 25s"));
    } finally {
      rest.delete("fabrics/scrape-small");
      rest.delete("fabrics/scrape-large");
    }
  }

  private List<String> timeouts() {
    return prometheus
        .api("targets")
        .get("activeTargets")
        .valueStream()
        .map(
            each ->
                each.at("/labels/fabric").asString("") + " " + each.get("scrapeTimeout").asString())
        .toList();
  }
}
