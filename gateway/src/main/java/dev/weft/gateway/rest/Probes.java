package dev.weft.gateway.rest;

import static dev.weft.gateway.json.JsonWriter.object;

import dev.weft.gateway.system.Health;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The three paths on which every process says how it is. They need no token. */
public final class Probes {
  private static final Set<String> PATHS = Set.of("/healthz", "/readyz", "/livez");

  private Probes() {}

  public static boolean has(String path) {
    return PATHS.contains(path);
  }

  /** Answers a probe, or throws its refusal. */
  public static void serve(String path, Health health, HttpServletResponse response)
      throws IOException {
    Map<String, Object> answer =
        switch (path) {
          case "/healthz" -> serving(health.checkServing());
          case "/readyz" -> {
            health.checkInService();
            yield object("status", "READY");
          }
          default -> object("status", "LIVE");
        };
    Answers.json(response, answer);
  }

  private static Map<String, Object> serving(List<String> warnings) {
    return warnings.isEmpty()
        ? object("status", "SERVING")
        : object("status", "SERVING", "warnings", warnings);
  }
}
