package dev.weft.it.rig;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** {@code ./weft up}, on free ports. */
public final class WeftUp implements Deployment {
  private static WeftUp shared;

  private final int port = Program.freePorts();
  private final List<String> wrapper;
  private final List<String> options;
  private Program program;

  public WeftUp(String... options) {
    this(List.of(), options);
  }

  /** Runs under a command that replaces itself with its arguments, such as {@code prlimit}. */
  public WeftUp(List<String> wrapper, String... options) {
    this.wrapper = wrapper;
    this.options = List.of(options);
    start();
  }

  /** One Weft for the tests that neither restart it nor count all that it holds. */
  public static synchronized WeftUp shared() {
    if (shared == null) {
      shared = new WeftUp("--ephemeral");
      Runtime.getRuntime().addShutdownHook(new Thread(shared.program::close));
    }
    return shared;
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
