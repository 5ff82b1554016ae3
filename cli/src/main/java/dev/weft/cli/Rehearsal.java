package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.weft.cli.shell.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;

/**
 * Runs typical commands against a stand-in on loopback. The launcher has the JVM save the classes
 * that this loads, so that real commands start sooner.
 */
final class Rehearsal {
  private static final byte[] ANSWER =
      "{\"fabrics\": [{}], \"error\": {\"code\": 404, \"status\": \"NOT_FOUND\"}}".getBytes(UTF_8);
  private static final List<String> COMMANDS =
      List.of(
          "--help",
          "completion bash",
          "fabric list",
          "fabric list --json",
          "fabric show missing",
          "fabric create fat-tree --hosts 8",
          "fault cut lab leaf/1 --duration 1s",
          "adapter show a",
          "trace lab a b");

  private Rehearsal() {}

  public static void main(String[] arguments) throws IOException {
    var server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            boolean missing = exchange.getRequestURI().getPath().endsWith("missing");
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(missing ? 404 : 200, ANSWER.length);
            exchange.getResponseBody().write(ANSWER);
          }
        });
    server.start();
    try {
      var environment = Map.of("WEFT_SERVER", "127.0.0.1:" + server.getAddress().getPort());
      var nowhere = OutputStream.nullOutputStream();
      var terminal =
          new Terminal(environment, InputStream.nullInputStream(), nowhere, nowhere, _ -> false);
      COMMANDS.forEach(command -> Weft.run(terminal, command.split(" ")));
    } finally {
      server.stop(0);
    }
  }
}
