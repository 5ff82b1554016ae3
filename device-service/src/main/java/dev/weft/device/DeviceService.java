package dev.weft.device;

import dev.weft.api.internal.v1.OffloadServiceGrpc;
import dev.weft.api.internal.v1.PeerServiceGrpc;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.api.internal.v1.WorkerHello;
import dev.weft.device.api.Amso1100Api;
import dev.weft.device.api.AsyncEventApi;
import dev.weft.device.api.CaptureApi;
import dev.weft.device.api.CqApi;
import dev.weft.device.api.DatagramApi;
import dev.weft.device.api.Hfi1Api;
import dev.weft.device.api.MemoryApi;
import dev.weft.device.api.NesApi;
import dev.weft.device.api.QpApi;
import dev.weft.device.api.ResponderApi;
import dev.weft.device.api.SrqApi;
import dev.weft.device.capture.Captures;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.net.Cidr;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.path.PathFinder;
import dev.weft.device.peer.PeerCarrier;
import dev.weft.device.worker.AdapterModel;
import dev.weft.device.worker.Adapters;
import dev.weft.device.worker.FabricSession;
import dev.weft.device.worker.HostAttachment;
import dev.weft.device.worker.Remains;
import dev.weft.device.worker.WorkerFolder;
import dev.weft.kit.Service;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.call.Recallable;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Terms;
import io.grpc.ManagedChannel;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** One worker. It hosts the adapters that the fabric service places on it. */
public final class DeviceService implements Service {
  /**
   * Where a worker keeps its files, and how it is reached.
   *
   * @param dataFolder may be shared by several workers, each of which takes a numbered folder in it
   * @param address the gRPC target at which the other services reach this worker
   * @param memoryQuotaBytes the most that its regions may add up to
   * @param allowedNetworks all that its real sockets may bind to, connect to and accept from
   */
  public record Settings(
      Path dataFolder, String address, long memoryQuotaBytes, List<Cidr> allowedNetworks) {}

  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(1);
  private static final Duration SILENCE_CHECK_INTERVAL = Duration.ofMillis(250);

  private final DirectoryCache directory = new DirectoryCache();
  private final WorkerFolder folder;
  private final PathFinder paths;
  private final PeerCarrier carrier;
  private final Adapters adapters;
  private final Captures captures;
  private final FabricSession session;
  private final HostAttachment host;
  private final List<ServerServiceDefinition> definitions;

  private DeviceService(
      ServiceKit kit,
      ManagedChannel fabricService,
      Channels channels,
      Settings settings,
      WorkerFolder folder)
      throws IOException {
    this.folder = folder;
    long incarnation = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    Path regions = folder.regions();
    var files =
        new RegionFiles(regions, settings.memoryQuotaBytes, regions.toFile()::getUsableSpace);
    paths = new PathFinder(fabricService, directory);
    var network = new HostNetwork(settings.allowedNetworks);
    carrier =
        new PeerCarrier(
            folder.workerName(),
            incarnation,
            directory,
            channels,
            kit.meters(),
            paths.throttles()::book);
    paths.throttles().shareWith(carrier::share);
    adapters = new Adapters(folder.workerName(), kit, directory, carrier, paths, files, network);
    captures = new Captures(folder.workerName(), kit, folder.captures());
    WorkerHello hello =
        WorkerHello.newBuilder()
            .setName(folder.workerName())
            .setIncarnation(incarnation)
            .setAddress(settings.address)
            .addAllModels(Stream.of(AdapterModel.values()).map(AdapterModel::describe).toList())
            .build();
    session = new FabricSession(fabricService, hello, adapters);
    host = new HostAttachment(adapters, incarnation, carrier::missedWorkers);
    definitions =
        Recallable.services(
            new MemoryApi(adapters).bind(kit),
            new Amso1100Api(adapters).bind(kit),
            new CqApi(adapters).bind(kit),
            new QpApi(adapters).bind(kit),
            new DatagramApi(adapters).bind(kit),
            new NesApi(adapters).bind(kit),
            Hfi1Api.bind(kit, adapters),
            SrqApi.bind(kit, adapters),
            AsyncEventApi.bind(kit, adapters),
            ResponderApi.bind(kit, adapters),
            CaptureApi.bind(kit, adapters, captures),
            ServerInterceptors.intercept(
                kit.rpcs(OffloadServiceGrpc.getServiceDescriptor()).stream(
                        OffloadServiceGrpc.getAttachMethod(), host::attach)
                    .build(),
                Terms.newestOnly()),
            kit.rpcs(PeerServiceGrpc.getServiceDescriptor()).stream(
                    PeerServiceGrpc.getCarryMethod(), carrier::accept)
                .build(),
            kit.telemetry(this::checkReady));
    // It joins only with its adapters in place, so a live worker can always take calls.
    var _ = adapters.restored().thenRun(session::join);
    directory.watch(
        fabricService,
        update -> {
          adapters.follow(update);
          carrier.follow(update);
          captures.follow(directory);
          if (update.getUidLimit() > 0) {
            Remains.purge(kit, folder.workerName(), directory.workers(), update.getUidLimit());
          }
        });
    kit.every(REPORT_INTERVAL, session::report);
    kit.every(SILENCE_CHECK_INTERVAL, () -> carrier.checkSilence(System.nanoTime()));
  }

  /** Starts a worker. It does not wait for the fabric service. */
  public static Service start(
      ServiceKit kit, ManagedChannel fabricService, Channels channels, Settings settings) {
    try {
      WorkerFolder folder = WorkerFolder.lockFirstFree(settings.dataFolder);
      try {
        return new DeviceService(kit, fabricService, channels, settings, folder);
      } catch (IOException | RuntimeException e) {
        folder.close();
        throw e;
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot use the data folder " + settings.dataFolder, e);
    }
  }

  @Override
  public List<ServerServiceDefinition> definitions() {
    return definitions;
  }

  @Override
  public void close() {
    host.close(EventLoop.shuttingDown());
    session.close();
    directory.close();
    paths.close();
    captures.close();
    adapters.close();
    carrier.close();
    folder.close();
  }

  private void checkReady() {
    WorkerEntry self = directory.worker(folder.workerName());
    if (!session.isOpen() || self == null || !self.getLive() || self.getAwaited()) {
      throw ApiException.unavailable(
          "WORKER_NOT_JOINED", folder.workerName() + " has not joined the fabric service yet.");
    }
    directory.awaitCurrent();
  }
}
