package dev.weft.fabric.registry;

import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.v1.Node;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.topology.Addressing;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.limit.Footprint;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Row;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The fabrics that exist. Routing and the making of rows are done outside the ledger. */
public final class Fabrics {
  /** The start of every fabric's name. */
  public static final String COLLECTION = "fabrics";

  // Committing, rerouting or loading a fabric's tables copies them.
  private static final int COPIES_OF_TABLES = 2;

  private final Ledger ledger;
  private final Directory directory;
  private final EventLog events;
  private final MeterRegistry meters;
  private final Timer routing;
  private final ConcurrentNavigableMap<String, LiveFabric> byName = new ConcurrentSkipListMap<>();
  private final Map<Long, LiveFabric> byUid = new ConcurrentHashMap<>();
  private final List<Feature> features = new CopyOnWriteArrayList<>();
  private final Hold stored;

  /** A routed epoch with its rows, which nobody can see yet. */
  public record Draft(LiveFabric fabric, Epoch epoch, List<Row> rows) {}

  public Fabrics(ServiceKit kit, Ledger ledger, Directory directory) {
    this.ledger = ledger;
    this.directory = directory;
    stored = kit.stored();
    events = kit.events();
    meters = kit.meters();
    routing =
        Timer.builder("weft.fabric.routing").description("Time to route a fabric").register(meters);
    for (LiveFabric fabric : FabricStore.load(kit.database(), meters)) {
      register(fabric);
      publish(fabric, fabric.latest());
    }
  }

  /** Tells a feature of each later epoch and deletion, after the features that came before it. */
  public void follow(Feature feature) {
    features.add(feature);
  }

  /** Finds a committed fabric by name or id, or throws NOT_FOUND. */
  public LiveFabric require(String nameOrId) {
    String name = Names.qualify(COLLECTION, nameOrId);
    LiveFabric fabric = byName.get(name);
    if (fabric == null || !fabric.isPublished()) {
      throw noSuchFabric(name);
    }
    return fabric;
  }

  /** Finds a fabric, committed or not. */
  public @Nullable LiveFabric named(String name) {
    return byName.get(name);
  }

  public @Nullable LiveFabric withUid(long uid) {
    return byUid.get(uid);
  }

  public Page<LiveFabric> page(int size, String token) {
    return Page.ofIds(byName, LiveFabric::isPublished, COLLECTION, size, token);
  }

  public void checkUnused(String name) {
    if (byName.containsKey(name)) {
      throw ApiException.alreadyExists(
          "FABRIC_EXISTS", name + " already exists. Choose another id, or delete it first.");
    }
  }

  /** Routes a new fabric. This is slow, and changes nothing. */
  public Draft draft(
      String name,
      Addressing addressing,
      RoutingEngine engine,
      Topology cabled,
      List<String> warnings) {
    Topology topology = engine.isExternal() ? cabled.unaddressed() : cabled;
    try (Hold room = Share.STORED.hold()) {
      room.take(bytes(topology)); // Or drafts made at the same time would each find room.
      Epoch epoch = Epoch.plain(1, topology, route(engine, topology, null), engine);
      Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
      var fabric = new LiveFabric(ledger.newUid(), name, addressing, now, warnings, epoch, meters);
      return new Draft(fabric, epoch, FabricStore.rows(fabric, epoch));
    }
  }

  /** Makes a draft a fabric. */
  public Ledger.Entry add(Draft draft, Function<List<Row>, Commit> commit) {
    synchronized (ledger) {
      checkUnused(draft.fabric.name());
      stored.checkRoom(bytes(draft.epoch.topology()));
      register(draft.fabric);
      draft.rows.add(ledger.uidRow());
      draft.rows.add(event("FABRIC_CREATED", draft.fabric, "The fabric was created."));
      return ledger.publishAfter(
          commit.apply(draft.rows), () -> publish(draft.fabric, draft.epoch));
    }
  }

  /** Forgets a fabric, and returns the rows that delete it. Call it while holding the ledger. */
  public List<Row> remove(LiveFabric fabric) {
    byName.remove(fabric.name());
    byUid.remove(fabric.uid());
    stored.give(bytes(fabric.latest().topology()));
    fabric.meters().remove();
    List<Row> rows = FabricStore.deleteRows(fabric);
    features.forEach(feature -> feature.onDelete(fabric, rows));
    rows.add(event("FABRIC_DELETED", fabric, "The fabric was deleted."));
    return rows;
  }

  /** Throws NOT_FOUND if a fabric has been deleted. Call it while holding the ledger. */
  public void checkExists(LiveFabric fabric) {
    if (!byUid.containsKey(fabric.uid())) {
      throw noSuchFabric(fabric.name());
    }
  }

  /** What the fabrics, and the adapters on them, take of the heap. */
  public Hold stored() {
    return stored;
  }

  private static ApiException noSuchFabric(String name) {
    return ApiException.notFound(
        "FABRIC_NOT_FOUND", name + " does not exist. GET /v1/fabrics lists those that do.");
  }

  List<Feature> features() {
    return features;
  }

  /** Refuses a fabric, or its growth, that the heap cannot hold. */
  void checkRoom(Topology before, Topology after) {
    if (bytes(after) > bytes(before)) {
      stored.checkRoom(bytes(after) - bytes(before));
    }
  }

  ForwardingTables route(
      RoutingEngine engine, Topology active, @Nullable ForwardingTables previous) {
    Timer.Sample sample = Timer.start();
    ForwardingTables tables = engine.route(active, previous);
    sample.stop(routing);
    return tables;
  }

  void advance(LiveFabric fabric, Epoch next) {
    stored.add(bytes(next.topology()) - bytes(fabric.latest().topology()));
    fabric.advance(next);
  }

  private Row event(String type, LiveFabric fabric, String message) {
    return events.row(type, fabric.name(), message, Map.of("linkLayer", fabric.linkLayer().name()));
  }

  private void register(LiveFabric fabric) {
    byName.put(fabric.name(), fabric);
    byUid.put(fabric.uid(), fabric);
    stored.add(bytes(fabric.latest().topology()));
    fabric.meters().register(fabric::committed);
  }

  void publish(LiveFabric fabric, Epoch epoch) {
    directory.publish(DirectoryUpdate.newBuilder().addFabrics(fabric.publish(epoch)));
  }

  private static long bytes(Topology topology) {
    return Footprint.FABRIC
        + (long) topology.nodes().count(Node.Type.SWITCH) * topology.lidLimit() * COPIES_OF_TABLES
        + (long) topology.portCount() * Footprint.PORT;
  }
}
