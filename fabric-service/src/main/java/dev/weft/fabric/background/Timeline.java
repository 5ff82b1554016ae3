package dev.weft.fabric.background;

import com.google.common.collect.ImmutableSortedMap;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.counters.Micros;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Row;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One fabric's traffic over time. A change only ends the present rates, which is quick. The next
 * ones are found afterwards, and count from the moment of the change.
 */
final class Timeline {
  /** Changes that come faster than rates are found are merged beyond this many. */
  private static final int MAX_UNSOLVED = 2;

  private final LiveFabric fabric;
  private final Ledger ledger;
  private final Executor solver; // Runs one task at a time.
  private volatile NavigableMap<String, TrafficRun> committed = ImmutableSortedMap.of();

  // Owned by the solver.
  private Optional<Ledger.Entry> lastRates = Optional.empty();
  private @Nullable Solution foreseen;

  // Guarded by the ledger.
  private final NavigableMap<String, TrafficRun> latest = new TreeMap<>();
  private final Deque<Stretch> unsolved = new ArrayDeque<>();
  private boolean closed;

  /** How things stood until a time. */
  private record Stretch(long end, Epoch epoch, List<TrafficRun> runs) {}

  private record Solution(long epoch, List<Workload> workloads, FairShares shares) {}

  Timeline(LiveFabric fabric, Ledger ledger, Executor solver) {
    this.fabric = fabric;
    this.ledger = ledger;
    this.solver = solver;
  }

  NavigableMap<String, TrafficRun> committed() {
    return committed;
  }

  /** Hold the ledger to use it, and call {@link #interrupt} before changing it. */
  NavigableMap<String, TrafficRun> latest() {
    return latest;
  }

  /** What shows readers the resources as they are now. Hold the ledger. */
  Runnable publication() {
    var shown = ImmutableSortedMap.copyOfSorted(latest);
    return () -> committed = shown;
  }

  /** Ends the rates, because the epoch or the traffic is about to change. Hold the ledger. */
  void interrupt(CounterBank.Update update, Epoch before) {
    if (fabric.counters().latestBackgroundEnd() <= update.time()) {
      if (unsolved.size() == MAX_UNSOLVED) {
        unsolved.removeLast();
      }
      unsolved.add(new Stretch(update.time(), before, List.copyOf(latest.values())));
    }
    update.endBackground();
  }

  /** Stops the finding of rates for good. Hold the ledger. */
  void close() {
    closed = true;
  }

  /** Finds the rates up to a time. Gives the commit of the last ones, if there has been any. */
  CompletableFuture<Optional<Ledger.Entry>> solveThrough(long time) {
    return CompletableFuture.supplyAsync(
        () -> {
          while (solveNext(time)) {
            foreseen = null;
          }
          return lastRates;
        },
        solver);
  }

  /** Starts to find the rates up to a time, for which nobody waits yet. */
  void solveSoon(long time) {
    var _ =
        solveThrough(time)
            .exceptionally(
                failure -> {
                  var _ = ApiException.from(failure); // Logs it.
                  return Optional.empty();
                });
  }

  /** The flows that a new resource would have now. The work is kept for when it starts. */
  CompletableFuture<FlowSummary> foresee(String id, Workload workload) {
    return CompletableFuture.supplyAsync(
        () -> {
          var workloads = new TreeMap<String, Workload>();
          synchronized (ledger) {
            long now = fabric.counters().now();
            latest.values().stream()
                .filter(run -> run.runsAt(now))
                .forEach(run -> workloads.put(run.id(), run.workload()));
          }
          workloads.put(id, workload);
          Epoch epoch = fabric.latest();
          List<Workload> all = List.copyOf(workloads.values());
          Effort.check(routes(epoch), all);
          Solution solution = solve(epoch, all);
          foreseen = solution;
          return solution.shares.summaries().get(workloads.headMap(id).size());
        },
        solver);
  }

  private boolean solveNext(long through) {
    long from;
    Stretch stretch;
    synchronized (ledger) {
      from = fabric.counters().latestBackgroundEnd();
      if (closed || from > through) {
        return false;
      }
      unsolved.removeIf(old -> old.end <= from);
      stretch =
          unsolved.isEmpty()
              ? new Stretch(Micros.NEVER, fabric.latest(), List.copyOf(latest.values()))
              : unsolved.getFirst();
    }
    List<TrafficRun> running = stretch.runs.stream().filter(run -> run.runsAt(from)).toList();
    FairShares shares =
        solve(stretch.epoch, running.stream().map(TrafficRun::workload).toList()).shares;
    long end =
        stretch.runs.stream()
            .flatMapToLong(run -> LongStream.of(run.start(), run.end()))
            .filter(time -> time > from)
            .reduce(Micros.NEVER, Math::min);
    synchronized (ledger) {
      if (!closed) {
        install(shares, running, unsolved.isEmpty() ? end : Math.min(end, unsolved.getFirst().end));
      }
    }
    return true;
  }

  private Solution solve(Epoch epoch, List<Workload> workloads) {
    if (foreseen != null
        && foreseen.epoch == epoch.number()
        && foreseen.workloads.equals(workloads)) {
      return foreseen;
    }
    return new Solution(epoch.number(), workloads, FairShares.of(routes(epoch), workloads));
  }

  private static Routes routes(Epoch epoch) {
    FaultSet faults = FaultSet.of(epoch);
    PartitionSet partitions = PartitionSet.of(epoch);
    return new Routes(
        epoch.carrying(),
        epoch.tables(),
        node -> !faults.isUnresponsive(node),
        port -> partitions.table(epoch.topology(), port));
  }

  private void install(FairShares shares, List<TrafficRun> running, long end) {
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < running.size(); i++) {
      TrafficRun run = running.get(i).with(shares.summaries().get(i));
      TrafficRun known = latest.get(run.id());
      if (known != null && !known.equals(run) && known.with(run.flows()).equals(run)) {
        latest.put(run.id(), run);
        rows.add(TrafficStore.put(fabric.uid(), run));
      }
    }
    unsolved.removeIf(old -> old.end <= end);
    CounterBank.Update update = fabric.counters().update();
    update.continueBackground(shares.ports(), end);
    update.close(rows);
    Runnable publication = publication();
    lastRates =
        Optional.of(
            ledger.append(
                rows,
                () -> {
                  publication.run();
                  update.publish();
                }));
  }
}
