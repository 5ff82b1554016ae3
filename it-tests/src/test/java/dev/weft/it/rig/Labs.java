package dev.weft.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.cli.Weft;
import dev.weft.cli.shell.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of {@code weft apply} or {@code weft delete}, in this process. */
public record Labs(int exitCode, String out, String err) {
  public static final Path EXAMPLES = Program.ROOT.resolve("examples");

  public static Labs run(Deployment weft, String command, Path file, String... options) {
    var words =
        new ArrayList<>(
            List.of(command, file.toString(), "--json", "--server", weft.rest().baseUrl()));
    words.addAll(List.of(options));
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    var terminal = new Terminal(Map.of(), InputStream.nullInputStream(), out, err, _ -> false);
    int code = Weft.run(terminal, words.toArray(String[]::new));
    return new Labs(code, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Returns each resource's result, in order. */
  public Map<String, String> succeeded() {
    assertThat(exitCode).as(err).isZero();
    Map<String, String> results = new LinkedHashMap<>();
    for (JsonNode step : JsonMapper.shared().readTree(out).get("resources")) {
      results.put(step.get("name").asString(), step.get("result").asString());
    }
    return results;
  }

  public void failed(String... words) {
    assertThat(exitCode).as(out + err).isEqualTo(1);
    assertThat(err).contains(words);
  }
}
