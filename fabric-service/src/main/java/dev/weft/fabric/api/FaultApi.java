package dev.weft.fabric.api;

import com.google.protobuf.Message;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.DeleteFaultRequest;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.FaultServiceGrpc;
import dev.weft.api.v1.GetFaultRequest;
import dev.weft.api.v1.ListFaultsRequest;
import dev.weft.api.v1.ListFaultsResponse;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.ResetFaultsRequest;
import dev.weft.api.v1.ResetFaultsResponse;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.adapters.AttachedAdapter;
import dev.weft.fabric.endpoints.Endpoints;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.faults.Faults;
import dev.weft.fabric.faults.Injection;
import dev.weft.fabric.faults.TargetAdapter;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.workers.Models;
import dev.weft.fabric.workers.Workers;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The handlers of FaultService. */
public final class FaultApi {
  private final Fabrics fabrics;
  private final Epochs epochs;
  private final Workers workers;
  private final Endpoints endpoints;
  private final Adapters adapters;
  private final Models models;

  /** The faults that a request's parent covers: those of a fabric, or of one adapter in it. */
  private record Scope(LiveFabric fabric, @Nullable AttachedAdapter adapter) {
    boolean covers(Injection fault) {
      return adapter == null || adapter.uid() == fault.adapterUid();
    }

    long count(Epoch epoch) {
      return FaultSet.of(epoch).byId().values().stream().filter(this::covers).count();
    }
  }

  public FaultApi(
      Fabrics fabrics,
      Epochs epochs,
      Workers workers,
      Endpoints endpoints,
      Adapters adapters,
      Models models) {
    this.adapters = adapters;
    this.models = models;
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
        .change(FaultServiceGrpc.getCreateAdapterFaultMethod(), this::create)
        .query(FaultServiceGrpc.getListAdapterFaultsMethod(), this::list)
        .change(FaultServiceGrpc.getResetAdapterFaultsMethod(), this::reset)
        .build();
  }

  private Fault create(CreateFaultRequest request, Change<Fault> call) {
    Scope scope = scope(request.getParent());
    LiveFabric fabric = scope.fabric;
    String id = Names.chosenOrNewId(request.getId(), "fault");
    AttachedAdapter adapter = target(scope, request);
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
        change -> inject(change, id, request, adapter),
        (_, next) -> answer(fabric, next, Faults.require(fabric, next, id)));
  }

  private Scope scope(String parent) {
    if (!parent.startsWith(Adapters.COLLECTION + "/")) {
      return new Scope(fabrics.require(parent), null);
    }
    AttachedAdapter adapter = adapters.require(parent);
    return new Scope(adapter.site().fabric(), adapter);
  }

  private @Nullable AttachedAdapter target(Scope scope, CreateFaultRequest request) {
    if (request.getAdapter().isEmpty()) {
      return scope.adapter;
    }
    AttachedAdapter named = adapters.require(request.getAdapter());
    if (!named.site().fabric().equals(scope.fabric)
        || (scope.adapter != null && !named.equals(scope.adapter))) {
      throw ApiException.invalidArgument(
          "INVALID_FAULT",
          "%s does not belong to %s. POST the fault to /v1/%s/faults."
              .formatted(named.name(), request.getParent(), named.name()));
    }
    return named;
  }

  private void inject(
      EpochChange change,
      String id,
      CreateFaultRequest request,
      @Nullable AttachedAdapter adapter) {
    if (adapter == null) {
      Faults.inject(change, id, request);
      return;
    }
    Model model = models.require(adapter.modelId());
    Faults.inject(
        change,
        id,
        request,
        new TargetAdapter(
            adapter.uid(), adapter.name(), adapter.site().node(), adapter.site().onHost(), model));
    change.check(
        () -> {
          if (!adapters.exists(adapter.uid())) {
            throw DirectoryCache.noSuchAdapter(adapter.name());
          }
        });
  }

  private Fault get(GetFaultRequest request) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    Epoch epoch = fabric.committed();
    String id = Names.idIn(fabric.name() + "/faults", request.getName());
    return FaultSet.view(fabric, epoch, Faults.require(fabric, epoch, id));
  }

  private ListFaultsResponse list(ListFaultsRequest request) {
    Scope scope = scope(request.getParent());
    LiveFabric fabric = scope.fabric;
    Epoch epoch = fabric.committed();
    Page<Injection> page =
        Page.ofIds(
            FaultSet.of(epoch).byId(),
            scope::covers,
            (scope.adapter == null ? fabric.uid() : scope.adapter.uid()) + "/faults",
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
    Scope scope = scope(request.getParent());
    return enforce(
        scope.fabric,
        call,
        change -> {
          if (scope.count(change.previous()) > 0) {
            Faults.lift(change, scope::covers);
          }
        },
        (previous, next) ->
            ResetFaultsResponse.newBuilder()
                .setDeletedCount((int) scope.count(previous))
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
