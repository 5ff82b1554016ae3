package dev.weft.fabric.api;

import com.google.protobuf.Message;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.DeleteFaultRequest;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.FaultServiceGrpc;
import dev.weft.api.v1.GetFaultRequest;
import dev.weft.api.v1.ListFaultsRequest;
import dev.weft.api.v1.ListFaultsResponse;
import dev.weft.api.v1.ResetFaultsRequest;
import dev.weft.api.v1.ResetFaultsResponse;
import dev.weft.fabric.endpoints.Endpoints;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.faults.Faults;
import dev.weft.fabric.faults.Injection;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.workers.Workers;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/** The handlers of FaultService. */
public final class FaultApi {
  private final Fabrics fabrics;
  private final Epochs epochs;
  private final Workers workers;
  private final Endpoints endpoints;

  public FaultApi(Fabrics fabrics, Epochs epochs, Workers workers, Endpoints endpoints) {
    this.fabrics = fabrics;
    this.epochs = epochs;
    this.workers = workers;
    this.endpoints = endpoints;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(FaultServiceGrpc.getServiceDescriptor())
        .change(FaultServiceGrpc.getCreateFaultMethod(), this::create)
        .query(FaultServiceGrpc.getGetFaultMethod(), this::get)
        .query(FaultServiceGrpc.getListFaultsMethod(), this::list)
        .change(FaultServiceGrpc.getDeleteFaultMethod(), this::delete)
        .change(FaultServiceGrpc.getResetFaultsMethod(), this::reset)
        .build();
  }

  private Fault create(CreateFaultRequest request, Change<Fault> call) {
    LiveFabric fabric = fabrics.require(request.getParent());
    String id = Names.chosenOrNewId(request.getId(), "fault");
    if (!request.getEndpoint().isEmpty()) {
      String name = Names.qualify(fabric.name() + "/endpoints", request.getEndpoint());
      if (!endpoints.get(name).hasUfm()) {
        throw ApiException.invalidArgument(
            "INVALID_FAULT", name + " is not a UFM endpoint. Choose one that is.");
      }
    }
    return enforce(
        fabric,
        call,
        change -> Faults.inject(change, id, request),
        (_, next) -> answer(fabric, next, Faults.require(fabric, next, id)));
  }

  private Fault get(GetFaultRequest request) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    Epoch epoch = fabric.committed();
    String id = Names.idIn(fabric.name() + "/faults", request.getName());
    return FaultSet.view(fabric, epoch, Faults.require(fabric, epoch, id));
  }

  private ListFaultsResponse list(ListFaultsRequest request) {
    LiveFabric fabric = fabrics.require(request.getParent());
    Epoch epoch = fabric.committed();
    Page<Injection> page =
        Page.ofIds(
            FaultSet.of(epoch).byId(),
            _ -> true,
            fabric.uid() + "/faults",
            request.getPageSize(),
            request.getPageToken());
    return ListFaultsResponse.newBuilder()
        .addAllFaults(page.map(fault -> FaultSet.view(fabric, epoch, fault)))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Fault delete(DeleteFaultRequest request, Change<Fault> call) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    String id = Names.idIn(fabric.name() + "/faults", request.getName());
    return enforce(
        fabric,
        call,
        change -> Faults.lift(change, Faults.require(fabric, change.previous(), id)::equals),
        (previous, next) -> answer(fabric, next, Faults.require(fabric, previous, id)));
  }

  private ResetFaultsResponse reset(ResetFaultsRequest request, Change<ResetFaultsResponse> call) {
    return enforce(
        fabrics.require(request.getParent()),
        call,
        change -> {
          if (!FaultSet.of(change.previous()).byId().isEmpty()) {
            Faults.lift(change, _ -> true);
          }
        },
        (previous, next) ->
            ResetFaultsResponse.newBuilder()
                .setDeletedCount(FaultSet.of(previous).byId().size())
                .setEpoch(next.number())
                .addAllAbsentWorkers(workers.absent())
                .build());
  }

  /** Makes a change, and its answer from the epochs before and after it. */
  private <R extends Message> R enforce(
      LiveFabric fabric,
      Change<R> call,
      Consumer<EpochChange> edit,
      BiFunction<Epoch, Epoch, R> answer) {
    var previous = new AtomicReference<>(fabric.latest());
    Epoch made =
        epochs.change(
            fabric,
            edit.andThen(change -> previous.set(change.previous())),
            (next, rows) -> call.commit(answer.apply(previous.get(), next), rows));
    workers.flush(); // A worker that was silent just now is absent after this.
    return answer.apply(previous.get(), made);
  }

  private Fault answer(LiveFabric fabric, Epoch epoch, Injection fault) {
    return FaultSet.view(fabric, epoch, fault).toBuilder()
        .addAllAbsentWorkers(workers.absent())
        .build();
  }
}
