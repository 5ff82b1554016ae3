package dev.weft.it.rig;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** {@code docker compose up} in a checkout, as a project of its own on free ports. */
public final class Compose implements Deployment {
  private final int port = Program.freePorts();
  private final int prometheusPort = Program.freePorts();
  private final Path checkout;
  private String token = "";

  public Compose(Path checkout) {
    this.checkout = checkout;
  }

  public void up() {
    run("up", "--wait");
    token = run("exec", "-T", "gateway", "cat", "/run/weft/api/token");
    awaitReady();
  }

  public String run(String... arguments) {
    List<String> command = new ArrayList<>(List.of("docker", "compose"));
    command.addAll(List.of(arguments));
    var environment =
        Map.of(
            "COMPOSE_PROJECT_NAME", "weft-test-" + port,
            "WEFT_PORT", "" + port,
            "WEFT_GRPC_PORT", "" + (port + 1),
            "WEFT_PROMETHEUS_PORT", "" + prometheusPort,
            "WEFT_GRAFANA_PORT", "" + (prometheusPort + 1));
    return new Program(checkout, environment, command).succeeded();
  }

  public Prometheus prometheus() {
    return new Prometheus(prometheusPort);
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public String token() {
    return token;
  }

  @Override
  public void killAndRestart() {
    run("kill", "--signal=KILL");
    run("up", "--wait", "--no-build");
    awaitReady();
  }

  @Override
  public void close() {
    run("logs", "--no-color"); // Kept with the other logs.
    run("down", "--volumes");
  }
}
