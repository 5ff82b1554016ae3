package dev.weft.it.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** {@code ./weft up}, on free ports. */
public final class WeftUp implements Deployment {
  private static WeftUp shared;

  private final int port;
  private final List<String> wrapper;
  private final List<String> options;
  private Program program;

  public WeftUp(String... options) {
    this(List.of(), options);
  }

  /** Runs under a command that replaces itself with its arguments, such as {@code prlimit}. */
  public WeftUp(List<String> wrapper, String... options) {
    port = Program.freePorts();
    this.wrapper = wrapper;
    this.options = List.of(options);
    start();
  }

  private WeftUp(Cluster cluster) {
    port = cluster.port();
    wrapper = List.of();
    options = List.of();
    program = cluster.program("gateway");
  }

  /**
   * One Weft for the tests that neither restart it nor count all that it holds. With {@code
   * -Dweft.workers=N} it is a cluster with that many workers.
   */
  public static synchronized WeftUp shared() {
    int workers = Integer.getInteger("weft.workers", 0);
    if (shared == null && workers > 0) {
      shared = new WeftUp(sharedCluster(workers));
    } else if (shared == null) {
      shared = new WeftUp("--ephemeral");
      Runtime.getRuntime().addShutdownHook(new Thread(shared.program::close));
    }
    return shared;
  }

  private static Cluster sharedCluster(int workers) {
    try {
      Path folder = Files.createTempDirectory(Program.ROOT.resolve("it-tests/target"), "cluster");
      Cluster cluster = Cluster.in(folder).with(workers, "device").withoutApiToken().start();
      Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
      cluster.awaitWorkers(workers);
      return cluster;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts {@code ./weft} with a command that takes {@code --port}. */
  public static Program launch(String command, int port, List<String> options) {
    return launch(List.of(), command, port, options);
  }

  private static Program launch(
      List<String> wrapper, String command, int port, List<String> options) {
    return new Program(
        Program.ROOT,
        Map.of(),
        Stream.of(wrapper, List.of("./weft", command, "--port", "" + port), options)
            .flatMap(List::stream)
            .toList());
  }

  private void start() {
    program = launch(wrapper, "up", port, options);
    program.awaitOutput("Weft is up.");
  }

  public Program program() {
    return program;
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public String token() {
    return "";
  }

  @Override
  public void killAndRestart() {
    program.kill();
    start();
  }

  @Override
  public void close() {
    program.close();
  }
}
