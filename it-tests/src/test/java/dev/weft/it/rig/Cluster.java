package dev.weft.it.rig;

import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Four {@code ./weft serve} processes on loopback, with a token. */
public final class Cluster implements Deployment {
  private static final List<String> ROLES = List.of("fabric", "device", "cm", "gateway");

  private final Map<String, Integer> ports = new HashMap<>();
  private final Map<String, Program> programs = new HashMap<>();
  private final List<String> options;

  public Cluster(Path folder) throws IOException {
    ROLES.forEach(role -> ports.put(role, Program.freePorts()));
    options =
        List.of(
            "--token-file=" + Files.writeString(folder.resolve("token"), token() + "\n"),
            "--database=" + TestDatabase.create(),
            "--data=" + folder,
            "--fabric=127.0.0.1:" + (port("fabric") + 1),
            "--cm=127.0.0.1:" + (port("cm") + 1));
    ROLES.forEach(this::start);
  }

  public int port(String role) {
    return ports.get(role);
  }

  public void start(String role) {
    List<String> arguments = new ArrayList<>(options);
    arguments.add(role);
    programs.put(role, WeftUp.launch("serve", port(role), arguments));
  }

  public void kill(String role) {
    programs.get(role).kill();
  }

  @Override
  public int port() {
    return port("gateway");
  }

  @Override
  public String token() {
    return "a-token-for-this-test";
  }

  @Override
  public void killAndRestart() {
    ROLES.forEach(this::kill);
    ROLES.forEach(this::start);
    awaitReady();
  }

  @Override
  public void close() {
    programs.values().parallelStream().forEach(Program::close);
  }
}
