package dev.weft.device.api;

import dev.weft.api.v1.ResponderServiceGrpc;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import io.grpc.ServerServiceDefinition;

/** ResponderService: what listeners have served by themselves. */
public final class ResponderApi {
  private ResponderApi() {}

  public static ServerServiceDefinition bind(ServiceKit kit, Adapters adapters) {
    return kit.rpcs(ResponderServiceGrpc.getServiceDescriptor())
        .query(
            ResponderServiceGrpc.getGetResponderMethod(),
            q ->
                adapters
                    .require(q.getName())
                    .call((_, engine) -> engine.bindings().responders().view(q.getName())))
        .build();
  }
}
