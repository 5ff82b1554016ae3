package dev.weft.it.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.cli.Weft;
import dev.weft.cli.shell.Terminal;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of the weft command, inside this JVM. */
public final class Run {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final Terminal terminal;
  private final CompletableFuture<Integer> code;

  Run(Map<String, String> environment, byte[] input, boolean tty, String line) {
    terminal = new Terminal(environment, new ByteArrayInputStream(input), out, err, _ -> tty);
    code =
        CompletableFuture.supplyAsync(
            () -> Weft.run(terminal, line.split(" ")), Thread.ofVirtual()::start);
  }

  /** Starts a command against the shared Weft. Its words are parted by spaces. */
  @SuppressWarnings("AnnotateFormatMethod") // Lines are also put together at run time.
  static Run weft(String line, Object... arguments) {
    return new Run(shared(), new byte[0], false, line.formatted(arguments));
  }

  @SuppressWarnings("AnnotateFormatMethod") // Lines are also put together at run time.
  static Run onTerminal(String line, Object... arguments) {
    return new Run(shared(), new byte[0], true, line.formatted(arguments));
  }

  /** Starts a command against another Weft. */
  public static Run against(Rest rest, String line) {
    return new Run(Map.of("WEFT_SERVER", rest.baseUrl()), new byte[0], false, line);
  }

  /** Starts a real shell, with the checkout's launcher as {@code ./weft}. */
  @SuppressWarnings("AnnotateFormatMethod") // Lines are also put together at run time.
  static Program shell(String script, Object... arguments) {
    return new Program(Program.ROOT, shared(), List.of("bash", "-c", script.formatted(arguments)));
  }

  static Map<String, String> shared() {
    return Map.of("WEFT_SERVER", "127.0.0.1:" + WeftUp.shared().port());
  }

  public static String newId() {
    return "cli-" + UUID.randomUUID().toString().substring(0, 8);
  }

  /** Waits for this exit code, and returns standard output. */
  String exits(int expected) {
    assertThat(code.join()).as("%s%s", out(), err()).isEqualTo(expected);
    return out();
  }

  public String ok() {
    return exits(0);
  }

  JsonNode json() {
    return JsonMapper.shared().readTree(ok());
  }

  List<JsonNode> jsonLines() {
    return ok().lines().map(JsonMapper.shared()::readTree).toList();
  }

  public void fails(int expected, String... words) {
    assertThat(exits(expected)).isEmpty();
    assertThat(err()).contains(words).doesNotContain("Exception");
  }

  public Run awaitOutput(String text) {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> (out() + err()).contains(text) || code.isDone());
    assertThat(out() + err()).contains(text);
    return this;
  }

  Run stop() {
    terminal.requestStop();
    return this;
  }

  byte[] bytes() {
    return out.toByteArray();
  }

  String out() {
    return out.toString(UTF_8);
  }

  String err() {
    return err.toString(UTF_8);
  }
}
