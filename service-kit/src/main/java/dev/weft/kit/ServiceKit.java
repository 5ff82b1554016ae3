package dev.weft.kit;

import dev.weft.api.internal.v1.CheckReadyResponse;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import dev.weft.kit.rpc.Download;
import dev.weft.kit.rpc.IdempotencyKeys;
import dev.weft.kit.rpc.Rpcs;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Lease;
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
  private final Hold stored = Share.STORED.hold();
  private final String service;
  private final Database database;
  private final Lease lease;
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
    lease = new Lease(database, service);
    journal = new Journal(database, meters);
    var _ = lease.lost().thenRun(journal::abandon);
    keys = new IdempotencyKeys(database, journal);
    events = new EventLog(database);
    every(Duration.ofHours(1), keys::deleteExpired);
  }

  /**
   * Takes the lease if it is not held yet, or fails, and opens the event log under the service's
   * name. Call it before the service reads its rows.
   */
  public void claimSchema() {
    lease.takeOrFail();
    events.open(service);
  }

  public Lease lease() {
    return lease;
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

  /** What the service's state takes of the heap. It goes with the kit, even if a load fails. */
  public Hold stored() {
    return stored;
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
            if (!lease.isDenied()) {
              chore.run();
            }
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
    stored.close();
    journal.close();
    lease.close();
    database.close();
    meters.close();
  }
}
