package dev.weft.cli.host;

import dev.weft.cli.host.Lifetime.Stage;
import dev.weft.cm.CmService;
import dev.weft.device.DeviceService;
import dev.weft.device.net.Cidr;
import dev.weft.fabric.FabricService;
import dev.weft.gateway.Gateway;
import dev.weft.kit.Instance;
import dev.weft.kit.Service;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.rpc.Channels;
import io.grpc.ManagedChannel;
import io.grpc.ServiceDescriptor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** Starts services. One JVM and a cluster both come through here, with different targets. */
public final class Host {
  private final Lifetime lifetime;
  private final Endpoints endpoints;
  private final Channels channels;
  private final ProcessMeters process;

  /** A service with the kit that it runs on. */
  public record Started(Service service, ServiceKit kit) {}

  /**
   * Checks that the ports are free.
   *
   * @param channels to the other services
   */
  public Host(Lifetime lifetime, Endpoints endpoints, Channels channels) throws IOException {
    endpoints.checkFree();
    this.lifetime = lifetime;
    process = lifetime.own(Stage.STORAGE, new ProcessMeters());
    this.endpoints = endpoints;
    this.channels = lifetime.own(Stage.CHANNELS, channels);
    Tls tls = endpoints.security().tls();
    if (tls != null) {
      lifetime.own(Stage.PORTS, tls.watch());
    }
  }

  public Started fabric(String jdbcUrl) {
    ServiceKit kit = kit("fabric", jdbcUrl);
    return new Started(lifetime.own(Stage.FABRIC, FabricService.start(kit)), kit);
  }

  public Started device(
      String jdbcUrl,
      String fabric,
      String address,
      Path data,
      long quotaBytes,
      List<Cidr> networks) {
    DataFormat.check(data);
    ServiceKit kit = kit("device", jdbcUrl);
    DataFormat.mark(data);
    // A worker deletes files that its database does not know, so each database has its own folder.
    Path folder = data.resolve("workers").resolve(kit.database().identity());
    var settings = new DeviceService.Settings(folder, address, quotaBytes, networks);
    return new Started(
        lifetime.own(
            Stage.DEVICE, DeviceService.start(kit, channels.to(fabric), channels, settings)),
        kit);
  }

  public Started cm(String jdbcUrl, String fabric) {
    ServiceKit kit = kit("cm", jdbcUrl);
    return new Started(
        lifetime.own(Stage.CM, CmService.start(kit, channels.to(fabric), channels)), kit);
  }

  /** Runs fabric-service on this process's ports, as a standby while another has the lease. */
  public void contendAsFabric(String jdbcUrl) throws IOException {
    contend("fabric", Stage.FABRIC, jdbcUrl, FabricService.API, FabricService::start);
  }

  /** Runs cm-service in the same way. */
  public void contendAsCm(String jdbcUrl, String fabric) throws IOException {
    ManagedChannel channel = channels.to(fabric);
    contend("cm", Stage.CM, jdbcUrl, CmService.API, kit -> CmService.start(kit, channel, channels));
  }

  public Gateway gateway(String fabric, String cm) {
    Endpoints.Security security = endpoints.security();
    var settings =
        new Gateway.Settings(
            fabric, cm, security.gate(), endpoints.address(), security.tls() != null);
    return lifetime.own(Stage.GATEWAY, Gateway.start(channels, settings));
  }

  /** Puts the gateway on this process's ports. */
  public void serve(Gateway gateway) throws IOException {
    lifetime.own(gateway.drain());
    lifetime.own(Stage.PORTS, Ports.open(endpoints, gateway.servlet(), gateway.grpcServices()));
    process.moveTo(gateway.meters());
  }

  /** Puts one service on this process's gRPC port, and its health check on the HTTP port. */
  public void serve(String name, Started started) throws IOException {
    open(name, started.service, started.kit::checkReady);
    process.moveTo(started.kit.meters());
  }

  private void contend(
      String name,
      Stage stage,
      String jdbcUrl,
      List<ServiceDescriptor> api,
      Function<ServiceKit, Service> load)
      throws IOException {
    Supplier<ServiceKit> kits =
        () -> {
          var kit = new ServiceKit(name, jdbcUrl);
          process.moveTo(kit.meters());
          return kit;
        };
    Instance instance = lifetime.own(stage, new Instance(name, api, kits, load));
    open(name, instance, instance::checkReady);
    instance.start();
  }

  private void open(String name, Service service, Runnable checkReady) throws IOException {
    var lone = LoneService.of(name, service.definitions(), checkReady, endpoints.security().gate());
    lifetime.own(lone.drain());
    lifetime.own(Stage.PORTS, Ports.open(endpoints, lone.servlet(), lone.grpcServices()));
  }

  private ServiceKit kit(String service, String jdbcUrl) {
    ServiceKit kit = lifetime.own(Stage.STORAGE, new ServiceKit(service, jdbcUrl));
    var _ = kit.lease().lost().thenRunAsync(() -> quit(service));
    return kit;
  }

  /** Services that share a JVM have no standby to call, so they cannot go on without the lease. */
  private static void quit(String service) {
    LoggerFactory.getLogger(Host.class)
        .error("Another {} service has taken over this database, so this Weft stops", service);
    Runtime.getRuntime().exit(1);
  }
}
