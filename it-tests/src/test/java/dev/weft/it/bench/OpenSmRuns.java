package dev.weft.it.bench;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What ibsim with OpenSM takes to bring topologies up. Each is slow, so benchmarks share it. */
final class OpenSmRuns {
  private final Map<List<String>, JsonNode> done = new HashMap<>();
  private final String logs;

  OpenSmRuns(Path scratch) {
    logs = scratch.resolve("opensm").toString();
  }

  JsonNode of(Path topology, String engine) {
    return done.computeIfAbsent(
        List.of(topology.toString(), engine),
        _ ->
            JsonMapper.shared()
                .readTree(
                    Tools.shared(
                        "opensm-baseline", topology.toString(), engine, logs, "--no-dump")));
  }

  double upSeconds(Path topology, String engine) {
    JsonNode run = of(topology, engine);
    return run.get("load_s").asDouble() + run.get("subnet_up_s").asDouble();
  }
}
