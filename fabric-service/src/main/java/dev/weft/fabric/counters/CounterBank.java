package dev.weft.fabric.counters;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One fabric's port counters. Each is a base, plus what rates have added since their start, so
 * nothing is written while rates stand.
 *
 * <p>Three things keep a counter from falling. Readers see only what is committed. They see no time
 * past a change of rates that is still on its way. And the bank's clock never goes back.
 */
public final class CounterBank {
  private final CounterStore store;
  private final InstantSource systemClock;
  private CounterState latest = CounterState.EMPTY; // Used only by whoever holds the ledger.

  // Guarded by this.
  private CounterState committed = CounterState.EMPTY;
  private final Deque<Update> unpublished = new ArrayDeque<>();
  private long lastTime;

  public CounterBank(long fabricUid) {
    this(fabricUid, InstantSource.system());
  }

  CounterBank(long fabricUid, InstantSource systemClock) {
    store = new CounterStore(fabricUid);
    this.systemClock = systemClock;
  }

  /** Changes that are committed together. Open, fill and close it in one hold of the ledger. */
  public final class Update {
    private final Map<Integer, long[]> changed = new HashMap<>();
    private final List<Row> rampRows = new ArrayList<>();
    private ListMultimap<Integer, Ramp> ramps = latest.ramps();
    private Odometer odometer = latest.odometer();
    private long time = Micros.NEVER; // Guarded by the bank, as is the next.
    private @Nullable CounterState result;

    /** The moment at which it takes effect. Once asked for, readers' time stops there. */
    public long time() {
      synchronized (CounterBank.this) {
        if (time == Micros.NEVER) {
          time = now();
        }
        return time;
      }
    }

    /** Adds to a counter. Data is given in octets, and no part of a word is lost. */
    public void add(int port, PortCounter counter, long amount) {
      long[] row = row(port);
      long units = amount;
      if (counter.isData()) {
        int spare = PortRows.SPARE_OCTETS + counter.index();
        units = Long.divideUnsigned(row[spare] + amount, PortCounter.OCTETS_PER_WORD);
        row[spare] = Long.remainderUnsigned(row[spare] + amount, PortCounter.OCTETS_PER_WORD);
      }
      row[counter.index()] = Unsigned.plus(row[counter.index()], units);
    }

    /**
     * Makes an error counter rise, in place of any rise that the same source gave it. Giving the
     * same one again changes nothing. It is stored, and so goes on across a restart.
     *
     * @param source the name of the resource that causes it
     * @param from now, if that has passed
     * @param until null to rise until it is stopped
     */
    public void rise(
        String source,
        int port,
        PortCounter counter,
        double perSecond,
        Instant from,
        @Nullable Instant until) {
      if (counter.isTraffic() || !(perSecond >= 0)) {
        throw new IllegalArgumentException(counter + " cannot rise at " + perSecond);
      }
      long start = Micros.of(from) + latest.clockLead();
      long end = until == null ? Micros.NEVER : Micros.of(until) + latest.clockLead();
      Ramp ramp =
          new Ramp(source, port, counter, Math.round(perSecond * 1e6), start, end).from(time());
      if (ramps.get(port).stream().noneMatch(old -> old.from(time()).equals(ramp))) {
        stop(old -> old.port() == port && old.counter() == counter && old.source().equals(source));
        ownRamps().put(port, ramp);
        rampRows.add(store.ramp(ramp));
      }
    }

    /** Ends each rise that a source gave, if any. The counters keep what they have gained. */
    public void stop(String source) {
      stop(ramp -> ramp.source().equals(source));
    }

    /** Gives a counter a value, data in words. Whatever makes it rise goes on from there. */
    public void set(int port, PortCounter counter, long value) {
      long[] row = row(port);
      row[counter.index()] = value;
      if (counter.isData()) {
        row[PortRows.SPARE_OCTETS + counter.index()] = 0;
      }
      if (PortRows.mark(counter) >= PortRows.MARKS) {
        row[PortRows.mark(counter)] = odometer.value(port, counter, time());
      }
      Predicate<Ramp> affected = ramp -> ramp.port() == port && ramp.counter() == counter;
      if (ramps.get(port).stream().anyMatch(affected)) {
        ownRamps().get(port).replaceAll(r -> affected.test(r) ? r.from(time()) : r);
        ramps.get(port).forEach(ramp -> rampRows.add(store.ramp(ramp)));
      }
    }

    /** Clears some counters of the ports from {@code first} to below {@code limit}. */
    public void clear(int first, int limit, Collection<PortCounter> counters) {
      boolean needsMarks =
          odometer.isUsed() && !Collections.disjoint(counters, PortCounter.BACKGROUND);
      boolean everyPort = first == 0 && limit >= odometer.xmit().rates().length;
      if (needsMarks && everyPort && counters.containsAll(PortCounter.BACKGROUND)) {
        odometer = odometer.zeroedAt(time());
        needsMarks = false;
      }
      for (int port = first; port < limit; port++) {
        long[] row = changed.getOrDefault(port, latest.rows().of(port));
        if (!needsMarks && PortRows.isBlank(row) && !ramps.containsKey(port)) {
          continue;
        }
        for (PortCounter counter : counters) {
          set(port, counter, 0);
        }
        if (Arrays.equals(row(port), latest.rows().of(port))) {
          changed.remove(port);
        }
      }
    }

    /** Ends the background traffic's rates now, unless they ended before. */
    public void endBackground() {
      odometer = odometer.endingBy(time());
    }

    /** Gives the background traffic's next rates, which hold from the end of the last ones. */
    public void continueBackground(PortRates rates, long end) {
      odometer = odometer.then(rates, end);
    }

    /** Ends the update, and adds the rows of what it changed to a commit. */
    public void close(List<Row> rows) {
      CounterState before = latest;
      boolean newRates = !odometer.xmit().equals(before.odometer().xmit());
      synchronized (CounterBank.this) {
        long lead = Math.max(before.clockLead(), lastTime - Micros.of(systemClock.instant()));
        boolean timed = time != Micros.NEVER || newRates || lead != before.clockLead();
        long changeTime = timed ? lastTime : before.time();
        latest =
            new CounterState(
                before.rows().with(changed),
                ImmutableListMultimap.copyOf(ramps),
                odometer,
                changeTime,
                lead);
        result = latest;
        if (timed) {
          rows.add(store.clock(latest));
        }
      }
      changed.forEach((port, row) -> rows.add(store.port(port, row)));
      rows.addAll(rampRows);
      if (newRates) {
        rows.add(store.odometer(odometer));
      }
    }

    /** Shows readers this update and those before it, once it is committed. */
    public void publish() {
      synchronized (CounterBank.this) {
        if (result != null && unpublished.contains(this)) {
          committed = result;
          while (unpublished.remove() != this) {
            // Its result includes theirs.
          }
        }
      }
    }

    private void stop(Predicate<Ramp> which) {
      List<Ramp> stopped = ramps.values().stream().filter(which).toList();
      for (Ramp ramp : stopped) {
        add(ramp.port(), ramp.counter(), ramp.at(time()));
        rampRows.add(store.noRamp(ramp));
        ownRamps().remove(ramp.port(), ramp);
      }
    }

    /** Copies the ramps once, however many of them the update changes. */
    private ListMultimap<Integer, Ramp> ownRamps() {
      if (ramps instanceof ImmutableListMultimap) {
        ramps = ArrayListMultimap.create(ramps);
      }
      return ramps;
    }

    private long[] row(int port) {
      return changed.computeIfAbsent(port, _ -> latest.rows().of(port).clone());
    }
  }

  /** Opens an update. Only one may be open: one that was never closed is dropped. */
  public synchronized Update update() {
    if (!unpublished.isEmpty() && unpublished.getLast().result == null) {
      unpublished.removeLast();
    }
    unpublished.add(new Update());
    return unpublished.getLast();
  }

  public synchronized Reading read() {
    long time = now();
    for (Update update : unpublished) {
      time = Math.min(time, update.time);
    }
    return new Reading(committed, time);
  }

  /** The bank's time, which stands still while the system's clock is behind. */
  public synchronized long now() {
    lastTime = Math.max(lastTime, Micros.of(systemClock.instant()) + committed.clockLead());
    return lastTime;
  }

  /** Says whether the system's clock has stepped back, and no update is on its way to mend that. */
  public synchronized boolean isClockBehind() {
    return unpublished.isEmpty()
        && Micros.of(systemClock.instant()) + committed.clockLead() < lastTime;
  }

  /** When the committed rates of background traffic end. */
  public synchronized long backgroundEnd() {
    return committed.odometer().end();
  }

  /** When the latest rates of background traffic end, committed or not. Hold the ledger. */
  public long latestBackgroundEnd() {
    return latest.odometer().end();
  }

  /** Gives new banks what is stored for their fabrics. */
  public static void load(Database database, List<CounterBank> banks) {
    LongFunction<CounterState> stored = CounterStore.load(database);
    banks.forEach(bank -> bank.restore(stored.apply(bank.store.fabricUid())));
  }

  private synchronized void restore(CounterState stored) {
    latest = stored;
    committed = stored;
    lastTime = stored.time();
  }

  public List<Row> deleteAll() {
    return store.deleteAll();
  }
}
