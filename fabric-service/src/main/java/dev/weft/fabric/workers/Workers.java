package dev.weft.fabric.workers;

import static java.util.Objects.requireNonNull;

import com.google.rpc.Code;
import dev.weft.api.internal.v1.AddressAnswer;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.FabricMessage;
import dev.weft.api.internal.v1.TrafficReport;
import dev.weft.api.internal.v1.WorkerHello;
import dev.weft.api.internal.v1.WorkerMessage;
import dev.weft.api.v1.Model;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Sender;
import dev.weft.kit.store.Row;
import io.micrometer.core.instrument.Gauge;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The workers, live or absent. */
public final class Workers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Workers.class);
  private static final String COLLECTION = "workers";

  /** How long after a start the workers of the previous run are waited for. */
  private static final Duration REJOIN_GRACE = Duration.ofSeconds(2);

  private final Ledger ledger;
  private final Directory directory;
  private final Models models;
  private final Duration silenceLimit;
  private final long graceEndNanos;
  private final ConcurrentNavigableMap<String, KnownWorker> byName = new ConcurrentSkipListMap<>();
  private volatile Ledger.@Nullable Entry lastReport;
  private boolean closed;

  /** What a worker's messages change outside this package. Called while holding the ledger. */
  public interface Effects {
    /** Credits a report, adding its rows. Returns what shows it once those are committed. */
    Runnable credit(TrafficReport report, List<Row> rows);

    /** Says that a model is new or has changed. */
    void modelsChanged();
  }

  public Workers(
      ServiceKit kit, Ledger ledger, Directory directory, Models models, Duration silenceLimit) {
    this.ledger = ledger;
    this.directory = directory;
    this.models = models;
    this.silenceLimit = silenceLimit;
    kit.database()
        .query(
            "select * from workers",
            row -> {
              KnownWorker worker = KnownWorker.read(row);
              byName.put(worker.name(), worker);
              publish(worker);
            });
    graceEndNanos = System.nanoTime() + REJOIN_GRACE.toNanos();
    kit.every(REJOIN_GRACE, this::stopAwaiting);
    Gauge.builder(
            "weft.fabric.workers.live",
            () -> byName.values().stream().filter(KnownWorker::isLive).count())
        .description("Workers whose session is open")
        .register(kit.meters());
    Gauge.builder(
            "weft.fabric.workers.absent",
            () -> byName.values().stream().filter(worker -> !worker.isLive()).count())
        .description("Workers that have left, and have not been deleted")
        .register(kit.meters());
  }

  /** Returns a worker that is known to have joined. */
  public KnownWorker get(String name) {
    return requireNonNull(byName.get(name), name);
  }

  public Page<KnownWorker> page(int size, String token) {
    return Page.ofIds(byName, _ -> true, COLLECTION, size, token);
  }

  /** The names of the workers that have adapters and are not live. */
  public List<String> absent() {
    return byName.values().stream()
        .filter(worker -> !worker.isLive() && worker.adapterCount().get() > 0)
        .map(KnownWorker::name)
        .toList();
  }

  /** Finds a worker by name or id, or throws NOT_FOUND. */
  public KnownWorker require(String nameOrId) {
    String name = Names.qualify(COLLECTION, nameOrId);
    KnownWorker worker = byName.get(name);
    if (worker == null) {
      throw ApiException.notFound(
          "WORKER_NOT_FOUND", name + " does not exist. GET /v1/workers lists those that do.");
    }
    return worker;
  }

  /** The live workers that can host a model, in the order of their names. Hold the ledger. */
  public Stream<KnownWorker> ableToHost(Model model) {
    return byName.values().stream().filter(worker -> worker.canHost(model));
  }

  /** A deleted worker may join again before its removal is published, which then hides it. */
  public void publishIfKnown(String name) {
    KnownWorker rejoined = byName.get(name);
    if (rejoined != null) {
      publish(rejoined);
    }
  }

  /** Forgets an absent worker, and returns the row that says so. Hold the ledger. */
  public Row remove(KnownWorker worker) {
    byName.remove(worker.name());
    return worker.deleteRow();
  }

  /**
   * Waits until the live workers' traffic so far is committed and shown. While PostgreSQL is away
   * it returns without that, and readers see what was committed before.
   */
  public void flush() {
    byName.values().forEach(this::awaitRejoin);
    List<Session.Question> flushes =
        byName.values().stream()
            .flatMap(worker -> Stream.ofNullable(worker.session))
            .map(Session::flush)
            .toList();
    flushes.forEach(Session.Question::await);
    Ledger.Entry report = lastReport;
    if (report != null) {
      report.awaitAtMost(silenceLimit);
    }
  }

  /** Names a live connection of an adapter. It has none if its worker is absent. */
  public Optional<String> connectionOf(KnownWorker worker, long adapterUid) {
    awaitRejoin(worker);
    Session session = worker.session;
    if (session == null) {
      return Optional.empty();
    }
    Optional<String> answer =
        session.queryUse(adapterUid).await().map(reply -> reply.getUseAnswer().getConnection());
    if (answer.isEmpty() && worker.isLive()) {
      throw ApiException.unavailable(
          "WORKER_REJOINED", worker.name() + " rejoined before it could answer. Try again.");
    }
    return answer.filter(connection -> !connection.isEmpty());
  }

  /** Refuses a host address that a worker may not or cannot bind to. Do not hold the ledger. */
  public void checkHostAddress(KnownWorker worker, int address, boolean roce) {
    AddressAnswer answer =
        Optional.ofNullable(worker.session)
            .flatMap(session -> session.queryAddress(address, roce).await())
            .orElseThrow(
                () ->
                    ApiException.unavailable(
                        "NO_LIVE_WORKER",
                        worker.name() + " left before it could check the address. Try again."))
            .getAddressAnswer();
    if (answer.hasRefusal()) {
      throw ApiException.from(answer.getRefusal()).prefixed("hostAddress: ");
    }
  }

  /** Serves one Join stream. Each hello wakes those who wait on the ledger's monitor. */
  public Receiver<WorkerMessage> join(Sender<FabricMessage> sender, Effects effects) {
    return new Join(sender, effects);
  }

  @Override
  public void close() {
    synchronized (ledger) {
      closed = true;
      byName.values().forEach(worker -> endSession(worker, Directory.shuttingDown()));
    }
  }

  /** Just after a restart, a worker that is about to rejoin must not be taken for absent. */
  public void awaitRejoin(KnownWorker worker) {
    long left = graceEndNanos - System.nanoTime();
    if (left > 0) {
      var _ = Waits.within(worker.joined, Duration.ofNanos(left));
    }
  }

  private void stopAwaiting() {
    synchronized (ledger) {
      for (KnownWorker worker : byName.values()) {
        if (worker.awaited) {
          worker.awaited = false;
          publish(worker);
        }
      }
    }
  }

  private static void endSession(KnownWorker worker, ApiException why) {
    Session session = worker.session;
    if (session != null) {
      session.end(why);
    }
  }

  /** Containers reuse addresses, and nobody must look for an absent worker where another now is. */
  private void dropAddressIfTaken(KnownWorker worker, KnownWorker other) {
    if (!worker.isLive() && other.isLive() && worker.address().equals(other.address())) {
      worker.loseAddress();
      var _ = ledger.append(List.of(worker.row()), () -> {});
      publish(worker);
    }
  }

  /** Being live is not stored, so this waits for no commit. */
  private void publish(KnownWorker worker) {
    directory.publish(DirectoryUpdate.newBuilder().addWorkers(worker.entry()));
  }

  private final class Join implements Receiver<WorkerMessage> {
    private final Session session;
    private final Effects effects;
    private boolean greeted;
    private @Nullable KnownWorker worker; // Guarded by the ledger. Null unless this session is its.

    Join(Sender<FabricMessage> sender, Effects effects) {
      this.session = new Session(sender, silenceLimit, this::leave);
      this.effects = effects;
    }

    @Override
    public void onMessage(WorkerMessage message) {
      switch (message.getKindCase()) {
        case HELLO -> hello(message.getHello());
        case REPORT -> report(message.getReport());
        case FLUSHED -> session.answered(message.getFlushed(), message);
        case USE_ANSWER -> session.answered(message.getUseAnswer().getNumber(), message);
        case ADDRESS_ANSWER -> session.answered(message.getAddressAnswer().getNumber(), message);
        case KIND_NOT_SET -> throw outOfOrder();
      }
    }

    @Override
    public void onClose() {
      session.end(ApiException.unavailable("STREAM_CLOSED", "The stream has closed."));
    }

    private void hello(WorkerHello hello) {
      String name = Names.qualify(COLLECTION, hello.getName());
      synchronized (ledger) {
        if (closed) {
          throw Directory.shuttingDown();
        }
        if (greeted) {
          throw outOfOrder();
        }
        greeted = true;
        KnownWorker joining = byName.computeIfAbsent(name, KnownWorker::new);
        Session replaced = joining.session;
        worker = joining;
        joining.session = session;
        if (replaced != null) {
          replaced.end(
              ApiException.of(Code.ABORTED, "SESSION_REPLACED", name + " has joined again."));
        }
        joining.greet(hello);
        List<Row> rows = models.announce(hello.getModelsList());
        boolean modelsChanged = !rows.isEmpty();
        rows.add(joining.row());
        byName.values().forEach(other -> dropAddressIfTaken(other, joining));
        var _ = ledger.append(rows, () -> {});
        if (modelsChanged) {
          effects.modelsChanged();
        }
        publish(joining);
        LOG.info("{} has joined from {}", name, joining.address());
        joining.joined.complete(null);
        ledger.notifyAll();
      }
      session.startProbing();
    }

    /** The report's number is committed with its counters, so a repeat is known after any crash. */
    private void report(TrafficReport report) {
      synchronized (ledger) {
        if (worker == null) {
          throw outOfOrder();
        }
        List<Row> rows = new ArrayList<>();
        Runnable show =
            worker.takeReport(report.getNumber()) ? effects.credit(report, rows) : () -> {};
        rows.add(worker.row());
        long number = report.getNumber();
        lastReport =
            ledger.append(
                rows,
                () -> {
                  show.run();
                  session.acknowledge(number);
                });
      }
    }

    private void leave(Session ended) {
      synchronized (ledger) {
        if (worker != null && ended.equals(worker.session)) {
          worker.session = null;
          for (KnownWorker other : byName.values()) {
            dropAddressIfTaken(worker, other);
          }
          LOG.info("{} has left", worker.name());
          publish(worker);
        }
        worker = null;
      }
    }

    private static ApiException outOfOrder() {
      return ApiException.invalidArgument(
          "INVALID_SESSION", "A session is one hello, and then reports and answers.");
    }
  }
}
