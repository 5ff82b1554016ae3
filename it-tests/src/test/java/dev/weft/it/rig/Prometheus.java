package dev.weft.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** A real Prometheus on loopback. */
public record Prometheus(int port) {
  /** Starts one that finds its targets through a Weft's service discovery. */
  public Program start(Deployment weft, Path folder, Path... ruleFiles) throws IOException {
    return startWith(
        """
        global: {scrape_interval: 3s, scrape_timeout: 3s, evaluation_interval: 1s}
        rule_files: %s
        scrape_configs:
          - job_name: weft
            http_sd_configs: [{url: "%s/v1/prometheus/targets", refresh_interval: 1s}]
        """
            .formatted(Arrays.toString(ruleFiles), weft.rest().baseUrl()),
        folder);
  }

  public Program startWith(String settings, Path folder) throws IOException {
    Files.writeString(folder.resolve("prometheus.yml"), settings);
    return new Program(
        folder,
        Map.of(),
        List.of(
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=tsdb",
            "--web.listen-address=127.0.0.1:" + port));
  }

  /** Returns the data of a call to the HTTP API. */
  public JsonNode api(String path) {
    return new Rest("http://127.0.0.1:" + port, Map.of()).get("/api/v1/" + path).get("data");
  }

  /** Runs a query, and returns each value under the given labels' values, joined by slashes. */
  public Map<String, Long> query(String expression, String... labels) {
    JsonNode answer = api("query?query=" + URLEncoder.encode(expression, UTF_8));
    Map<String, Long> values = new TreeMap<>();
    for (JsonNode series : answer.get("result")) {
      values.put(
          Arrays.stream(labels)
              .map(label -> series.get("metric").path(label).asString())
              .collect(Collectors.joining("/")),
          (long) Double.parseDouble(series.at("/value/1").asString()));
    }
    return values;
  }
}
