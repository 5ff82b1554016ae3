package dev.weft.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpRequest.BodyPublishers;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** A client of a UFM endpoint. Paths start after the prefix, and bodies have single quotes. */
public record Ufm(String endpoint, int port, Rest http) {
  public static final String PASSWORD = "open-sesame-7";
  public static final String LOGIN = basic("admin:" + PASSWORD);

  /** Opens an endpoint on a free port, with more settings, each followed by a comma. */
  public static Ufm open(Rest weft, String fabric, String settings) {
    int port = Program.freePorts();
    JsonNode endpoint =
        weft.post(
            fabric + "/endpoints",
            "{'ufm': {" + settings + " 'port': %d, 'username': 'admin', 'password': '%s'}}",
            port,
            PASSWORD);
    return new Ufm(End.name(endpoint), port, at(port, "ufmRest", LOGIN));
  }

  public static String basic(String login) {
    return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
  }

  /** The name by which UFM finds one of Weft's ports. */
  public static String portName(String weftPort) {
    return weftPort.replaceFirst(".*/nodes/0x(\\w+)/ports/", "$1_");
  }

  public Ufm as(String prefix, String authorization) {
    return new Ufm(endpoint, port, at(port, prefix, authorization));
  }

  public Ufm withNewToken() {
    return as(
        "ufmRestV3", "Basic " + call("POST", "/app/tokens", "").get("access_token").asString());
  }

  public JsonNode get(String path) {
    return http.get(path);
  }

  public List<JsonNode> list(String path) {
    JsonNode array = get(path);
    assertThat(array.isArray()).as(path).isTrue();
    return array.valueStream().toList();
  }

  /** One of Weft's ports as UFM shows it, with its {@code counters}. */
  public JsonNode view(String weftPort) {
    return get("/resources/ports/" + portName(weftPort) + "?monitoring_counters_info=true").get(0);
  }

  public JsonNode call(String method, String path, String body, Object... arguments) {
    return tryCall(method, path, body, arguments).ok();
  }

  public Rest.Answer tryCall(String method, String path, String body, Object... arguments) {
    return http.send(
        method, path, BodyPublishers.ofString(body.replace('\'', '"').formatted(arguments)));
  }

  private static Rest at(int port, String prefix, String authorization) {
    return new Rest(
        "http://127.0.0.1:" + port + "/" + prefix,
        Map.of("Authorization", authorization, "Content-Type", "application/json; charset=utf-8"));
  }
}
