package dev.weft.fabric.api;

import com.google.protobuf.Empty;
import dev.weft.api.v1.DeleteEndpointRequest;
import dev.weft.api.v1.Endpoint;
import dev.weft.api.v1.EndpointServiceGrpc;
import dev.weft.api.v1.ListEndpointsRequest;
import dev.weft.api.v1.ListEndpointsResponse;
import dev.weft.fabric.endpoints.Endpoints;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;

/** The handlers of EndpointService. */
public final class EndpointApi {
  private final Fabrics fabrics;
  private final Endpoints endpoints;

  public EndpointApi(Fabrics fabrics, Endpoints endpoints) {
    this.fabrics = fabrics;
    this.endpoints = endpoints;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(EndpointServiceGrpc.getServiceDescriptor())
        .change(EndpointServiceGrpc.getCreateEndpointMethod(), endpoints::create)
        .query(EndpointServiceGrpc.getGetEndpointMethod(), get -> endpoints.get(get.getName()))
        .query(EndpointServiceGrpc.getListEndpointsMethod(), this::list)
        .change(EndpointServiceGrpc.getDeleteEndpointMethod(), this::delete)
        .build();
  }

  private ListEndpointsResponse list(ListEndpointsRequest request) {
    Page<Endpoint> page =
        endpoints.page(
            fabrics.require(request.getParent()), request.getPageSize(), request.getPageToken());
    return ListEndpointsResponse.newBuilder()
        .addAllEndpoints(page.items())
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Empty delete(DeleteEndpointRequest request, Change<Empty> call) {
    endpoints.delete(request.getName(), call);
    return Empty.getDefaultInstance();
  }
}
