package dev.weft.fabric.faults;

import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.Fault;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.Feature;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/**
 * The edits that inject and lift faults, and what follows from each. Every edit also brings the
 * fabric's faults up to the present, so a timer's edit is just one that adds and lifts nothing.
 */
public final class Faults implements Feature, AutoCloseable {
  private static final int MAX_PER_FABRIC = 4_096;
  private static final int MAX_PER_TARGET = 64;

  private final Epochs epochs;
  private final FaultTimers timers = new FaultTimers(this::settle);
  private final List<LiveFabric> restored = new ArrayList<>();

  /** Puts the stored faults back in force, as they were last settled. */
  public Faults(Database database, Fabrics fabrics, Epochs epochs) {
    this.epochs = epochs;
    FaultStore.load(database)
        .forEach(
            (uid, faults) -> {
              LiveFabric fabric = Objects.requireNonNull(fabrics.withUid(uid));
              epochs.restore(fabric, faults::putInto);
              restored.add(fabric);
            });
  }

  /** Settles what fell due while the service was down. Call it once every feature is restored. */
  public void start(LongPredicate adapterExists) {
    for (LiveFabric fabric : restored) {
      liftOrphans(fabric, adapterExists);
      settle(fabric);
      timers.set(fabric, FaultSet.of(fabric.latest()).nextChange());
    }
    restored.clear();
  }

  /** Finds a fault, or throws NOT_FOUND. */
  public static Injection require(LiveFabric fabric, Epoch epoch, String id) {
    Injection fault = FaultSet.of(epoch).byId().get(id);
    if (fault == null) {
      throw ApiException.notFound(
          "FAULT_NOT_FOUND",
          "%s/faults/%s does not exist. GET /v1/%s/faults lists those that do."
              .formatted(fabric.name(), id, fabric.name()));
    }
    return fault;
  }

  public static void inject(EpochChange change, String id, CreateFaultRequest request) {
    inject(change, Map.of(id, request));
  }

  /** Injects several faults at one instant. They are given by id. */
  public static void inject(EpochChange change, Map<String, CreateFaultRequest> requests) {
    FaultSet present = FaultSet.of(change);
    long now = now(present);
    List<Injection> faults = new ArrayList<>(present.all());
    Topology cabled = change.previous().topology();
    requests.forEach(
        (id, request) ->
            add(change, FaultRequests.read(request, id, change.fabric(), cabled, now), faults));
    new FaultSet(now, faults).putInto(change);
  }

  /** Injects a fault of an adapter. */
  public static void inject(
      EpochChange change, String id, CreateFaultRequest request, TargetAdapter adapter) {
    FaultSet present = FaultSet.of(change);
    long now = now(present);
    List<Injection> faults = new ArrayList<>(present.all());
    add(
        change,
        FaultRequests.read(request, id, adapter, change.previous().topology(), now),
        faults);
    new FaultSet(now, faults).putInto(change);
  }

  private static void add(EpochChange change, Injection fault, List<Injection> faults) {
    LiveFabric fabric = change.fabric();
    long now = fault.created();
    if (FaultSet.of(change).byId().containsKey(fault.id())) {
      throw ApiException.alreadyExists(
          "FAULT_EXISTS",
          FaultSet.name(fabric, fault) + " already exists. Choose another id, or delete it first.");
    }
    List<Injection> neighbours = faults.stream().filter(fault::sharesTargetWith).toList();
    neighbours.forEach(other -> checkOneFlap(fabric, fault, other));
    if (neighbours.size() >= MAX_PER_TARGET) {
      faults.remove(
          firstEnded(
              neighbours,
              now,
              fault.isOnEndpoint() ? "An endpoint" : "A cable, a node or an adapter"));
    } else if (faults.size() >= MAX_PER_FABRIC) {
      faults.remove(firstEnded(faults, now, "A fabric"));
    }
    faults.add(fault);
  }

  /** Lifts and deletes the faults that pass a test. */
  public static void lift(EpochChange change, Predicate<Injection> which) {
    FaultSet present = FaultSet.of(change);
    new FaultSet(now(present), present.all().stream().filter(which.negate()).toList())
        .putInto(change);
  }

  /** Changes the cabling. Faults go with their cable or node, and ports follow as after a fault. */
  public static void recable(EpochChange change, Topology next) {
    change.recable(next);
    lift(change, fault -> !fault.isOnEndpoint() && hasLostTarget(fault, next));
  }

  /** An adapter goes with its node's last cable. */
  private static boolean hasLostTarget(Injection fault, Topology next) {
    if (fault.isOnCable()) {
      return !next.isCabled(fault.port());
    }
    return !next.nodes().exists(fault.node())
        || (fault.isOnAdapter() && !next.isCabled(next.mainPort(fault.node())));
  }

  /** Lifts the faults of a fabric's adapters that no longer exist. */
  public void liftOrphans(LiveFabric fabric, LongPredicate adapterExists) {
    if (!FaultSet.of(fabric.latest()).adapters().stream().allMatch(adapterExists::test)) {
      epochs.change(
          fabric,
          change -> lift(change, f -> f.isOnAdapter() && !adapterExists.test(f.adapterUid())));
    }
  }

  @Override
  public void onEpoch(EpochChange change, Epoch next) {
    FaultSet before = FaultSet.of(change.previous());
    FaultSet after = FaultSet.of(next);
    if (after.time() == before.time()) {
      return;
    }
    LiveFabric fabric = change.fabric();
    var interval = new Interval(change.previous(), next);
    List<PortHistory> ports = interval.ports();
    FaultStore.changedRows(fabric.uid(), interval).forEach(change::write);
    new FaultEvents(change, interval).raise(ports);
    long due = after.nextChange();
    change.onApply(
        rows -> {
          CounterBank.Update counters = fabric.counters().update();
          FaultCounters.move(fabric, interval, ports, counters);
          counters.close(rows);
          change.onPublish(counters::publish);
          timers.set(fabric, due);
        });
  }

  @Override
  public void onDelete(LiveFabric fabric, List<Row> rows) {
    rows.addAll(FaultStore.deleteRows(fabric.uid()));
    timers.set(fabric, Millis.NEVER);
  }

  @Override
  public void close() {
    timers.close();
  }

  private void settle(LiveFabric fabric) {
    epochs.change(
        fabric,
        change -> {
          if (FaultSet.of(change.previous()).nextChange() <= System.currentTimeMillis()) {
            lift(change, _ -> false);
          }
        });
  }

  /** Each edit has a time of its own, whatever the wall clock does. */
  private static long now(FaultSet present) {
    return Math.max(System.currentTimeMillis(), present.time() + 1);
  }

  private static void checkOneFlap(LiveFabric fabric, Injection fault, Injection other) {
    if (fault.kind() == Fault.KindCase.FLAP
        && other.flapsAt(Math.max(fault.start(), other.start()))
        && other.start() < fault.end()) {
      throw ApiException.failedPrecondition(
          "CABLE_FLAPS",
          "%s already flaps this cable at that time. Delete it, or start after its end."
              .formatted(FaultSet.name(fabric, other)));
    }
  }

  /** The fault that gives way to a new one, in a list that is at its limit. */
  private static Injection firstEnded(List<Injection> full, long now, String holder) {
    return full.stream()
        .filter(fault -> fault.end() <= now)
        .min(Comparator.comparingLong(Injection::end))
        .orElseThrow(
            () ->
                ApiException.resourceExhausted(
                    "TOO_MANY_FAULTS",
                    "%s holds at most %s faults that have not ended. Delete some."
                        .formatted(holder, full.size())));
  }
}
