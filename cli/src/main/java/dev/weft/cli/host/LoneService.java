package dev.weft.cli.host;

import dev.weft.gateway.system.Health;
import dev.weft.gateway.system.HealthService;
import dev.weft.kit.call.CallLog;
import dev.weft.kit.call.Drain;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Gate;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import jakarta.servlet.http.HttpServlet;
import java.util.List;
import java.util.stream.Stream;

/** What a process with one service puts on its ports. */
record LoneService(Drain drain, HttpServlet servlet, List<ServerServiceDefinition> grpcServices) {
  static LoneService of(
      String name, List<ServerServiceDefinition> definitions, Runnable checkReady, Gate gate) {
    var drain = new Drain();
    var log = new CallLog(name);
    var health =
        new Health(
            drain,
            () -> {
              checkReady.run();
              return List.of();
            },
            () -> checkReadyOrStandby(checkReady));
    var names = definitions.stream().map(each -> each.getServiceDescriptor().getName()).toList();
    return new LoneService(
        drain,
        new HealthServlet(gate, health),
        Stream.concat(
                definitions.stream(), Stream.of(new HealthService(names, health).definition()))
            .map(service -> gate.guard(ServerInterceptors.intercept(service, drain)))
            .map(service -> ServerInterceptors.intercept(service, log))
            .toList());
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
