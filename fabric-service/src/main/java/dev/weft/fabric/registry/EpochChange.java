package dev.weft.fabric.registry;

import dev.weft.api.v1.Port;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.store.Row;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A fabric's next epoch in the making. {@link #recable}, {@link #routeWith} and {@link #set} are
 * for the edit given to {@link Epochs#change}; a {@link Feature} may use the rest.
 */
public final class EpochChange {
  private final LiveFabric fabric;
  private final EventLog events;
  private final Epoch previous;
  private final List<Row> rows = new ArrayList<>();
  private final List<Runnable> checks = new ArrayList<>();
  private final List<Consumer<List<Row>>> steps = new ArrayList<>();
  private final List<Runnable> publications = new ArrayList<>();
  private final List<Runnable> notices = new ArrayList<>();
  private Topology topology;
  private RoutingEngine engine;
  private ForwardingTables tables;
  private Facets facets;
  private BitSet fallen = new BitSet();
  private boolean edited;
  private boolean rerouted;

  EpochChange(LiveFabric fabric, EventLog events) {
    this.events = events;
    this.fabric = fabric;
    previous = fabric.latest();
    topology = previous.topology();
    engine = previous.engine();
    tables = previous.tables();
    facets = previous.facets();
  }

  public LiveFabric fabric() {
    return fabric;
  }

  public Epoch previous() {
    return previous;
  }

  /** Changes the nodes and cables. Each node index and port id must keep its meaning. */
  public void recable(Topology next) {
    topology = next;
    edited = true;
  }

  /** Routes this epoch from scratch, and later ones, with an engine. */
  public void routeWith(RoutingEngine next) {
    engine = next;
    edited = true;
    rerouted = true;
  }

  /** Takes the addresses, tables and port states that an external subnet manager has set. */
  public void configure(
      Topology addressed, ForwardingTables installed, Map<Integer, Port.State> states) {
    rerouted = !addressed.equals(topology) || !installed.equals(tables);
    topology = addressed;
    tables = installed;
    set(PortStates.FACET, get(PortStates.FACET).with(states));
  }

  /** Refuses to do the work of an external subnet manager. */
  public void checkBuiltInManager(String work, String wayOut) {
    if (previous.isExternallyManaged()) {
      throw ApiException.failedPrecondition(
          "EXTERNAL_SUBNET_MANAGER",
          "%s has an external subnet manager, which %s. %s".formatted(fabric.name(), work, wayOut));
    }
  }

  /** Under an external manager, the ports whose link has fallen since the previous epoch. */
  public IntStream fallen() {
    return fallen.stream();
  }

  public <T> void set(Facets.Key<T> key, T value) {
    facets = facets.with(key, value);
    edited = true;
  }

  /** A facet's value, with what has been set so far. */
  public <T> T get(Facets.Key<T> key) {
    return facets.get(key);
  }

  /** Says whether the engine ran for this epoch, or a manager set its routes or LIDs. */
  public boolean isRerouted() {
    return rerouted;
  }

  /** Commits a row with the epoch. */
  public void write(Row row) {
    rows.add(row);
  }

  /** Commits an event with the epoch, after those raised before it. It gains the epoch's number. */
  public void raise(String type, String resource, String message, Map<String, String> attributes) {
    Map<String, String> all = new TreeMap<>(attributes);
    all.put("epoch", Long.toString(previous.number() + 1));
    write(events.row(type, resource, message, all));
  }

  /** Runs while holding the ledger, before anything is applied. It may refuse by throwing. */
  public void check(Runnable check) {
    checks.add(check);
  }

  /**
   * Runs while holding the ledger, in the order given, once the epoch is the fabric's latest. This
   * is the place for counters. It adds its rows to the list, and must not refuse.
   */
  public void onApply(Consumer<List<Row>> step) {
    steps.add(step);
  }

  /**
   * Runs once the epoch is committed, just before readers see it. It must neither block nor take
   * the ledger. A step of {@link #onApply} may call this.
   */
  public void onPublish(Runnable publication) {
    publications.add(publication);
  }

  /** As {@link #onPublish}, but just after readers see the epoch. */
  public void afterPublish(Runnable notice) {
    notices.add(notice);
  }

  boolean isEdited() {
    return edited;
  }

  /** The edits as an epoch for which no engine has run. */
  Epoch unrouted(long number) {
    return Epoch.of(number, topology, tables, engine, facets);
  }

  /** The next epoch, routed if it needs that. */
  Epoch next(Fabrics fabrics) {
    Epoch next = unrouted(previous.number() + 1);
    if (engine.isExternal()) {
      fabrics.checkRoom(previous.topology(), topology);
      fallen = facets.get(LinkConditions.KEY).fallen(previous, next);
      set(PortStates.FACET, get(PortStates.FACET).without(fallen));
      return unrouted(next.number());
    }
    boolean fromScratch = rerouted;
    rerouted |= !next.active().isWiredLike(previous.active());
    if (!rerouted) {
      return next;
    }
    fabrics.checkRoom(previous.topology(), topology);
    ForwardingTables start = fromScratch ? null : previous.tables().madeFor(previous.active());
    tables = fabrics.route(engine, next.active(), start);
    return new Epoch(
        next.number(), topology, next.active(), next.carrying(), tables, engine, facets);
  }

  void runChecks() {
    checks.forEach(Runnable::run);
  }

  /** Runs the steps, and returns every row. */
  List<Row> apply() {
    steps.forEach(step -> step.accept(rows));
    return rows;
  }

  void publish(Runnable showEpoch) {
    publications.forEach(Runnable::run);
    showEpoch.run();
    notices.forEach(Runnable::run);
  }
}
