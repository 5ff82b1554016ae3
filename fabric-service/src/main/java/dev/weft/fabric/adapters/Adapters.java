package dev.weft.fabric.adapters;

import com.google.common.collect.Sets;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.Feature;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.workers.KnownWorker;
import dev.weft.fabric.workers.Models;
import dev.weft.fabric.workers.Workers;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.limit.Footprint;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Row;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The adapters that exist. Changes hold the ledger; lookups give only what is committed. */
public final class Adapters implements Feature {
  /** The start of every adapter's name. */
  public static final String COLLECTION = "adapters";

  private final Ledger ledger;
  private final Directory directory;
  private final Fabrics fabrics;
  private final Workers workers;
  private final Models models;
  private final EventLog events;
  private final ConcurrentNavigableMap<String, AttachedAdapter> byName =
      new ConcurrentSkipListMap<>();
  private final Map<Long, AttachedAdapter> byUid = new ConcurrentHashMap<>();
  private final Map<Long, Occupancy> byFabric = new ConcurrentHashMap<>();

  public Adapters(
      ServiceKit kit,
      Ledger ledger,
      Directory directory,
      Fabrics fabrics,
      Workers workers,
      Models models) {
    this.ledger = ledger;
    this.directory = directory;
    this.fabrics = fabrics;
    this.workers = workers;
    this.models = models;
    events = kit.events();
    directory.publish(DirectoryUpdate.newBuilder().setUidLimit(ledger.uidLimit()));
    kit.database()
        .query(
            "select * from adapters",
            row -> {
              AttachedAdapter adapter = AttachedAdapter.read(row, fabrics, workers);
              register(adapter);
              adapter.markCommitted();
            });
    directory.publish(everyEntry());
  }

  /** Finds an adapter by name or id, or throws NOT_FOUND. */
  public AttachedAdapter require(String nameOrId) {
    String name = Names.qualify(COLLECTION, nameOrId);
    return committed(byName.get(name)).orElseThrow(() -> DirectoryCache.noSuchAdapter(name));
  }

  public Optional<AttachedAdapter> withUid(long uid) {
    return committed(byUid.get(uid));
  }

  /** Says whether an adapter exists, or will once its creation is committed. */
  public boolean exists(long uid) {
    return byUid.containsKey(uid);
  }

  public Optional<AttachedAdapter> onNode(LiveFabric fabric, int node) {
    return committed(occupancy(fabric).onNode(node));
  }

  public Optional<AttachedAdapter> withIpAddress(LiveFabric fabric, int ipAddress) {
    return committed(occupancy(fabric).withIpAddress(ipAddress));
  }

  /** Pages the adapters of one fabric, or with none named, all. */
  public Page<AttachedAdapter> page(String fabricNameOrId, int size, String token) {
    String only = fabricNameOrId.isEmpty() ? "" : fabrics.require(fabricNameOrId).name();
    return Page.ofIds(
        byName,
        adapter ->
            adapter.isCommitted()
                && (only.isEmpty() || adapter.site().fabric().name().equals(only)),
        COLLECTION + only,
        size,
        token);
  }

  /** Deletes an adapter. Without {@code force}, its worker must find it free of connections. */
  public void delete(String nameOrId, boolean force, Function<List<Row>, Commit> commit) {
    AttachedAdapter adapter = require(nameOrId);
    Optional<String> connection =
        force ? Optional.empty() : workers.connectionOf(adapter.site().worker(), adapter.uid());
    if (connection.isPresent()) {
      throw ApiException.failedPrecondition(
          "ADAPTER_IN_USE",
          "%s is in use by %s. Disconnect that, or delete with force=true."
              .formatted(adapter.name(), connection.get()));
    }
    Ledger.Entry change;
    synchronized (ledger) {
      if (!byUid.containsKey(adapter.uid())) {
        throw DirectoryCache.noSuchAdapter(adapter.name());
      }
      change = remove(List.of(adapter), DirectoryUpdate.newBuilder(), List.of(), commit);
    }
    directory.awaitWatchers(change);
  }

  /** Deletes a fabric, and with {@code force}, its adapters. */
  public void deleteFabric(String nameOrId, boolean force, Function<List<Row>, Commit> commit) {
    Ledger.Entry change;
    synchronized (ledger) {
      LiveFabric fabric = fabrics.require(nameOrId);
      List<AttachedAdapter> attached = occupancy(fabric).all();
      if (!force && !attached.isEmpty()) {
        throw ApiException.failedPrecondition(
            "FABRIC_IN_USE",
            "%s has adapters, such as %s (%s in all). Delete them, or delete with force=true."
                .formatted(fabric.name(), attached.getFirst().name(), attached.size()));
      }
      var update = DirectoryUpdate.newBuilder().addRemovedFabrics(fabric.uid());
      change = remove(attached, update, fabrics.remove(fabric), commit);
      byFabric.remove(fabric.uid());
    }
    directory.awaitWatchers(change);
  }

  /** Deletes an absent worker, and with {@code force}, its adapters, which it returns. */
  public List<AttachedAdapter> deleteWorker(
      String nameOrId, boolean force, Function<List<Row>, Commit> commit) {
    workers.awaitRejoin(workers.require(nameOrId));
    Ledger.Entry change;
    List<AttachedAdapter> hosted;
    synchronized (ledger) {
      KnownWorker worker = workers.require(nameOrId);
      if (worker.isLive()) {
        throw ApiException.failedPrecondition(
            "WORKER_LIVE", worker.name() + " is running. Stop its process first.");
      }
      hosted = byName.values().stream().filter(a -> a.site().worker().equals(worker)).toList();
      if (!force && !hosted.isEmpty()) {
        throw ApiException.failedPrecondition(
            "WORKER_IN_USE",
            "%s has adapters, such as %s (%s in all). Delete them, or delete with force=true."
                .formatted(worker.name(), hosted.getFirst().name(), hosted.size()));
      }
      var update = DirectoryUpdate.newBuilder().setUidLimit(ledger.uidLimit());
      List<Row> rows = new ArrayList<>();
      forget(hosted, update, rows);
      rows.add(workers.remove(worker));
      rows.add(ledger.uidRow());
      change =
          ledger.publishAfter(
              commit.apply(rows),
              () -> {
                directory.publish(update.addRemovedWorkers(worker.name()));
                workers.publishIfKnown(worker.name());
              });
    }
    directory.awaitWatchers(change);
    return hosted;
  }

  /**
   * Keeps the entries of a fabric's adapters true as its cabling changes. An adapter needs a cable,
   * so one that would have none is deleted with {@code force}, and otherwise refuses the change.
   */
  public void follow(EpochChange change, Topology next, boolean force) {
    LiveFabric fabric = change.fabric();
    Map<Boolean, List<Integer>> byCabled =
        next.linksChangedFrom(change.previous().topology())
            .mapToObj(next::nodeOf)
            .distinct()
            .collect(Collectors.partitioningBy(node -> next.isCabled(next.mainPort(node))));
    List<Integer> uncabled = byCabled.getOrDefault(false, List.of());
    change.check(
        () -> {
          List<AttachedAdapter> lost = occupancy(fabric).onNodes(uncabled);
          if (!force && !lost.isEmpty()) {
            throw ApiException.failedPrecondition(
                "NODE_IN_USE",
                ("This would leave %s with no cable (%s in all). Delete such adapters first, or"
                        + " with force=true. To take a link down for a while, use a fault.")
                    .formatted(lost.getFirst().name(), lost.size()));
          }
        });
    change.onApply(
        rows -> {
          var update = DirectoryUpdate.newBuilder();
          forget(occupancy(fabric).onNodes(uncabled), update, rows);
          occupancy(fabric)
              .onNodes(byCabled.getOrDefault(true, List.of()))
              .forEach(adapter -> update.addAdapters(entry(adapter)));
          if (update.getAdaptersCount() + update.getRemovedAdaptersCount() > 0) {
            change.onPublish(() -> directory.publish(update));
          }
        });
  }

  /** Keeps the entries of a fabric's adapters true as its partitions change. */
  public void followPkeys(EpochChange change) {
    Topology topology = change.previous().topology();
    PartitionSet before = PartitionSet.of(change.previous());
    PartitionSet after = PartitionSet.of(change);
    followPorts(
        change,
        after.portsTouchedSince(before, topology),
        port -> !before.table(topology, port).equals(after.table(topology, port)));
  }

  /** Any epoch may change a port's state and, under an external manager, its LID and P_Keys. */
  @Override
  public void onEpoch(EpochChange change, Epoch next) {
    Topology before = change.previous().topology();
    Topology after = next.topology();
    followFaults(change, FaultSet.of(change.previous()), FaultSet.of(next));
    followPorts(
        change,
        next.isExternallyManaged()
            ? IntStream.range(0, before.portCount())
            : next.active().linksChangedFrom(change.previous().active()),
        port -> change.previous().state(port) != next.state(port));
    if (next.isExternallyManaged()) {
      followPkeys(change);
      followPorts(
          change, after.addressesChangedFrom(before), port -> before.lid(port) != after.lid(port));
    }
  }

  private void followFaults(EpochChange change, FaultSet before, FaultSet after) {
    LiveFabric fabric = change.fabric();
    List<Long> changed =
        Sets.union(before.adapters(), after.adapters()).stream()
            .filter(
                uid ->
                    !before
                        .inForceOnAdapter(fabric, uid)
                        .equals(after.inForceOnAdapter(fabric, uid)))
            .toList();
    publishAgain(change, () -> changed.stream().map(byUid::get).filter(Objects::nonNull));
  }

  /**
   * Only the adapters that have one of the suspect ports are looked at while the ledger is held.
   */
  private void followPorts(EpochChange change, IntStream suspects, IntPredicate changed) {
    Topology topology = change.previous().topology();
    var nodes = new BitSet();
    suspects.filter(port -> port < topology.portCount()).map(topology::nodeOf).forEach(nodes::set);
    publishAgain(
        change,
        () ->
            occupancy(change.fabric())
                .among(nodes)
                .filter(adapter -> topology.cabledPorts(adapter.site().node()).anyMatch(changed)));
  }

  private void publishAgain(EpochChange change, Supplier<Stream<AttachedAdapter>> changed) {
    change.onApply(
        _ -> {
          var update = DirectoryUpdate.newBuilder();
          changed.get().forEach(adapter -> update.addAdapters(entry(adapter)));
          if (update.getAdaptersCount() > 0) {
            change.onPublish(() -> directory.publish(update));
          }
        });
  }

  /** Sends every adapter's entry again, since each holds its model. Hold the ledger. */
  public void republish() {
    if (!byUid.isEmpty()) {
      DirectoryUpdate.Builder update = everyEntry();
      var _ = ledger.append(List.of(), () -> directory.publish(update));
    }
  }

  void checkUnused(String name) {
    if (byName.containsKey(name)) {
      throw ApiException.alreadyExists(
          "ADAPTER_EXISTS", name + " already exists. Choose another id, or delete it first.");
    }
  }

  Occupancy occupancy(@Nullable LiveFabric fabric) {
    Occupancy occupancy = fabric == null ? null : byFabric.get(fabric.uid());
    return occupancy != null ? occupancy : new Occupancy();
  }

  /** Adds an adapter. Hold the ledger. */
  Ledger.Entry add(AttachedAdapter adapter, Function<List<Row>, Commit> commit) {
    fabrics.stored().checkRoom(bytes(adapter));
    register(adapter);
    AdapterEntry entry = entry(adapter);
    return ledger.publishAfter(
        commit.apply(
            List.of(adapter.row(), ledger.uidRow(), event("ADAPTER_CREATED", adapter, "attached"))),
        () -> {
          adapter.markCommitted();
          directory.publish(DirectoryUpdate.newBuilder().addAdapters(entry));
        });
  }

  private void register(AttachedAdapter adapter) {
    byName.put(adapter.name(), adapter);
    byUid.put(adapter.uid(), adapter);
    byFabric.computeIfAbsent(adapter.site().fabric().uid(), _ -> new Occupancy()).add(adapter);
    count(adapter, 1);
  }

  private Ledger.Entry remove(
      List<AttachedAdapter> gone,
      DirectoryUpdate.Builder update,
      List<Row> otherRows,
      Function<List<Row>, Commit> commit) {
    List<Row> rows = new ArrayList<>();
    forget(gone, update, rows);
    rows.addAll(otherRows);
    return ledger.publishAfter(commit.apply(rows), () -> directory.publish(update));
  }

  private void forget(List<AttachedAdapter> gone, DirectoryUpdate.Builder update, List<Row> rows) {
    for (AttachedAdapter adapter : gone) {
      byName.remove(adapter.name());
      byUid.remove(adapter.uid());
      occupancy(adapter.site().fabric()).remove(adapter);
      count(adapter, -1);
      rows.add(adapter.deleteRow());
      rows.add(event("ADAPTER_DELETED", adapter, "detached"));
      update.addRemovedAdapters(adapter.uid());
    }
  }

  private Row event(String type, AttachedAdapter adapter, String what) {
    LiveFabric fabric = adapter.site().fabric();
    String node = fabric.nodeName(fabric.latest().topology(), adapter.site().node());
    return events.row(
        type,
        adapter.name(),
        "The adapter on %s was %s.".formatted(node, what),
        Map.of("model", adapter.modelId(), "node", node));
  }

  private DirectoryUpdate.Builder everyEntry() {
    return DirectoryUpdate.newBuilder()
        .addAllAdapters(byUid.values().stream().map(this::entry).toList());
  }

  private AdapterEntry entry(AttachedAdapter adapter) {
    return adapter.entry(models.require(adapter.modelId()));
  }

  /** A worker cannot refuse an adapter, so counting each twice here leaves room on the workers. */
  private static long bytes(AttachedAdapter adapter) {
    return 2L * Footprint.adapter(adapter.modelId());
  }

  private void count(AttachedAdapter adapter, int change) {
    fabrics.stored().add(change * bytes(adapter));
    adapter.site().worker().adapterCount().addAndGet(change);
    if (adapter.site().onHost()) {
      adapter.site().worker().hostAdapterCount().addAndGet(change);
    }
    adapter.site().fabric().meters().of(adapter.modelId()).adapters().addAndGet(change);
  }

  private static Optional<AttachedAdapter> committed(@Nullable AttachedAdapter adapter) {
    return Optional.ofNullable(adapter).filter(AttachedAdapter::isCommitted);
  }
}
