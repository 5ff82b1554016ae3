package dev.weft.gateway.system;

import dev.weft.kit.call.CallLog;
import dev.weft.kit.call.Drain;
import dev.weft.kit.rpc.Gate;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.stream.Stream;

/** What every process's gRPC port does to a call: it logs it, checks its token, and counts it. */
public record GrpcPort(CallLog log, Gate gate, Drain drain, Health health) {
  /**
   * Gives all that the port serves, with a health service.
   *
   * @param api the services that the health service knows by name
   */
  public List<ServerServiceDefinition> serve(
      List<ServerServiceDefinition> api, List<ServerServiceDefinition> others) {
    var names = api.stream().map(each -> each.getServiceDescriptor().getName()).toList();
    return Stream.of(api, others, List.of(new HealthService(names, health).definition()))
        .flatMap(List::stream)
        .map(service -> gate.guard(ServerInterceptors.intercept(service, drain)))
        .map(service -> ServerInterceptors.intercept(service, log))
        .toList();
  }
}
