package dev.weft.it.rig;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A {@code ./weft serve} process that keeps its ports from run to run. */
final class Served implements Member {
  final int port = Program.freePorts();
  final List<String> options = new ArrayList<>();
  private final String role;
  private final String javaOptions;
  private volatile Program program;

  Served(String role, String javaOptions) {
    this.role = role;
    this.javaOptions = javaOptions;
  }

  Program program() {
    return program;
  }

  @Override
  public void start() {
    List<String> command = new ArrayList<>(List.of("./weft", "serve", role, "--port=" + port));
    command.addAll(options);
    program = new Program(Program.ROOT, Map.of("WEFT_JAVA_OPTS", javaOptions), command);
  }

  @Override
  public void kill() {
    program.kill();
  }

  @Override
  public void signal(String name) {
    Signals.send(name, List.of(program.handle()));
  }

  @Override
  public void close() {
    if (program != null) {
      signal("CONT");
      program.close();
    }
  }
}
