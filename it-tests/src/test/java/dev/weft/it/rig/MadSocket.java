package dev.weft.it.rig;

import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A fabric's MAD socket, and the stock tools that run against it.
 *
 * @param folder where tools run: each makes a folder of its own there
 */
public record MadSocket(String endpoint, Path folder, Map<String, String> environment) {
  private static final Pattern FIELD = Pattern.compile("(?m)^([\\w ]+):\\.+(.*)$");

  public static MadSocket local(Rest rest, String fabric, Path folder) {
    String name = "weft-" + UUID.randomUUID();
    String endpoint =
        End.name(rest.post(fabric + "/endpoints", "{'mad': {'socketName': '%s'}}", name));
    return new MadSocket(endpoint, folder, Map.of("IBSIM_SOCKNAME", name));
  }

  public static MadSocket udp(Rest rest, String fabric, Path folder) {
    int port = Program.freePorts();
    String endpoint = End.name(rest.post(fabric + "/endpoints", "{'mad': {'udpPort': %d}}", port));
    return new MadSocket(
        endpoint, folder, Map.of("IBSIM_SERVER_NAME", "127.0.0.1", "IBSIM_SERVER_PORT", "" + port));
  }

  /** The same socket, for tools that run on a node. */
  public MadSocket on(String simHost) {
    var more = new HashMap<>(environment);
    more.put("SIM_HOST", simHost);
    return new MadSocket(endpoint, folder, more);
  }

  /** Starts a command, whose words are split at spaces. */
  @SuppressWarnings("AnnotateFormatMethod") // Tests build some commands at run time.
  public Program start(String command, Object... arguments) {
    List<String> words =
        Stream.concat(Stream.of("ibsim-run"), Stream.of(command.formatted(arguments).split(" ")))
            .toList();
    return new Program(folder, environment, words);
  }

  /** Runs a command to its end. A tool has no timers, and would wait for ever for a lost MAD. */
  public Program finish(String command, Object... arguments) {
    try (Program tool = start(command, arguments)) {
      await()
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofMinutes(1))
          .until(() -> ProcessHandle.of(tool.pid()).isEmpty());
      return tool;
    }
  }

  /** Runs a command that must succeed, and returns its output. */
  public String run(String command, Object... arguments) {
    return finish(command, arguments).succeeded();
  }

  /** Runs a command that prints lines such as {@code Lid:....3}. The last of each name counts. */
  public Map<String, String> fields(String command, Object... arguments) {
    Map<String, String> fields = new LinkedHashMap<>();
    FIELD
        .matcher(run(command, arguments))
        .results()
        .forEach(line -> fields.put(line.group(1), line.group(2)));
    return fields;
  }
}
