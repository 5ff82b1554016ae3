package dev.weft.device.api;

import dev.weft.api.v1.GetNesRequest;
import dev.weft.api.v1.Nes;
import dev.weft.api.v1.NesServiceGrpc;
import dev.weft.device.nes.NesEngine;
import dev.weft.device.worker.AdapterModel;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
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
    return adapters.callModel(
        request.getParent(), AdapterModel.NES, NesEngine.class, (_, nes) -> nes.view(request));
  }
}
