package dev.weft.fabric.traffic;

import dev.weft.fabric.background.BackgroundTraffic;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.counters.Reading;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.workers.Workers;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** Reads and sets a fabric's counters, once all traffic so far has been counted. */
public final class CounterAccess {
  private final Ledger ledger;
  private final Fabrics fabrics;
  private final Workers workers;
  private final BackgroundTraffic background;

  public CounterAccess(
      Ledger ledger, Fabrics fabrics, Workers workers, BackgroundTraffic background) {
    this.ledger = ledger;
    this.fabrics = fabrics;
    this.workers = workers;
    this.background = background;
  }

  public Reading read(LiveFabric fabric) {
    catchUp(fabric);
    return fabric.counters().read();
  }

  /**
   * Clears or presets counters, and returns once readers see it.
   *
   * @param commit queues the rows, with the call's answer
   */
  public void change(
      LiveFabric fabric, Consumer<CounterBank.Update> edit, Function<List<Row>, Commit> commit) {
    catchUp(fabric);
    Ledger.Entry entry;
    synchronized (ledger) {
      fabrics.checkExists(fabric);
      CounterBank.Update update = fabric.counters().update();
      edit.accept(update);
      List<Row> rows = new ArrayList<>();
      update.close(rows);
      entry = ledger.publishAfter(commit.apply(rows), update::publish);
    }
    entry.await();
  }

  /** The event that goes with a clear. */
  public static Row clearedEvent(EventLog events, String resource, Map<String, String> what) {
    return events.row(
        "COUNTERS_CLEARED", resource, "Counters of " + resource + " were cleared.", what);
  }

  private void catchUp(LiveFabric fabric) {
    workers.flush();
    background.catchUp(fabric);
  }
}
