package dev.weft.cli.host;

import dev.weft.gateway.system.GrpcPort;
import dev.weft.gateway.system.Health;
import dev.weft.kit.call.CallLog;
import dev.weft.kit.call.Drain;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Gate;
import io.grpc.ServerServiceDefinition;
import jakarta.servlet.http.HttpServlet;
import java.util.List;

/** What a process with one service puts on its ports. */
record LoneService(Drain drain, HttpServlet servlet, List<ServerServiceDefinition> grpcServices) {
  static LoneService of(
      String name, List<ServerServiceDefinition> definitions, Runnable checkReady, Gate gate) {
    var drain = new Drain();
    var health =
        new Health(
            drain,
            () -> {
              checkReady.run();
              return List.of();
            },
            () -> checkReadyOrStandby(checkReady));
    return new LoneService(
        drain,
        new HealthServlet(gate, health),
        new GrpcPort(new CallLog(name), gate, drain, health).serve(definitions, List.of()));
  }

  private static void checkReadyOrStandby(Runnable checkReady) {
    try {
      checkReady.run();
    } catch (ApiException notReady) {
      if (!notReady.reason().equals("STANDBY")) {
        throw notReady;
      }
    }
  }
}
