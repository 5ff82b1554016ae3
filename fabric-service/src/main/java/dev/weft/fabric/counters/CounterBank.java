package dev.weft.fabric.counters;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;

import dev.weft.api.v1.PortCounters;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One fabric's port counters: a row of longs for each port, which is replaced and never changed.
 * Ports that have counted nothing share one row. Readers see only rows that are committed, so no
 * crash can make a counter fall.
 */
public final class CounterBank {
  private static final long[] ZEROS = new long[PortCounter.ALL.size()];
  private static final Table COUNTERS = table();

  private final long fabricUid;
  private long[][] latest = new long[0][]; // Written only by whoever orders the journal's rows.
  private long[][] committed = new long[0][]; // Guarded by this.

  public CounterBank(long fabricUid) {
    this.fabricUid = fabricUid;
  }

  /** Additions that are committed together. Only one may be open at a time. */
  public final class Update {
    private final Map<Integer, long[]> changed = new HashMap<>();

    public void add(int port, PortCounter counter, long amount) {
      counter.add(changed.computeIfAbsent(port, _ -> rowOf(latest, port).clone()), amount);
    }

    /** Ends the update, and adds the rows of the ports that it changed to a commit. */
    public void close(List<Row> rows) {
      latest = withChanges(latest);
      changed.forEach((port, row) -> rows.add(put(port, row)));
    }

    /** Shows the update to readers, once it is committed. */
    public void publish() {
      synchronized (CounterBank.this) {
        committed = withChanges(committed);
      }
    }

    private long[][] withChanges(long[][] rows) {
      for (var change : changed.entrySet()) {
        rows = with(rows, change.getKey(), change.getValue());
      }
      return rows;
    }
  }

  public Update update() {
    return new Update();
  }

  public PortCounters read(int port) {
    long[] row;
    synchronized (this) {
      row = rowOf(committed, port);
    }
    return PortCounter.view(row);
  }

  /** The rows of ports 0 to below {@code count}, as they were at one moment. */
  synchronized long[][] snapshot(int count) {
    return resized(committed, count);
  }

  public synchronized void load(Database database) {
    database.query(
        "select * from port_counters where fabric_uid = ?",
        result -> {
          long[] row = ZEROS.clone();
          for (PortCounter counter : PortCounter.ALL) {
            counter.add(row, result.getLong(counter.column()));
          }
          latest = with(latest, result.getInt("port_id"), row);
        },
        fabricUid);
    committed = latest.clone();
  }

  public Row deleteAll() {
    return COUNTERS.delete(fabricUid);
  }

  private Row put(int port, long[] row) {
    return COUNTERS.put(
        Stream.<Object>concat(Stream.of(fabricUid, port), Arrays.stream(row).boxed()).toArray());
  }

  private static long[] rowOf(long[][] rows, int port) {
    return port < rows.length ? rows[port] : ZEROS;
  }

  private static long[][] with(long[][] rows, int port, long[] row) {
    long[][] roomy = port < rows.length ? rows : resized(rows, Math.max(port + 1, 2 * rows.length));
    roomy[port] = row;
    return roomy;
  }

  private static long[][] resized(long[][] rows, int count) {
    long[][] copy = Arrays.copyOf(rows, count);
    Arrays.fill(copy, Math.min(rows.length, count), count, ZEROS);
    return copy;
  }

  private static Table table() {
    Table table = Table.named("port_counters").key("fabric_uid", BIGINT).key("port_id", INT);
    for (PortCounter counter : PortCounter.ALL) {
      table = table.column(counter.column(), BIGINT);
    }
    return table;
  }
}
