package dev.weft.fabric.ufm;

import dev.weft.api.internal.v1.UfmDoorList;
import dev.weft.api.internal.v1.UfmDoorReport;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.endpoints.Door;
import dev.weft.fabric.endpoints.StoredEndpoint;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Sender;
import dev.weft.kit.store.Row;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Opens UFM endpoints by having the gateways listen. A door is open if any of them does. */
final class Gateways implements Door {
  private static final Duration WAIT_FOR_GATEWAY = Duration.ofSeconds(3);
  private static final Duration WAIT_FOR_REPORTS = Duration.ofSeconds(20);
  private static final String NO_GATEWAY = "No gateway has answered. Start one, or try again.";

  private final Records records;
  private final Map<Long, StoredEndpoint> wanted = new ConcurrentHashMap<>();
  private final Set<Watcher> watchers = new HashSet<>();
  private long revision;
  private boolean closed;

  Gateways(Records records) {
    this.records = records;
  }

  StoredEndpoint require(long uid) {
    StoredEndpoint endpoint = wanted.get(uid);
    if (endpoint == null) {
      throw Records.endpointDeleted();
    }
    return endpoint;
  }

  synchronized Receiver<UfmDoorReport> watch(Sender<UfmDoorList> sender) {
    var watcher = new Watcher(sender);
    if (closed) {
      sender.close(Directory.shuttingDown());
    } else {
      watchers.add(watcher);
      publish();
      notifyAll();
    }
    return watcher;
  }

  @Override
  public synchronized Listener open(StoredEndpoint endpoint) {
    await(() -> !watchers.isEmpty(), WAIT_FOR_GATEWAY);
    Listener listener = reopen(endpoint);
    awaitReports();
    Optional<String> problem = reported(endpoint);
    if (problem.filter(String::isEmpty).isEmpty()) {
      listener.close();
      throw problem
          .map(endpoint::taken)
          .orElseGet(() -> ApiException.unavailable("NO_GATEWAY", NO_GATEWAY));
    }
    return listener;
  }

  /** Gateways connect only once the service has started, so this waits for none. */
  @Override
  public synchronized Listener reopen(StoredEndpoint endpoint) {
    records.open(endpoint.uid());
    wanted.put(endpoint.uid(), endpoint);
    publish();
    return new Listener() {
      @Override
      public String problem() {
        return reported(endpoint)
            .map(why -> why.isEmpty() ? why : endpoint.taken(why).getMessage())
            .orElse(NO_GATEWAY);
      }

      @Override
      public void close() {
        withdraw(endpoint);
      }
    };
  }

  @Override
  public void onDelete(StoredEndpoint endpoint, List<Row> rows) {
    records.delete(endpoint.uid(), rows);
  }

  /** Has the gateways try again to open what they could not. */
  synchronized void retry() {
    if (watchers.stream().anyMatch(Watcher::isStuck)) {
      publish();
    }
  }

  /** Leaves the gateways listening, so that clients get an answer while the service is away. */
  synchronized void close() {
    closed = true;
    watchers.forEach(watcher -> watcher.sender.close(Directory.shuttingDown()));
    watchers.clear();
    notifyAll();
  }

  private synchronized void withdraw(StoredEndpoint endpoint) {
    wanted.remove(endpoint.uid());
    records.forget(endpoint.uid());
    publish();
    awaitReports();
  }

  /** An empty string if a gateway listens, or else why one does not. */
  private synchronized Optional<String> reported(StoredEndpoint endpoint) {
    return watchers.stream()
        .map(watcher -> watcher.report.getProblemsMap().get(endpoint.uid()))
        .filter(Objects::nonNull)
        .min(String::compareTo);
  }

  private void publish() {
    var list = UfmDoorList.newBuilder().setRevision(++revision);
    for (StoredEndpoint endpoint : wanted.values()) {
      list.addDoorsBuilder()
          .setUid(endpoint.uid())
          .setEndpoint(endpoint.settings())
          .setPrivateKey(endpoint.privateKey());
    }
    watchers.forEach(watcher -> watcher.sender.send(list.build()));
  }

  private void awaitReports() {
    long sent = revision;
    await(() -> watchers.stream().allMatch(w -> w.report.getRevision() >= sent), WAIT_FOR_REPORTS);
  }

  private void await(BooleanSupplier done, Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    try {
      while (!done.getAsBoolean() && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      throw Waits.interrupted();
    }
  }

  private final class Watcher implements Receiver<UfmDoorReport> {
    final Sender<UfmDoorList> sender;
    UfmDoorReport report = UfmDoorReport.getDefaultInstance();

    Watcher(Sender<UfmDoorList> sender) {
      this.sender = sender;
    }

    boolean isStuck() {
      return report.getRevision() == revision
          && !report.getProblemsMap().values().stream().allMatch(String::isEmpty);
    }

    @Override
    public void onMessage(UfmDoorReport next) {
      synchronized (Gateways.this) {
        report = next;
        Gateways.this.notifyAll();
      }
    }

    @Override
    public void onClose() {
      synchronized (Gateways.this) {
        watchers.remove(this);
        Gateways.this.notifyAll();
      }
    }
  }
}
