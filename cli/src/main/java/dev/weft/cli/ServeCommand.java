package dev.weft.cli;

import com.google.common.net.HostAndPort;
import dev.weft.cli.host.Endpoints;
import dev.weft.cli.host.Host;
import dev.weft.cli.host.Lifetime;
import dev.weft.cli.log.Logs;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs one service, joined to the others by the network. */
@Command(
    name = "serve",
    description = "Runs one service of a cluster.",
    footer = "  weft serve gateway --fabric fabric:8471 --cm cm:8471")
final class ServeCommand implements Callable<Integer> {
  enum Role {
    FABRIC,
    DEVICE,
    CM,
    GATEWAY
  }

  @Parameters(paramLabel = "SERVICE", description = "fabric, device, cm or gateway.")
  Role role = Role.GATEWAY;

  @Option(
      names = "--fabric",
      paramLabel = "HOST:PORT,...",
      description = "The gRPC addresses of fabric-service's instances. The other three need them.")
  @Nullable String fabric;

  @Option(
      names = "--cm",
      paramLabel = "HOST:PORT,...",
      description = "The gRPC addresses of cm-service's instances. The gateway needs them.")
  @Nullable String cm;

  @Option(
      names = "--advertise",
      paramLabel = "HOST:PORT",
      description = "The gRPC address at which others reach this worker. Default: its own.")
  @Nullable String advertise;

  @Mixin ListenOptions listen = new ListenOptions();
  @Mixin ServiceAccessOptions services = new ServiceAccessOptions();
  @Mixin StorageOptions storage = new StorageOptions();
  @Mixin NetworkOptions network = new NetworkOptions();
  @Mixin OperatingOptions operating = new OperatingOptions();

  @Override
  public Integer call() throws Exception {
    operating.startLog(roleName(), Logs.Format.JSON, Level.INFO);
    Token serviceToken = services.token();
    Endpoints endpoints =
        role == Role.GATEWAY ? listen.forUsers(serviceToken) : listen.forServices(serviceToken);
    if (endpoints.security().tls() != null && (role == Role.DEVICE || role == Role.CM)) {
      // It calls workers, which listen as it does.
      var _ = required("--tls-ca with --tls-cert", services.authorities);
    }
    var channels = new Channels(serviceToken, services.trust());
    return Lifetime.run(
        operating.drainLimit(),
        lifetime -> {
          var host = new Host(lifetime, endpoints, channels);
          switch (role) {
            case FABRIC -> host.contendAsFabric(database());
            case DEVICE ->
                host.serve(
                    roleName(),
                    host.device(
                        database(),
                        active("--fabric", fabric),
                        advertise != null ? advertise : ownAddress(endpoints),
                        storage.dataFolder(),
                        storage.memoryQuota.toBytes(),
                        network.allowed()));
            case CM -> host.contendAsCm(database(), active("--fabric", fabric));
            case GATEWAY ->
                host.serve(host.gateway(active("--fabric", fabric), active("--cm", cm)));
          }
        },
        () ->
            LoggerFactory.getLogger(ServeCommand.class)
                .info(
                    "Weft's {} service is up. HTTP: {}  gRPC: {}",
                    roleName(),
                    endpoints.httpUrl(),
                    endpoints.grpcTarget()));
  }

  private String active(String option, @Nullable String addresses) {
    return Channels.ACTIVE + required(option, addresses);
  }

  private String database() throws IOException {
    return required("--database", storage.jdbcUrl());
  }

  private static String ownAddress(Endpoints endpoints) throws IOException {
    return endpoints.address().isAnyLocalAddress()
        ? HostAndPort.fromParts(InetAddress.getLocalHost().getHostAddress(), endpoints.grpcPort())
            .toString()
        : endpoints.grpcTarget();
  }

  private <T> T required(String option, @Nullable T value) {
    if (value == null) {
      throw new IllegalArgumentException("the " + roleName() + " service needs " + option);
    }
    return value;
  }

  private String roleName() {
    return role.name().toLowerCase(Locale.ROOT);
  }
}
