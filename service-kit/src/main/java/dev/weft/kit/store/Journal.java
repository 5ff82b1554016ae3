package dev.weft.kit.store;

import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A service's one ordered way into PostgreSQL. One thread commits all that is queued in a single
 * transaction, so many callers share each fsync.
 */
public final class Journal implements RowSink, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
  private static final int MAX_ENTRIES_PER_BATCH = 4_096;
  // So that one huge change, such as a fabric's tables, does not keep the next few out.
  private static final int ALWAYS_QUEUED = 16;
  private static final int ENTRY_BYTES = 300;
  private static final int CROWD = 6;
  private static final int WORTH_A_COMMIT = 24;
  private static final Duration GATHER_TIME = Duration.ofNanos(400_000);
  private static final String DISK_FULL = "53100";
  private static final Duration PROBE_INTERVAL = Duration.ofMillis(500);
  private static final Duration RETRY_INTERVAL = Duration.ofMillis(100);
  private static final Duration STALL_LIMIT = Duration.ofSeconds(30);

  private record Entry(List<Row> rows, Commit commit, long bytes) {}

  private final Database database;
  private final long lockKey = new SecureRandom().nextLong();
  private final BlockingQueue<Entry> queue = new LinkedBlockingQueue<>();
  private final Hold queued = Share.JOURNAL.hold();
  private final Timer commits;
  private final Counter rowsWritten;
  private final Counter failures;
  private final Thread writer;
  private volatile boolean away;
  private volatile boolean diskFull;
  private volatile boolean closing;
  private volatile boolean abandoned;
  private volatile long lastAnswerNanos = System.nanoTime();
  private volatile @Nullable Connection connection; // Owned by the writer.

  public Journal(Database database, MeterRegistry meters) {
    this.database = database;
    commits =
        Timer.builder("weft.journal.commit")
            .description("Time to commit one batch")
            .register(meters);
    rowsWritten =
        Counter.builder("weft.journal.rows").description("Rows committed").register(meters);
    failures =
        Counter.builder("weft.journal.failures")
            .description("Attempts on PostgreSQL that failed")
            .register(meters);
    Gauge.builder("weft.journal.queued", queue, BlockingQueue::size)
        .description("Changes that wait for a batch")
        .register(meters);
    writer = Thread.ofPlatform().name("journal").daemon().start(this::run);
  }

  @Override
  public void admit() {
    if (closing || !isWriting()) {
      throw ApiException.unavailable(
          "DATABASE_UNAVAILABLE",
          diskFull
              ? "PostgreSQL's disk is full, so nothing was changed. Free some space on it."
              : "PostgreSQL is not taking writes, so nothing was changed. Try again when it is back.");
    }
    if (queue.size() > ALWAYS_QUEUED) {
      queued.checkRoom(0);
    }
  }

  @Override
  public Commit append(List<Row> rows) {
    var commit = new Commit(new CompletableFuture<>(), this::isWriting);
    long bytes = ENTRY_BYTES;
    for (Row row : rows) {
      bytes += row instanceof Write write ? write.bytes() : ENTRY_BYTES;
    }
    queued.add(bytes);
    queue.add(new Entry(rows, commit, bytes));
    return commit;
  }

  boolean isWriting() {
    return !away && !abandoned && System.nanoTime() - lastAnswerNanos < STALL_LIMIT.toNanos();
  }

  /** Gives up on all that is queued, because the lease is lost and none of it can commit. */
  public void abandon() {
    abandoned = true;
    closing = true;
    Database.abort(connection);
  }

  /** Commits what is queued, unless PostgreSQL is away. */
  @Override
  public void close() {
    closing = true;
    append(List.of()); // Wakes the writer.
    try {
      if (!abandoned && !writer.join(STALL_LIMIT)) {
        LOG.warn("PostgreSQL is silent; {} unacknowledged changes are dropped", queue.size());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      while (!closing || !queue.isEmpty()) {
        List<Entry> entries = new ArrayList<>();
        Entry first = queue.poll(PROBE_INTERVAL.toNanos(), TimeUnit.NANOSECONDS);
        if (first != null) {
          entries.add(first);
          queue.drainTo(entries, MAX_ENTRIES_PER_BATCH - 1);
        }
        queued.give(entries.stream().mapToLong(Entry::bytes).sum());
        var batch = new Batch();
        List<Row.Deferred> deferred = new ArrayList<>();
        entries.forEach(entry -> gather(entry.rows, batch, deferred));
        while (!tryCommit(entries, batch)) {
          if (closing) {
            return;
          }
          Thread.sleep(RETRY_INTERVAL);
        }
        deferred.forEach(Row.Deferred::committed);
        entries.forEach(entry -> entry.commit.durable.complete(null));
        deferred.forEach(Row.Deferred::settled);
        if (entries.size() >= CROWD && queue.size() < WORTH_A_COMMIT) {
          // A commit costs as much as some twenty changes. A lone caller is never made to wait.
          LockSupport.parkNanos(GATHER_TIME.toNanos());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      away = true;
      queued.close();
      disconnect();
    }
  }

  private static void gather(List<Row> rows, Batch batch, List<Row.Deferred> deferred) {
    for (Row row : rows) {
      switch (row) {
        case Write write -> batch.add(write);
        case Row.Deferred late -> {
          deferred.add(late);
          gather(late.resolve(), batch, deferred);
        }
      }
    }
  }

  /** With no entries it probes the connection, so that an outage is known before a change comes. */
  private boolean tryCommit(List<Entry> entries, Batch batch) {
    long start = System.nanoTime();
    try {
      if (connection == null) {
        connection = database.connect();
        endEarlierConnection(connection);
        Batch.prepare(connection);
      }
      batch.commit(connection, database.begin());
      if (entries.isEmpty() && !connection.isValid(10)) {
        throw new SQLException("the connection is lost");
      }
    } catch (SQLException e) {
      if (!away && !abandoned) {
        LOG.error("PostgreSQL is not taking writes; retrying: {}", e.getMessage());
      }
      diskFull = DISK_FULL.equals(e.getSQLState());
      away = true;
      failures.increment();
      disconnect();
      return false;
    }
    lastAnswerNanos = System.nanoTime();
    if (away) {
      LOG.warn("PostgreSQL is taking writes again");
      away = false;
      diskFull = false;
    }
    int rows = entries.stream().mapToInt(entry -> entry.rows.size()).sum();
    if (rows > 0) {
      commits.record(lastAnswerNanos - start, TimeUnit.NANOSECONDS);
      rowsWritten.increment(rows);
    }
    return true;
  }

  /**
   * The server may still run a batch whose connection timed out, and would then overwrite later
   * rows. Each of this journal's connections holds one lock, so the last must end before the next
   * writes.
   */
  private void endEarlierConnection(Connection next) throws SQLException {
    try (var statement =
        next.prepareStatement(
            "select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'"
                + " and objsubid = 1 and (classid::int8 << 32 | objid::int8) = ?;"
                + " select pg_advisory_lock(?)")) {
      statement.setLong(1, lockKey);
      statement.setLong(2, lockKey);
      statement.execute();
    }
  }

  private void disconnect() {
    Database.discard(connection);
    connection = null;
  }
}
