package dev.weft.fabric.api;

import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import dev.weft.api.v1.Cable;
import dev.weft.api.v1.CablingServiceGrpc;
import dev.weft.api.v1.CreateCableRequest;
import dev.weft.api.v1.CreateNodeRequest;
import dev.weft.api.v1.DeleteCableRequest;
import dev.weft.api.v1.DeleteNodeRequest;
import dev.weft.api.v1.GetCableRequest;
import dev.weft.api.v1.ListCablesRequest;
import dev.weft.api.v1.ListCablesResponse;
import dev.weft.api.v1.Node;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.cabling.Cabling;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;
import java.util.function.Consumer;
import java.util.function.Function;

/** The handlers of CablingService. */
public final class CablingApi {
  private final Fabrics fabrics;
  private final Epochs epochs;
  private final Adapters adapters;
  private final Cabling cabling;

  public CablingApi(Fabrics fabrics, Epochs epochs, Adapters adapters) {
    this.fabrics = fabrics;
    this.epochs = epochs;
    this.adapters = adapters;
    cabling = new Cabling(adapters);
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(CablingServiceGrpc.getServiceDescriptor())
        .change(CablingServiceGrpc.getCreateNodeMethod(), this::createNode)
        .change(CablingServiceGrpc.getDeleteNodeMethod(), this::deleteNode)
        .change(CablingServiceGrpc.getCreateCableMethod(), this::createCable)
        .query(CablingServiceGrpc.getGetCableMethod(), this::getCable)
        .query(CablingServiceGrpc.getListCablesMethod(), this::listCables)
        .change(CablingServiceGrpc.getDeleteCableMethod(), this::deleteCable)
        .build();
  }

  private Node createNode(CreateNodeRequest request, Change<Node> call) {
    LiveFabric fabric = fabrics.require(request.getParent());
    return recable(
        fabric,
        call,
        change -> cabling.addNode(change, request),
        next -> Views.node(fabric, next, next.topology().nodes().count() - 1, adapters));
  }

  private Empty deleteNode(DeleteNodeRequest request, Change<Empty> call) {
    return recable(
        fabrics.require(Names.root(request.getName())),
        call,
        change -> cabling.removeNode(change, request.getName(), request.getForce()),
        _ -> Empty.getDefaultInstance());
  }

  private Cable createCable(CreateCableRequest request, Change<Cable> call) {
    LiveFabric fabric = fabrics.require(request.getParent());
    return recable(
        fabric,
        call,
        change -> cabling.addCable(change, request),
        next ->
            Views.cable(
                fabric, next, NodeFinder.findPort(fabric, next.topology(), request.getPeerPort())));
  }

  private Cable getCable(GetCableRequest request) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    Epoch epoch = fabric.committed();
    return Views.cable(
        fabric, epoch, NodeFinder.findCable(fabric, epoch.topology(), request.getName()));
  }

  private ListCablesResponse listCables(ListCablesRequest request) {
    LiveFabric fabric = fabrics.require(request.getParent());
    Epoch epoch = fabric.committed();
    Topology topology = epoch.topology();
    Page<Integer> page =
        Page.ofIndexes(
            0,
            topology.portCount(),
            port -> topology.peer(port) > port,
            fabric.uid() + "/cables",
            request.getPageSize(),
            request.getPageToken());
    return ListCablesResponse.newBuilder()
        .addAllCables(page.map(port -> Views.cable(fabric, epoch, port)))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Empty deleteCable(DeleteCableRequest request, Change<Empty> call) {
    return recable(
        fabrics.require(Names.root(request.getName())),
        call,
        change -> cabling.removeCable(change, request.getName(), request.getForce()),
        _ -> Empty.getDefaultInstance());
  }

  private <R extends Message> R recable(
      LiveFabric fabric, Change<R> call, Consumer<EpochChange> edit, Function<Epoch, R> answer) {
    return answer.apply(
        epochs.change(fabric, edit, (next, rows) -> call.commit(answer.apply(next), rows)));
  }
}
