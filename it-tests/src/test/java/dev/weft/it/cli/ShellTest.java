package dev.weft.it.cli;

import static dev.weft.it.cli.Run.weft;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.it.rig.WeftUp;
import dev.weft.kit.rpc.Token;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What all client commands share. */
class ShellTest {
  private static final String SECRET = "0123456789abcdef0123";

  @TempDir Path folder;

  @Test
  void exitCodesTellFailuresApart() throws IOException {
    weft("fabric nods").fails(2, "Did you mean nodes?");
    weft("fault").fails(2, "Commands:", "cut");
    weft("fabric show ..").fails(2, "names none");
    weft("fabric list --server ftp://x").fails(2, "--server must be");
    weft("fabric create fat-tree --radix 5 --hosts 2").fails(1, "radix");
    weft("fabric show no-such-fabric").fails(4, "fabrics/no-such-fabric does not exist");
    try (var held = new Socket()) { // Bound and not listening, so nobody else can answer.
      held.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      for (String command : List.of("fabric list", "events -f", "sysfs h " + folder, "rping -s")) {
        weft("--server :%d %s", held.getLocalPort(), command)
            .fails(5, "no Weft answers at http://127.0.0.1:" + held.getLocalPort());
      }
    }
  }

  @Test
  void theTokenComesFromAFileOrTheEnvironmentAndAStrangerIsNotWeft() throws IOException {
    HttpServer server =
        standIn(
            exchange -> {
              boolean known =
                  ("Bearer " + SECRET)
                      .equals(exchange.getRequestHeaders().getFirst("Authorization"));
              boolean api = exchange.getRequestURI().getPath().equals("/v1/fabrics");
              answer(exchange, known ? 200 : 401, api ? "application/json" : "text/html", "{}");
            });
    try {
      String at = " --server http://127.0.0.1:" + server.getAddress().getPort() + "/";
      Path file = Files.writeString(folder.resolve("token"), SECRET + "\n");
      weft("fabric list" + at).fails(1, "WEFT_TOKEN");
      weft("fabric create torus" + at).fails(1, "WEFT_TOKEN");
      weft("fabric list --token-file %s" + at, file).ok();
      new Run(Map.of("WEFT_TOKEN", SECRET), new byte[0], false, "fabric list" + at).ok();
      new Run(Map.of("WEFT_TOKEN_FILE", file.toString()), new byte[0], false, "fabric list" + at)
          .ok();
      weft("adapter list --token-file %s" + at, file).fails(5, "does not speak JSON");
    } finally {
      server.stop(0);
    }
  }

  @Test
  void progressShowsOnlyOnATerminalAndLeavesNoTrace() throws IOException {
    var release = new CompletableFuture<Void>();
    HttpServer server =
        standIn(
            exchange -> {
              release.join();
              answer(exchange, 200, "application/json", "{}");
            });
    try {
      String command = "fabric reroute x --server :" + server.getAddress().getPort();
      Run piped = weft(command);
      Run seen = Run.onTerminal(command).awaitOutput("Routing... 1s");
      release.complete(null);
      assertThat(seen.ok()).isEqualTo(piped.ok());
      assertThat(seen.err()).endsWith("\r\033[K");
      assertThat(piped.err()).isEmpty();
    } finally {
      release.complete(null);
      server.stop(0);
    }
  }

  /** Sends a change right after an answer, as an apply does. A short command is too slow to. */
  static final class BusyClient {
    private BusyClient() {}

    public static void main(String[] arguments) {
      var api = new Api(arguments[0], Token.NONE, null);
      var _ = Json.of().line(); // Loads the writer beforehand.
      for (int i = 0; i < 3; i++) {
        var _ = api.get("fabrics");
      }
      var _ = api.post("fabrics", Json.of());
    }
  }

  @Test
  void aChangeThatGetsNoAnswerIsNotSentAgain() throws IOException {
    var changes = new AtomicInteger();
    HttpServer server =
        standIn(
            exchange -> {
              if (exchange.getRequestMethod().equals("POST")) {
                changes.incrementAndGet();
                exchange.close();
              } else {
                answer(exchange, 200, "application/json", "{}");
              }
            });
    try {
      // The JDK's setting for repeats belongs to a whole process.
      var client =
          Run.shell(
              "exec '%s/bin/java' -cp '%s' '%s' http://127.0.0.1:%d",
              System.getProperty("java.home"),
              System.getProperty("java.class.path"),
              BusyClient.class.getName(),
              server.getAddress().getPort());
      assertThat(client.exitCode()).isEqualTo(1);
      assertThat(client.output()).contains("no Weft answers");
      assertThat(changes).hasValue(1);
    } finally {
      server.stop(0);
    }
  }

  @Test
  void aBrokenStreamResumesFromItsLastCursor() throws IOException {
    Map<String, String> streams =
        Map.of(
            "null",
                "id: c0\n\nid: c1\nevent: A\ndata: {\"type\":\"A\",\"cursor\":\"c1\"}\n\n: keep-alive\n\nid: c2\n\nid: c3\ndata: {\"ty",
            "cursor=c2", "id: c3\nevent: B\ndata: {\"type\":\"B\",\"cursor\":\"c3\"}\n\n");
    HttpServer server =
        standIn(
            exchange ->
                answer(
                    exchange,
                    200,
                    "text/event-stream",
                    streams.get(String.valueOf(exchange.getRequestURI().getQuery()))));
    try {
      Run follower = weft("events -f -n 2 --json --server :%d", server.getAddress().getPort());
      assertThat(follower.jsonLines())
          .extracting(event -> event.get("type").asString())
          .containsExactly("A", "B");
      assertThat(follower.err()).containsSubsequence("away", "answers again");
    } finally {
      server.stop(0);
    }
  }

  @Test
  void aFollowerWithATokenMissesNothingWhenWeftIsKilled() throws IOException {
    Path token = Files.writeString(folder.resolve("token"), SECRET);
    try (var own = new WeftUp("--data", "" + folder.resolve("data"), "--token-file", "" + token)) {
      weft("fabric list --server :%d", own.port()).fails(1, "WEFT_TOKEN");
      String at = " --server :" + own.port() + " --token-file " + token;
      Run follower =
          weft("events -f --type fabric-created -n 2 --json" + at).awaitOutput("Following");
      weft("fabric create torus before" + at).ok();
      own.killAndRestart();
      weft("fabric create torus after" + at).ok();
      assertThat(follower.jsonLines())
          .extracting(event -> event.get("resource").asString())
          .containsExactly("fabrics/before", "fabrics/after");
    }
  }

  @Test
  void theVersionNeedsNoServer() {
    assertThat(weft("--version").ok()).startsWith("weft ").hasLineCount(1);
  }

  @Test
  void aClosedPipeEndsQuietly() {
    String lab = Run.newId();
    weft("fabric create torus %s", lab).ok();
    assertThat(
            Run.shell(
                    "./weft top %s --interval 10ms -n 100k --json | head -c 9; echo \" ${PIPESTATUS[0]}\"",
                    lab)
                .succeeded())
        .isEqualTo("{\"fabric\" 141\n");
    weft("fabric delete %s", lab).ok();
  }

  @Test
  void bashCompletesCommandsOptionsAndValues() throws IOException {
    Path script = Files.writeString(folder.resolve("weft.bash"), weft("completion bash").ok());
    String completions =
        Run.shell(
                """
        source %s
        try() { COMP_WORDS=(weft "$@"); COMP_CWORD=$#; COMP_LINE="weft $*"; COMPREPLY=(); _complete_weft 2>/dev/null; echo "${COMPREPLY[*]}"; }
        try fab
        try fault add symb
        try fabric create fat-tree --rad
        try fabric reroute lab --routing-engine mi
        """,
                script)
            .succeeded();
    assertThat(completions.lines().map(String::strip))
        .containsExactly("fabric", "symbol-errors", "--radix", "minhop");
  }

  private static HttpServer standIn(HttpHandler handler) throws IOException {
    var server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", handler);
    server.start();
    return server;
  }

  private static void answer(HttpExchange exchange, int status, String type, String body)
      throws IOException {
    try (exchange) {
      exchange.getResponseHeaders().add("Content-Type", type);
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(body.getBytes(UTF_8));
    }
  }
}
