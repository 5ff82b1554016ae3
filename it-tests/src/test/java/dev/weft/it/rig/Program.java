package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** A child process, with its output kept in a file under target/logs. */
public final class Program implements AutoCloseable {
  public static final Path ROOT = Path.of(System.getProperty("weft.root"));

  /** For WEFT_JAVA_OPTS. It halves the CPU time of a Weft that does little more than start. */
  public static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  // Below the range that the kernel hands to outgoing connections.
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(10_000, 30_000));

  private final Process process;
  private final Path log;

  public Program(Path folder, Map<String, String> environment, List<String> command) {
    try {
      Path logs = Files.createDirectories(ROOT.resolve("it-tests/target/logs"));
      log = Files.createTempFile(logs, Path.of(command.getFirst()).getFileName() + "-", ".log");
      var builder = new ProcessBuilder(command).directory(folder.toFile());
      builder.environment().putAll(environment);
      process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
      process.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Finds a free port on loopback whose neighbour above is free too. */
  public static int freePorts() {
    while (true) {
      int port = NEXT_PORT.getAndAdd(2);
      try (var _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
          var _ = new ServerSocket(port + 1, 1, InetAddress.getLoopbackAddress())) {
        return port;
      } catch (IOException taken) {
        System.out.println("Port " + port + " is taken");
      }
    }
  }

  public String output() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void awaitOutput(String text) {
    await()
        .atMost(Duration.ofMinutes(4))
        .until(() -> output().contains(text) || !process.isAlive());
    assertThat(output()).contains(text);
  }

  /** Waits until {@code weft up} is ready, and returns the URL that it printed. */
  public String awaitUrl() {
    awaitOutput("gRPC: ");
    return output().replaceFirst("(?s).*?Weft is up\\. REST: (\\S+).*", "$1");
  }

  public long pid() {
    return process.pid();
  }

  public ProcessHandle handle() {
    return process.toHandle();
  }

  public Path log() {
    return log;
  }

  public int exitCode() {
    return process.onExit().join().exitValue();
  }

  /** Waits for a clean exit, and returns the output. */
  public String succeeded() {
    int code = exitCode();
    assertThat(code).as(output()).isZero();
    return output();
  }

  /** Sends SIGKILL. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  /** Sends SIGTERM, and fails if that is not enough. */
  @Override
  public void close() {
    process.destroy();
    try {
      await().atMost(Duration.ofSeconds(30)).until(() -> !process.isAlive());
    } finally {
      kill();
    }
  }
}
