package dev.weft.testing;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An installed {@code weft} program, run on free loopback ports until this JVM ends. */
final class WeftProcess {
  private static final Pattern READY = Pattern.compile("Weft is up\\. REST: (\\S+)");
  private static final int START_MINUTES = 5;

  // Reading ends when this JVM's end of the pipe closes, as it does on kill -9.
  private static final String WATCHED =
      """
      exec 3<&0
      (read -r _ <&3; kill $$) >/dev/null 2>&1 &
      exec "$0" up --ephemeral --port 0
      """;

  private final Process process;
  private final CompletableFuture<String> url = new CompletableFuture<>();
  private final Queue<String> outputAtStart = new ConcurrentLinkedQueue<>();

  private WeftProcess(String program) throws IOException {
    process =
        new ProcessBuilder("/bin/sh", "-c", WATCHED, program).redirectErrorStream(true).start();
  }

  static Weft startForThisJvm(String program) throws IOException {
    var child = new WeftProcess(program);
    Runtime.getRuntime().addShutdownHook(new Thread(child::stop, "weft-stop"));
    var reader = new Thread(child::readOutput, "weft-output");
    reader.setDaemon(true);
    reader.start();
    try {
      return Weft.at(child.url.orTimeout(START_MINUTES, TimeUnit.MINUTES).join(), "");
    } catch (CompletionException e) {
      child.stop();
      throw new IOException(
          program + " did not start. It said:\n" + String.join("\n", child.outputAtStart), e);
    }
  }

  private void readOutput() {
    try (BufferedReader lines = process.inputReader()) {
      lines.lines().forEach(this::take);
      url.completeExceptionally(new IOException("It exited."));
    } catch (IOException | UncheckedIOException e) {
      url.completeExceptionally(e);
    }
  }

  private void take(String line) {
    Matcher ready = READY.matcher(line);
    if (ready.lookingAt()) {
      url.complete(ready.group(1));
    } else if (url.isDone()) {
      System.err.println("weft: " + line);
    } else {
      outputAtStart.add(line);
    }
  }

  private void stop() {
    process.toHandle().destroy();
    if (process.onExit().completeOnTimeout(process, 30, TimeUnit.SECONDS).join().isAlive()) {
      process.destroyForcibly();
    }
  }
}
