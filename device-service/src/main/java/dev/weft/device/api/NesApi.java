package dev.weft.device.api;

import dev.weft.api.v1.GetNesRequest;
import dev.weft.api.v1.Nes;
import dev.weft.api.v1.NesServiceGrpc;
import dev.weft.device.nes.NesEngine;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import io.grpc.ServerServiceDefinition;

/** NesService: the insides of a {@code nes} adapter. */
public final class NesApi {
  private final Adapters adapters;

  public NesApi(Adapters adapters) {
    this.adapters = adapters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(NesServiceGrpc.getServiceDescriptor())
        .query(NesServiceGrpc.getGetNesMethod(), this::get)
        .build();
  }

  private Nes get(GetNesRequest request) {
    return adapters
        .require(request.getParent())
        .call(
            (_, engine) -> {
              if (engine instanceof NesEngine nes) {
                return nes.view(request);
              }
              throw ApiException.failedPrecondition(
                  "WRONG_MODEL",
                  request.getParent()
                      + " has no PAU path. This call needs an adapter whose model is nes.");
            });
  }
}
