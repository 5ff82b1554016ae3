package dev.weft.cli;

import dev.weft.cli.demo.Demo;
import dev.weft.cli.host.DataFormat;
import dev.weft.cli.host.Endpoints;
import dev.weft.cli.host.EphemeralFolder;
import dev.weft.cli.host.Host;
import dev.weft.cli.host.Lifetime;
import dev.weft.cli.log.Logs;
import dev.weft.cli.warm.Training;
import dev.weft.gateway.Gateway;
import dev.weft.kit.Service;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import dev.weft.postgres.EmbeddedPostgres;
import io.grpc.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs every service in one JVM, joined by in-process channels. */
@Command(
    name = "up",
    description =
        "Runs all of Weft in the foreground, with an embedded PostgreSQL unless --database is"
            + " given.",
    footer = {"  weft up --demo", "  weft up --ephemeral --port 9000"})
final class UpCommand implements Callable<Integer> {
  private static final String FABRIC = Channels.IN_PROCESS + "fabric";
  private static final String DEVICE = Channels.IN_PROCESS + "device";
  private static final String CM = Channels.IN_PROCESS + "cm";
  private static final Duration READY_LIMIT = Duration.ofMinutes(2);

  @Option(names = "--demo", description = "Connects some adapters, moves data, and shows how.")
  boolean demo;

  @Option(names = "--ephemeral", description = "Keeps nothing after Weft stops.")
  boolean ephemeral;

  @Mixin ListenOptions listen = new ListenOptions();
  @Mixin StorageOptions storage = new StorageOptions();
  @Mixin NetworkOptions network = new NetworkOptions();
  @Mixin OperatingOptions operating = new OperatingOptions();

  @Override
  public Integer call() throws Exception {
    if (ephemeral && (storage.data != null || storage.database != null)) {
      throw new IllegalArgumentException(
          "--ephemeral keeps nothing, so it does not go with --data or --database");
    }
    operating.startLog("all", Logs.Format.TEXT, Level.WARN);
    Endpoints endpoints = listen.forUsers(Token.NONE);
    return Lifetime.run(
        operating.drainLimit(),
        lifetime -> start(lifetime, endpoints),
        () -> {
          System.out.printf(
              "Weft is up. REST: %s  gRPC: %s  Data: %s%n",
              endpoints.httpUrl(),
              endpoints.grpcTarget(),
              ephemeral ? "not kept" : storage.dataFolder());
          if (demo) {
            Demo.run(endpoints, System.out);
          }
          Training.inBackground();
        });
  }

  private void start(Lifetime lifetime, Endpoints endpoints) throws Exception {
    Path data =
        ephemeral
            ? lifetime.own(Lifetime.Stage.STORAGE, new EphemeralFolder()).path()
            : storage.dataFolder();
    DataFormat.check(data);
    var host = new Host(lifetime, endpoints, new Channels(Token.NONE));
    var gateway = new CompletableFuture<Gateway>();
    // The ports open while PostgreSQL starts, and /healthz says 503 until the services are there.
    lifetime.together(
        () -> startServices(lifetime, host, data),
        () -> {
          gateway.complete(host.gateway(FABRIC, CM));
          host.serve(gateway.join());
        });
    Instant limit = Instant.now().plus(READY_LIMIT);
    while (!lifetime.isEnding()) {
      try {
        gateway.join().checkReady();
        return;
      } catch (ApiException notYet) {
        if (Instant.now().isAfter(limit)) {
          throw notYet;
        }
        Thread.sleep(20);
      }
    }
  }

  private void startServices(Lifetime lifetime, Host host, Path data) throws Exception {
    String given = storage.jdbcUrl();
    String url = given != null ? given : startPostgres(lifetime, data.resolve("postgres"));
    long quota = storage.memoryQuota.toBytes();
    lifetime.together(
        () -> serveInProcess(lifetime, FABRIC, host.fabric(url).service()),
        () ->
            serveInProcess(
                lifetime,
                DEVICE,
                host.device(url, FABRIC, DEVICE, data, quota, network.allowed()).service()),
        () -> serveInProcess(lifetime, CM, host.cm(url, FABRIC).service()));
  }

  private String startPostgres(Lifetime lifetime, Path folder) throws IOException {
    var postgres =
        lifetime.own(
            Lifetime.Stage.STORAGE,
            ephemeral ? EmbeddedPostgres.startDisposable(folder) : EmbeddedPostgres.start(folder));
    postgres.keepRunning(LoggerFactory.getLogger(UpCommand.class)::warn);
    return postgres.jdbcUrl();
  }

  private static void serveInProcess(Lifetime lifetime, String target, Service service) {
    Server server = Channels.serveInProcess(target, service.definitions());
    lifetime.own(Lifetime.Stage.CHANNELS, server::shutdownNow);
  }
}
