package dev.weft.cli.warm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.cli.shell.Tty;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;
import org.springframework.util.FileSystemUtils;

/**
 * Records a throw-away Weft and a client of it at work, and has Java make a cache from each record.
 * The JVMs that it starts end with this one, however that ends.
 */
public final class Training {
  private static final Pattern UP = Pattern.compile("Weft is up\\. REST: (\\S+)");

  // Reading ends when this JVM's end of the pipe closes, as it does on kill -9.
  private static final String WATCHED =
      """
      exec 3<&0
      (read -r _ <&3; kill -9 $$) >/dev/null 2>&1 &
      exec "$@"
      """;

  private final List<Process> started = new ArrayList<>();
  private final CompletableFuture<Void> over = new CompletableFuture<>();
  private final int niceness;
  private boolean closed;

  private Training(int niceness) {
    this.niceness = niceness;
  }

  /** Makes this build's caches, if they are missing, and returns their folder. */
  public static Path now() throws IOException {
    return new Training(0).run(AotFolder.fromLauncher());
  }

  /**
   * The same, in silence and on idle cores, if a person started this process. A script's machine
   * may never start Weft again, so the script decides.
   */
  public static void inBackground() {
    Runnable training =
        () -> {
          try {
            var folder = AotFolder.fromLauncher();
            if (!folder.exists() && System.getenv("CI") == null && Tty.is(1)) {
              var _ = new Training(19).run(folder);
            }
          } catch (IOException | IllegalStateException e) { // The latter while the JVM exits.
            LoggerFactory.getLogger(Training.class).debug("No AOT cache was made", e);
          }
        };
    Thread.ofPlatform().name("warm").daemon().start(training);
  }

  private Path run(AotFolder folder) throws IOException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::breakOff));
    try {
      folder.fill(partial -> train(folder.jar().toString(), partial));
      return folder.path();
    } finally {
      over.complete(null);
    }
  }

  /** Waits until what was half made is deleted. */
  private void breakOff() {
    synchronized (this) {
      closed = true;
      if (started.isEmpty()) {
        return; // It may be waiting for another process's training.
      }
      started.forEach(process -> process.toHandle().destroyForcibly());
    }
    over.join();
  }

  private void train(String jar, Path partial) throws IOException {
    Path scratch = Files.createDirectory(partial.resolve("scratch"));
    Files.writeString(scratch.resolve("token"), UUID.randomUUID().toString());
    String up = "up --ephemeral --port=0 --token-file=token --demo";
    Process server = java(scratch, jar, recording("server") + " dev.weft.cli.Weft " + up);
    try {
      String url = awaitDemo(server);
      finish(java(scratch, jar, recording("client") + " dev.weft.cli.Rehearsal " + url));
      server.toHandle().destroy(); // Java writes its record as it exits.
      finish(server);
    } finally {
      server.destroyForcibly().onExit().join();
    }
    for (Process each :
        List.of(java(scratch, jar, creating("server")), java(scratch, jar, creating("client")))) {
      finish(each);
    }
    FileSystemUtils.deleteRecursively(scratch);
  }

  /** Without method profiles: with those of so short a run, the data path is slower to warm up. */
  private static String recording(String name) {
    return "-XX:-AOTRecordTraining -XX:AOTMode=record -XX:AOTConfiguration=" + name;
  }

  /** Cached machine code would crash a CPU that lacks the instructions of the one that made it. */
  private static String creating(String name) {
    return "-XX:-AOTAdapterCaching -XX:AOTMode=create"
        + " -XX:AOTConfiguration=%1$s -XX:AOTCache=../%1$s.aot".formatted(name);
  }

  private synchronized Process java(Path scratch, String jar, String words) throws IOException {
    if (closed) {
      throw new IOException("stopped");
    }
    var command = new ArrayList<>(List.of("/bin/sh", "-c", WATCHED, "weft-warm"));
    command.addAll(List.of("nice", "-n", String.valueOf(niceness)));
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-cp", jar, "-Djava.io.tmpdir=" + scratch));
    command.addAll(List.of("-XX:+UseG1GC", "-XX:-UsePerfData", "-Xlog:aot*=error"));
    command.add("--sun-misc-unsafe-memory-access=allow");
    command.add("-XX:+UnlockDiagnosticVMOptions");
    command.add("-XX:TieredStopAtLevel=1"); // These runs are over before the other compiler pays.
    command.addAll(List.of(words.split(" ")));
    var builder = new ProcessBuilder(command).directory(scratch.toFile()).redirectErrorStream(true);
    // A cache that is made with Java's defaults suits the most ways to run.
    builder.environment().keySet().removeIf(name -> name.matches("WEFT_.*|.*JAVA.*_OPTIONS"));
    started.add(builder.start());
    return started.getLast();
  }

  /** Returns the server's URL, once its demo is over. */
  private static String awaitDemo(Process server) throws IOException {
    var said = new StringBuilder();
    BufferedReader lines = server.inputReader(UTF_8);
    for (String line; (line = lines.readLine()) != null; ) {
      Matcher up = UP.matcher(said.append('\n').append(line));
      if (line.contains("Ctrl-C") && up.find()) {
        return up.group(1);
      }
    }
    throw failure(said.toString());
  }

  private static void finish(Process process) throws IOException {
    String said = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw failure(said);
    }
  }

  private static IOException failure(String said) {
    return new IOException("the training run failed, and said:\n" + said.strip());
  }
}
