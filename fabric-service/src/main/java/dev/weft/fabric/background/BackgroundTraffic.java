package dev.weft.fabric.background;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.counters.Micros;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.Feature;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Row;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every fabric's background traffic. */
public final class BackgroundTraffic implements Feature, AutoCloseable {
  private static final int MAX_RESOURCES = 32;

  /** How long a read waits for new rates, before it shows the moment when the old ones ended. */
  private static final Duration READ_PATIENCE = Duration.ofSeconds(5);

  private final Ledger ledger;
  private final Fabrics fabrics;
  private final EventLog events;
  private final Map<Long, Timeline> timelines = new ConcurrentHashMap<>();

  // Virtual threads are not preempted, so solving on them would stall other calls.
  private final Executor threads =
      task -> Thread.ofPlatform().name("background").daemon().start(task);

  /** Loads the traffic. It must follow the fabrics before anything can change one. */
  public BackgroundTraffic(ServiceKit kit, Ledger ledger, Fabrics fabrics) {
    this.ledger = ledger;
    this.fabrics = fabrics;
    events = kit.events();
    TrafficStore.load(
        kit.database(),
        (uid, run) -> {
          Timeline timeline = timeline(requireNonNull(fabrics.withUid(uid)));
          timeline.latest().put(run.id(), run);
          timeline.publication().run();
        });
  }

  /** A fabric's resources by id, with their present rates. */
  public NavigableMap<String, TrafficRun> list(LiveFabric fabric) {
    catchUp(fabric);
    return timeline(fabric).committed();
  }

  public TrafficRun get(LiveFabric fabric, String id) {
    return require(fabric, list(fabric), id);
  }

  /**
   * Starts a workload, and returns once it is committed.
   *
   * @param commit queues the rows, with the call's answer
   */
  public TrafficRun start(
      LiveFabric fabric,
      String id,
      Workload workload,
      @Nullable Duration duration,
      BiFunction<TrafficRun, List<Row>, Commit> commit) {
    Timeline timeline = timeline(fabric);
    synchronized (ledger) {
      admit(fabric, id, workload);
    }
    FlowSummary flows = Waits.get(timeline.foresee(id, workload));
    TrafficRun run;
    Ledger.Entry entry;
    synchronized (ledger) {
      admit(fabric, id, workload);
      List<Row> rows = new ArrayList<>();
      CounterBank.Update update = interrupt(fabric, fabric.latest(), rows);
      long end = duration == null ? Micros.NEVER : update.time() + duration.toNanos() / 1_000;
      Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
      run = new TrafficRun(id, workload, now, update.time(), end, flows);
      timeline.latest().put(id, run);
      rows.add(TrafficStore.put(fabric.uid(), run));
      rows.add(event("TRAFFIC_CREATED", fabric, run, "was created"));
      entry = ledger.publishAfter(commit.apply(run, rows), publication(fabric, update));
    }
    entry.await();
    return run;
  }

  /** Deletes a resource, and returns once that is committed. */
  public void delete(LiveFabric fabric, String id, Function<List<Row>, Commit> commit) {
    Ledger.Entry entry;
    synchronized (ledger) {
      Timeline timeline = timeline(fabric);
      TrafficRun run = require(fabric, timeline.latest(), id);
      List<Row> rows = new ArrayList<>(List.of(TrafficStore.TRAFFIC.delete(fabric.uid(), id)));
      CounterBank.Update update = interrupt(fabric, fabric.latest(), rows);
      timeline.latest().remove(id);
      rows.add(event("TRAFFIC_DELETED", fabric, run, "was deleted"));
      entry = ledger.publishAfter(commit.apply(rows), publication(fabric, update));
    }
    entry.await();
  }

  /**
   * Gets a fabric's counters moving, if a change of rates or a step of the clock has stopped them.
   * It waits for new rates, though not for long.
   */
  public void catchUp(LiveFabric fabric) {
    if (fabric.counters().isClockBehind()) {
      synchronized (ledger) {
        fabrics.checkExists(fabric);
        List<Row> rows = new ArrayList<>();
        CounterBank.Update update = fabric.counters().update();
        update.close(rows);
        var _ = ledger.append(rows, update::publish);
      }
    }
    long now = fabric.counters().now();
    if (fabric.counters().backgroundEnd() <= now) {
      var solved = timeline(fabric).solveThrough(now);
      if (Waits.within(solved, READ_PATIENCE)) {
        Waits.get(solved).ifPresent(rates -> rates.awaitAtMost(READ_PATIENCE));
      }
    }
  }

  @Override
  public void onEpoch(EpochChange change, Epoch next) {
    LiveFabric fabric = change.fabric();
    change.onApply(
        rows -> {
          if (isBusy(fabric) && movesFlows(change, next)) {
            change.onPublish(publication(fabric, interrupt(fabric, change.previous(), rows)));
          }
        });
  }

  @Override
  public void onDelete(LiveFabric fabric, List<Row> rows) {
    Timeline timeline = timelines.remove(fabric.uid());
    if (timeline != null) {
      timeline.close();
    }
    rows.add(TrafficStore.TRAFFIC.delete(fabric.uid()));
  }

  @Override
  public void close() {
    synchronized (ledger) {
      timelines.values().forEach(Timeline::close);
    }
  }

  private Timeline timeline(LiveFabric fabric) {
    synchronized (ledger) {
      fabrics.checkExists(fabric);
      return timelines.computeIfAbsent(
          fabric.uid(),
          _ -> new Timeline(fabric, ledger, MoreExecutors.newSequentialExecutor(threads)));
    }
  }

  /** Says whether traffic runs, or has run for a time whose rates are not known yet. */
  private boolean isBusy(LiveFabric fabric) {
    return fabric.counters().latestBackgroundEnd() != Micros.NEVER
        || timeline(fabric).latest().values().stream().anyMatch(run -> run.end() == Micros.NEVER);
  }

  private static boolean movesFlows(EpochChange change, Epoch next) {
    return change.isRerouted()
        || !PartitionSet.of(next).equals(PartitionSet.of(change.previous()))
        || next.carrying().linksChangedFrom(change.previous().carrying()).findAny().isPresent()
        || !FaultSet.of(next).silencesSameNodesAs(FaultSet.of(change.previous()));
  }

  private CounterBank.Update interrupt(LiveFabric fabric, Epoch before, List<Row> rows) {
    CounterBank.Update update = fabric.counters().update();
    timeline(fabric).interrupt(update, before);
    update.close(rows);
    return update;
  }

  /** Shows a committed change, and starts to find the rates that follow it. */
  private Runnable publication(LiveFabric fabric, CounterBank.Update update) {
    Timeline timeline = timeline(fabric);
    Runnable resources = timeline.publication();
    return () -> {
      resources.run();
      update.publish();
      timeline.solveSoon(update.time());
    };
  }

  private Row event(String type, LiveFabric fabric, TrafficRun run, String what) {
    String name = name(fabric, run.id());
    return events.row(
        type, name, name + " " + what + ".", Map.of("pattern", run.workload().pattern().name()));
  }

  private void admit(LiveFabric fabric, String id, Workload workload) {
    NavigableMap<String, TrafficRun> runs = timeline(fabric).latest();
    if (runs.containsKey(id)) {
      throw ApiException.alreadyExists(
          "TRAFFIC_EXISTS",
          name(fabric, id) + " already exists. Choose another id, or delete it first.");
    }
    if (runs.size() >= MAX_RESOURCES) {
      throw ApiException.resourceExhausted(
          "TOO_MUCH_TRAFFIC",
          "%s has %s traffic resources, which is the limit. Delete one; finished ones count too."
              .formatted(fabric.name(), MAX_RESOURCES));
    }
    long now = fabric.counters().now();
    long others =
        runs.values().stream()
            .filter(run -> run.runsAt(now))
            .mapToLong(r -> r.flows().count())
            .sum();
    long flows = workload.flowCount(fabric.latest().topology().nodes());
    if (others + flows > FairShares.MAX_FLOWS) {
      throw ApiException.resourceExhausted(
          "TOO_MANY_FLOWS",
          String.format(
              Locale.ROOT,
              "This traffic has %,d flows, and %s has %,d already. The limit is %,d in all. Choose"
                  + " fewer hosts, or delete other traffic.",
              flows,
              fabric.name(),
              others,
              FairShares.MAX_FLOWS));
    }
  }

  public static String name(LiveFabric fabric, String id) {
    return fabric.name() + "/traffic/" + id;
  }

  private static TrafficRun require(LiveFabric fabric, Map<String, TrafficRun> runs, String id) {
    TrafficRun run = runs.get(id);
    if (run == null) {
      throw ApiException.notFound(
          "TRAFFIC_NOT_FOUND",
          "%s does not exist. GET /v1/%s/traffic lists what does."
              .formatted(name(fabric, id), fabric.name()));
    }
    return run;
  }
}
