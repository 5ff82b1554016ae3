package dev.weft.gateway;

import dev.weft.gateway.api.Api;
import dev.weft.gateway.events.EventService;
import dev.weft.gateway.rest.RestServlet;
import dev.weft.gateway.routing.GrpcProxy;
import dev.weft.gateway.routing.Router;
import dev.weft.gateway.system.GrpcPort;
import dev.weft.gateway.system.Health;
import dev.weft.gateway.system.Readiness;
import dev.weft.gateway.system.SystemService;
import dev.weft.gateway.ufm.UfmDoors;
import dev.weft.kit.call.CallLog;
import dev.weft.kit.call.Drain;
import dev.weft.kit.call.Recaller;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Gate;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import jakarta.servlet.http.HttpServlet;
import java.net.InetAddress;
import java.util.List;
import java.util.UUID;

/** A running gateway. Whoever starts it serves its servlet and its gRPC services. */
public final class Gateway implements AutoCloseable {
  private final PrometheusMeterRegistry meters =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final DirectoryCache directory = new DirectoryCache();
  private final Recaller recaller = new Recaller();
  private final Drain drain = new Drain(recaller);
  private final Health health;
  private final UfmDoors ufm;
  private final Server local;
  private final HttpServlet servlet;
  private final List<ServerServiceDefinition> grpcServices;

  /** Where the services are, who may call, where UFM endpoints listen, and whether REST has TLS. */
  public record Settings(
      String fabricTarget, String cmTarget, Gate gate, InetAddress address, boolean tls) {}

  private Gateway(Channels channels, Settings settings) {
    // Micrometer's names for these two break Prometheus' rules, so promtool would refuse them.
    meters
        .config()
        .meterFilter(MeterFilter.denyNameStartsWith("system.cpu.count"))
        .meterFilter(MeterFilter.denyNameStartsWith("process.cpu.time"));
    Api api = Api.load();
    // The gateway's own RPCs sit behind a channel too, so that every call takes the same path.
    String localTarget = Channels.IN_PROCESS + "system-" + UUID.randomUUID();
    var router =
        new Router(
            channels,
            directory,
            recaller,
            settings.fabricTarget(),
            settings.cmTarget(),
            localTarget);
    var readiness = new Readiness(router, directory);
    ufm =
        new UfmDoors(
            settings.address(),
            channels.to(settings.fabricTarget()),
            router.fabric(),
            drain,
            meters);
    health =
        new Health(
            drain,
            () -> {
              List<String> warnings = readiness.check();
              ufm.awaitFirstList();
              return warnings;
            },
            directory::awaitCurrent);
    var log = new CallLog("gateway");
    servlet = new RestServlet(api, router, settings.gate(), health, drain, log, meters);
    grpcServices =
        new GrpcPort(log, settings.gate(), drain, health)
            .serve(
                api.services().stream().map(service -> GrpcProxy.of(service, router)).toList(),
                reflection());
    local =
        Channels.serveInProcess(
            localTarget,
            List.of(
                new SystemService(api, router, directory, meters, settings.tls()).definition(),
                new EventService(router, directory, meters).bindService()));
    directory.watch(channels.to(settings.fabricTarget()), _ -> {});
  }

  /** Starts a gateway, without waiting for the services. */
  public static Gateway start(Channels channels, Settings settings) {
    return new Gateway(channels, settings);
  }

  /** The REST API and the dashboard. Mount it at {@code /*}, behind {@link TomcatSetup}. */
  public HttpServlet servlet() {
    return servlet;
  }

  /** Every public service, reflection and health. Their handlers block, briefly. */
  public List<ServerServiceDefinition> grpcServices() {
    return grpcServices;
  }

  /** The gateway's own meters, which {@code /metrics} shows beside the services'. */
  public MeterRegistry meters() {
    return meters;
  }

  /** Throws UNAVAILABLE, naming who is not ready, unless every service can take calls. */
  public void checkReady() {
    var _ = health.checkServing();
  }

  /** The calls on all of its ports. Run it before they close. */
  public Drain drain() {
    return drain;
  }

  @Override
  public void close() {
    ufm.close();
    directory.close();
    local.shutdownNow();
    meters.close();
  }

  @SuppressWarnings("deprecation") // Many clients still ask only for v1alpha.
  private static List<ServerServiceDefinition> reflection() {
    return List.of(
        ProtoReflectionServiceV1.newInstance().bindService(),
        io.grpc.protobuf.services.ProtoReflectionService.newInstance().bindService());
  }
}
