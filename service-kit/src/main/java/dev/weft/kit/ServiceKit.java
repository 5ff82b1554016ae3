package dev.weft.kit;

import dev.weft.api.internal.v1.CheckReadyResponse;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.rpc.Download;
import dev.weft.kit.rpc.IdempotencyKeys;
import dev.weft.kit.rpc.Rpcs;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.SchemaClaim;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One service's schema, journal, idempotency keys, event log and meters. */
public final class ServiceKit implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ServiceKit.class);

  private final PrometheusMeterRegistry meters =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final ScheduledExecutorService chores =
      Executors.newSingleThreadScheduledExecutor(Thread.ofVirtual().name("chores").factory());
  private final String service;
  private final Database database;
  private final SchemaClaim claim;
  private final Journal journal;
  private final IdempotencyKeys keys;
  private final EventLog events;
  private volatile Runnable serviceCheck = () -> {};

  /**
   * Opens and migrates a service's schema.
   *
   * @param service {@code fabric}, {@code device} or {@code cm}: the schema's name
   */
  public ServiceKit(String service, String jdbcUrl) {
    this.service = service;
    database = Database.open(jdbcUrl, service);
    claim = new SchemaClaim(database, service);
    journal = new Journal(database, meters);
    keys = new IdempotencyKeys(database, journal);
    events = new EventLog(database);
    every(Duration.ofHours(1), keys::deleteExpired);
  }

  /**
   * Becomes the schema's only user, or fails, and opens the event log under the service's name.
   * Call it before the service reads its rows.
   */
  public void claimSchema() {
    claim.take();
    every(Duration.ofSeconds(1), claim::renew);
    events.open(service);
  }

  public Database database() {
    return database;
  }

  public Journal journal() {
    return journal;
  }

  public EventLog events() {
    return events;
  }

  /** Meters of bounded number. The gateway adds the labels {@code service} and {@code worker}. */
  public MeterRegistry meters() {
    return meters;
  }

  /** Begins binding a gRPC service. */
  public Rpcs rpcs(ServiceDescriptor descriptor) {
    return new Rpcs(descriptor, journal, keys, meters);
  }

  /** Repeats housekeeping until the kit is closed, whether or not a run fails. */
  public void every(Duration interval, Runnable chore) {
    Runnable guarded =
        () -> {
          try {
            chore.run();
          } catch (RuntimeException e) {
            LOG.warn("Housekeeping failed: {}", ApiException.from(e).getMessage());
          }
        };
    long millis = interval.toMillis();
    var _ = chores.scheduleWithFixedDelay(guarded, millis, millis, TimeUnit.MILLISECONDS);
  }

  /**
   * Serves the meters, the event log and the readiness check.
   *
   * @param checkReady throws UNAVAILABLE, saying why, while the service cannot take calls
   */
  public ServerServiceDefinition telemetry(Runnable checkReady) {
    serviceCheck = checkReady;
    return rpcs(TelemetryServiceGrpc.getServiceDescriptor())
        .download(
            TelemetryServiceGrpc.getScrapeMethod(),
            (_, answer) -> meters.scrape(answer.open(Download.PROMETHEUS_TEXT)))
        .query(
            TelemetryServiceGrpc.getCheckReadyMethod(),
            _ -> {
              checkReady();
              return CheckReadyResponse.getDefaultInstance();
            })
        .query(TelemetryServiceGrpc.getReadEventsMethod(), events::read)
        .build();
  }

  /** Throws UNAVAILABLE, saying why, unless the service can take calls. */
  public void checkReady() {
    journal.admit();
    serviceCheck.run();
  }

  @Override
  public void close() {
    chores.shutdownNow();
    journal.close();
    claim.close();
    database.close();
    meters.close();
  }
}
