package dev.weft.fabric.api;

import com.google.protobuf.Empty;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.AdapterServiceGrpc;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.DeleteAdapterRequest;
import dev.weft.api.v1.DeleteWorkerRequest;
import dev.weft.api.v1.ListAdaptersRequest;
import dev.weft.api.v1.ListAdaptersResponse;
import dev.weft.api.v1.ListModelsRequest;
import dev.weft.api.v1.ListModelsResponse;
import dev.weft.api.v1.ListWorkersRequest;
import dev.weft.api.v1.ListWorkersResponse;
import dev.weft.api.v1.Model;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.adapters.AttachedAdapter;
import dev.weft.fabric.adapters.Placement;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.faults.Faults;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.workers.KnownWorker;
import dev.weft.fabric.workers.Models;
import dev.weft.fabric.workers.Workers;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;

/** The handlers of AdapterService. */
public final class AdapterApi {
  private final Adapters adapters;
  private final Placement placement;
  private final Workers workers;
  private final Models models;
  private final Directory directory;
  private final Faults faults;

  public AdapterApi(
      Adapters adapters,
      Placement placement,
      Workers workers,
      Models models,
      Directory directory,
      Faults faults) {
    this.adapters = adapters;
    this.placement = placement;
    this.workers = workers;
    this.models = models;
    this.directory = directory;
    this.faults = faults;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(AdapterServiceGrpc.getServiceDescriptor())
        .change(AdapterServiceGrpc.getCreateAdapterMethod(), this::create)
        .query(AdapterServiceGrpc.getGetAdapterMethod(), q -> view(adapters.require(q.getName())))
        .query(AdapterServiceGrpc.getListAdaptersMethod(), this::list)
        .change(AdapterServiceGrpc.getDeleteAdapterMethod(), this::delete)
        .query(AdapterServiceGrpc.getListModelsMethod(), this::listModels)
        .query(AdapterServiceGrpc.getListWorkersMethod(), this::listWorkers)
        .query(
            AdapterServiceGrpc.getGetWorkerMethod(),
            q -> Views.worker(workers.require(q.getName())))
        .change(AdapterServiceGrpc.getDeleteWorkerMethod(), this::deleteWorker)
        .build();
  }

  private Adapter create(CreateAdapterRequest request, Change<Adapter> change) {
    Placement.Placed placed =
        placement.place(request, (adapter, rows) -> change.commit(view(adapter), rows));
    directory.awaitWatchers(placed.change());
    return view(placed.adapter());
  }

  private ListAdaptersResponse list(ListAdaptersRequest request) {
    Page<AttachedAdapter> page =
        adapters.page(request.getFabric(), request.getPageSize(), request.getPageToken());
    return ListAdaptersResponse.newBuilder()
        .addAllAdapters(page.map(this::view))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Empty delete(DeleteAdapterRequest request, Change<Empty> change) {
    Empty answer = Empty.getDefaultInstance();
    LiveFabric fabric = adapters.require(request.getName()).site().fabric();
    adapters.delete(request.getName(), request.getForce(), rows -> change.commit(answer, rows));
    faults.liftOrphans(fabric, adapters::exists);
    return answer;
  }

  private Empty deleteWorker(DeleteWorkerRequest request, Change<Empty> change) {
    Empty answer = Empty.getDefaultInstance();
    adapters
        .deleteWorker(request.getName(), request.getForce(), rows -> change.commit(answer, rows))
        .stream()
        .map(adapter -> adapter.site().fabric())
        .distinct()
        .forEach(fabric -> faults.liftOrphans(fabric, adapters::exists));
    return answer;
  }

  private ListModelsResponse listModels(ListModelsRequest request) {
    Page<Model> page = models.page(request.getPageSize(), request.getPageToken());
    return ListModelsResponse.newBuilder()
        .addAllModels(page.items())
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private ListWorkersResponse listWorkers(ListWorkersRequest request) {
    Page<KnownWorker> page = workers.page(request.getPageSize(), request.getPageToken());
    return ListWorkersResponse.newBuilder()
        .addAllWorkers(page.map(Views::worker))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Adapter view(AttachedAdapter adapter) {
    return Views.adapter(adapter, models.require(adapter.modelId()));
  }
}
