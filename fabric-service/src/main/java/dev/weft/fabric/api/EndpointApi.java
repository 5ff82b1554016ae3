package dev.weft.fabric.api;

import com.google.protobuf.Empty;
import dev.weft.api.v1.DeleteEndpointRequest;
import dev.weft.api.v1.Endpoint;
import dev.weft.api.v1.EndpointServiceGrpc;
import dev.weft.api.v1.ListEndpointsRequest;
import dev.weft.api.v1.ListEndpointsResponse;
import dev.weft.fabric.endpoints.Endpoints;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.faults.Faults;
import dev.weft.fabric.faults.Injection;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;
import java.util.List;

/** The handlers of EndpointService. */
public final class EndpointApi {
  private final Fabrics fabrics;
  private final Epochs epochs;
  private final Endpoints endpoints;

  public EndpointApi(Fabrics fabrics, Epochs epochs, Endpoints endpoints) {
    this.fabrics = fabrics;
    this.epochs = epochs;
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
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    // Its faults go first, so that none is left to meet a later endpoint of the same name.
    List<Injection> faults = FaultSet.of(fabric.latest()).onEndpoint(request.getName());
    if (!faults.isEmpty()) {
      epochs.change(fabric, change -> Faults.lift(change, faults::contains));
    }
    endpoints.delete(request.getName(), call);
    return Empty.getDefaultInstance();
  }
}
