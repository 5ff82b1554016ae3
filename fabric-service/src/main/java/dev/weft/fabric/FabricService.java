package dev.weft.fabric;

import dev.weft.api.internal.v1.DirectoryServiceGrpc;
import dev.weft.api.internal.v1.TrafficReport;
import dev.weft.api.internal.v1.UfmServiceGrpc;
import dev.weft.api.internal.v1.WorkerServiceGrpc;
import dev.weft.api.v1.AdapterServiceGrpc;
import dev.weft.api.v1.CablingServiceGrpc;
import dev.weft.api.v1.CounterServiceGrpc;
import dev.weft.api.v1.Endpoint;
import dev.weft.api.v1.EndpointServiceGrpc;
import dev.weft.api.v1.ExportServiceGrpc;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.FaultServiceGrpc;
import dev.weft.api.v1.MapServiceGrpc;
import dev.weft.api.v1.MulticastServiceGrpc;
import dev.weft.api.v1.PartitionServiceGrpc;
import dev.weft.api.v1.PortStatusServiceGrpc;
import dev.weft.api.v1.ReceiptServiceGrpc;
import dev.weft.api.v1.RoutingServiceGrpc;
import dev.weft.api.v1.TrafficServiceGrpc;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.adapters.Placement;
import dev.weft.fabric.api.AdapterApi;
import dev.weft.fabric.api.CablingApi;
import dev.weft.fabric.api.CounterApi;
import dev.weft.fabric.api.EndpointApi;
import dev.weft.fabric.api.ExportApi;
import dev.weft.fabric.api.FabricApi;
import dev.weft.fabric.api.FaultApi;
import dev.weft.fabric.api.MapApi;
import dev.weft.fabric.api.MulticastApi;
import dev.weft.fabric.api.PartitionApi;
import dev.weft.fabric.api.PortStatusApi;
import dev.weft.fabric.api.ReceiptApi;
import dev.weft.fabric.api.RoutingApi;
import dev.weft.fabric.api.TrafficApi;
import dev.weft.fabric.background.BackgroundTraffic;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.endpoints.Endpoints;
import dev.weft.fabric.faults.Faults;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.madsocket.MadDoor;
import dev.weft.fabric.multicast.Groups;
import dev.weft.fabric.partitions.Partitions;
import dev.weft.fabric.registry.DefaultFabrics;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.subnet.Subnets;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.fabric.traffic.Paths;
import dev.weft.fabric.traffic.Tally;
import dev.weft.fabric.ufm.UfmApi;
import dev.weft.fabric.workers.Models;
import dev.weft.fabric.workers.Workers;
import dev.weft.kit.Service;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.store.Row;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import java.time.Duration;
import java.util.List;

/** The fabric service, put together. */
public final class FabricService implements Service {
  /** The gRPC services that a standby must already have on its port. */
  public static final List<ServiceDescriptor> API =
      List.of(
          AdapterServiceGrpc.getServiceDescriptor(),
          CablingServiceGrpc.getServiceDescriptor(),
          CounterServiceGrpc.getServiceDescriptor(),
          EndpointServiceGrpc.getServiceDescriptor(),
          ExportServiceGrpc.getServiceDescriptor(),
          FabricServiceGrpc.getServiceDescriptor(),
          FaultServiceGrpc.getServiceDescriptor(),
          MapServiceGrpc.getServiceDescriptor(),
          MulticastServiceGrpc.getServiceDescriptor(),
          PartitionServiceGrpc.getServiceDescriptor(),
          PortStatusServiceGrpc.getServiceDescriptor(),
          ReceiptServiceGrpc.getServiceDescriptor(),
          RoutingServiceGrpc.getServiceDescriptor(),
          TrafficServiceGrpc.getServiceDescriptor(),
          DirectoryServiceGrpc.getServiceDescriptor(),
          UfmServiceGrpc.getServiceDescriptor(),
          WorkerServiceGrpc.getServiceDescriptor());

  /** How long a worker or a watcher may leave a question unanswered. */
  private static final Duration SILENCE_LIMIT = Duration.ofSeconds(5);

  private final Directory directory;
  private final Epochs epochs;
  private final Faults faults;
  private final Subnets subnets;
  private final BackgroundTraffic background;
  private final Workers workers;
  private final Endpoints endpoints;
  private final UfmApi ufm;
  private final FabricApi fabricApi;
  private final List<ServerServiceDefinition> definitions;

  FabricService(ServiceKit kit, Duration silenceLimit) {
    kit.claimSchema();
    var ledger = new Ledger(kit);
    directory = new Directory(silenceLimit);
    var fabrics = new Fabrics(kit, ledger, directory);
    epochs = new Epochs(kit, ledger, directory, fabrics);
    faults = new Faults(kit.database(), fabrics, epochs);
    fabrics.follow(faults);
    fabrics.follow(new Partitions(kit.database(), fabrics, epochs));
    fabrics.follow(new Groups(kit.database(), fabrics, epochs));
    subnets = new Subnets(kit, fabrics, epochs);
    fabrics.follow(subnets);
    background = new BackgroundTraffic(kit, ledger, fabrics);
    fabrics.follow(background);
    var models = new Models(kit.database());
    workers = new Workers(kit, ledger, directory, models, silenceLimit);
    var adapters = new Adapters(kit, ledger, directory, fabrics, workers, models);
    fabrics.follow(adapters);
    var defaults = new DefaultFabrics(fabrics, epochs, kit.journal());
    var placement =
        new Placement(ledger, fabrics, defaults, workers, models, adapters, silenceLimit);
    var effects = new WorkerEffects(fabrics, adapters);
    var counters = new CounterAccess(ledger, fabrics, workers, background);
    fabricApi = new FabricApi(fabrics, adapters, counters, directory);
    endpoints = new Endpoints(kit, ledger, fabrics);
    fabrics.follow(endpoints);
    endpoints.serve(Endpoint.DoorCase.MAD, new MadDoor(kit, epochs, counters, subnets));
    ufm = new UfmApi(kit, ledger, epochs, adapters, counters);
    endpoints.serve(Endpoint.DoorCase.UFM, ufm.door());
    definitions =
        List.of(
            fabricApi.bind(kit),
            new FaultApi(fabrics, epochs, workers, endpoints, adapters, models).bind(kit),
            new CounterApi(fabrics, counters, kit.events()).bind(kit),
            new PortStatusApi(fabrics, counters, kit.events()).bind(kit),
            new TrafficApi(fabrics, background).bind(kit),
            new PartitionApi(fabrics, epochs, adapters).bind(kit),
            new MulticastApi(fabrics, epochs).bind(kit),
            new CablingApi(fabrics, epochs, adapters).bind(kit),
            new RoutingApi(fabrics, epochs).bind(kit),
            new ReceiptApi(kit.database()).bind(kit),
            new ExportApi(fabrics).bind(kit),
            new MapApi(fabrics, counters).bind(kit),
            new EndpointApi(fabrics, epochs, endpoints).bind(kit),
            ufm.bind(kit),
            new AdapterApi(adapters, placement, workers, models, directory, faults).bind(kit),
            kit.rpcs(DirectoryServiceGrpc.getServiceDescriptor()).stream(
                    DirectoryServiceGrpc.getWatchMethod(), directory::watch)
                .build(),
            kit.rpcs(WorkerServiceGrpc.getServiceDescriptor()).stream(
                    WorkerServiceGrpc.getJoinMethod(), sender -> workers.join(sender, effects))
                .query(WorkerServiceGrpc.getGetPathMethod(), new Paths(adapters)::get)
                .build(),
            // It is ready without workers, which wait for it before they start.
            kit.telemetry(() -> {}));
    faults.start(adapters::exists);
    endpoints.start();
  }

  /** Loads what the schema {@code fabric} holds, and is then ready for calls. */
  public static Service start(ServiceKit kit) {
    return new FabricService(kit, SILENCE_LIMIT);
  }

  @Override
  public List<ServerServiceDefinition> definitions() {
    return definitions;
  }

  @Override
  public void close() {
    ufm.close(); // First, so that the gateways keep their ports.
    endpoints.close();
    fabricApi.close();
    faults.close();
    subnets.close();
    epochs.close();
    background.close();
    directory.close(); // First: the workers are not gone just because this service is.
    workers.close();
  }

  private record WorkerEffects(Fabrics fabrics, Adapters adapters) implements Workers.Effects {
    @Override
    public Runnable credit(TrafficReport report, List<Row> rows) {
      return Tally.credit(report, fabrics, adapters, rows);
    }

    @Override
    public void modelsChanged() {
      adapters.republish();
    }
  }
}
