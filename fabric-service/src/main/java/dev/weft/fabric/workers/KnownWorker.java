package dev.weft.fabric.workers;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.TEXT;

import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.api.internal.v1.WorkerHello;
import dev.weft.api.v1.Model;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A worker that has joined at some time. It is changed only while holding the ledger. */
public final class KnownWorker {
  private static final Table WORKERS =
      Table.named("workers")
          .key("name", TEXT)
          .column("address", TEXT)
          .column("incarnation", BIGINT)
          .column("last_report", BIGINT);

  /** Completes when it first joins this process. */
  final CompletableFuture<Void> joined = new CompletableFuture<>();

  volatile @Nullable Session session;
  boolean awaited;
  private final String name;
  private final AtomicInteger adapterCount = new AtomicInteger();
  private final AtomicInteger hostAdapterCount = new AtomicInteger();
  private volatile String address = "";
  private long incarnation;
  private long lastReport;
  private List<String> models = List.of();

  KnownWorker(String name) {
    this.name = name;
  }

  static KnownWorker read(ResultSet row) throws SQLException {
    var worker = new KnownWorker(row.getString("name"));
    worker.awaited = true;
    worker.address = row.getString("address");
    worker.incarnation = row.getLong("incarnation");
    worker.lastReport = row.getLong("last_report");
    return worker;
  }

  public String name() {
    return name;
  }

  public boolean isLive() {
    return session != null;
  }

  public AtomicInteger adapterCount() {
    return adapterCount;
  }

  /** How many of its adapters have a host address. */
  public AtomicInteger hostAdapterCount() {
    return hostAdapterCount;
  }

  public String address() {
    return address;
  }

  void loseAddress() {
    address = "";
  }

  /** Says whether it can take an adapter of a model now. */
  public boolean canHost(Model model) {
    return isLive() && models.contains(model.getName());
  }

  void greet(WorkerHello hello) {
    awaited = false;
    if (hello.getIncarnation() != incarnation) {
      incarnation = hello.getIncarnation();
      lastReport = 0;
    }
    address = hello.getAddress();
    models = hello.getModelsList().stream().map(Model::getName).toList();
  }

  /** Notes a report's number, and says whether it is new. */
  boolean takeReport(long number) {
    boolean isNew = number > lastReport;
    lastReport = Math.max(lastReport, number);
    return isNew;
  }

  Row row() {
    return WORKERS.put(name, address, incarnation, lastReport);
  }

  Row deleteRow() {
    return WORKERS.delete(name);
  }

  WorkerEntry entry() {
    return WorkerEntry.newBuilder()
        .setName(name)
        .setAddress(address)
        .setLive(isLive())
        .setAwaited(awaited)
        .setIncarnation(incarnation)
        .build();
  }
}
