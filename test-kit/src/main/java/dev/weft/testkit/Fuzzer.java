package dev.weft.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Runs Jazzer, in a JVM of its own, on a class with {@code public static void
 * fuzzerTestOneInput(byte[])}. It replays the seeds and the lines of hex in {@code
 * src/test/resources/fuzz/CLASS.txt}, then tries a fixed number of inputs, or goes on for {@code
 * -Dfuzz.seconds}.
 */
public final class Fuzzer {
  private static final int RUNS = 20_000;
  private static final int GRACE_SECONDS = 240;

  private Fuzzer() {}

  /**
   * Fails if the target throws, hangs or runs out of memory.
   *
   * @param seeds valid inputs to start from
   * @param guides the packages whose coverage guides the search
   */
  public static void run(Class<?> target, List<byte[]> seeds, String... guides)
      throws IOException, InterruptedException {
    run(target, RUNS, seeds, guides);
  }

  /** The same, with fewer inputs for a target that is slow. */
  public static void run(Class<?> target, int runs, List<byte[]> seeds, String... guides)
      throws IOException, InterruptedException {
    int seconds = Integer.getInteger("fuzz.seconds", 0);
    Path folder = Files.createDirectories(Path.of("target", "fuzz", target.getSimpleName()));
    Path found = Files.createTempDirectory(folder, "corpus");
    Path kept = Path.of("src", "test", "resources", "fuzz", target.getSimpleName() + ".txt");
    List<byte[]> inputs = new ArrayList<>(seeds);
    if (Files.exists(kept)) {
      Files.readAllLines(kept).forEach(line -> inputs.add(HexFormat.of().parseHex(line)));
    }
    for (int i = 0; i < inputs.size(); i++) {
      Files.write(found.resolve("seed-" + i), inputs.get(i));
    }
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-XX:+EnableDynamicAgentLoading",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xmx512m",
                "-Djava.io.tmpdir=" + Files.createTempDirectory(folder, "tmp").toAbsolutePath(),
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + target.getName(),
                "--instrumentation_includes=" + String.join(".**:", guides) + ".**",
                "--custom_hook_includes=" + String.join(".**:", guides) + ".**",
                "--reproducer_path=" + folder,
                "-artifact_prefix=" + folder + "/",
                "-timeout=60",
                found.toString()));
    command.addAll(
        seconds > 0 ? List.of("-max_total_time=" + seconds) : List.of("-seed=1", "-runs=" + runs));
    Path log = folder.resolve("log");
    Process jazzer =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      if (!jazzer.waitFor(seconds + GRACE_SECONDS, TimeUnit.SECONDS) || jazzer.exitValue() != 0) {
        throw new AssertionError(
            "Fuzzing failed. Once it is fixed, add the input from %s, in hex, to %s.%n%s"
                .formatted(folder, kept, findings(log)));
      }
    } finally {
      jazzer.destroyForcibly();
    }
  }

  private static String findings(Path log) throws IOException {
    try (Stream<String> lines = Files.lines(log)) {
      return String.join("\n", lines.filter(line -> !line.matches("(#\\d|INFO:).*")).toList());
    }
  }
}
