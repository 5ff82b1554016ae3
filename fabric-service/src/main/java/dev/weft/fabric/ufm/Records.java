package dev.weft.fabric.ufm;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.weft.api.internal.v1.UfmJob;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * What each UFM endpoint keeps for its clients: tokens, jobs and deleted events. Changes are made
 * while holding the ledger, and add their rows to a list.
 */
final class Records {
  static final int MAX_EVENTS = 10_000;

  private static final int MAX_TOKENS = 1_000;
  private static final int MAX_JOBS = 1_000;
  private static final Table TOKENS = table("ufm_tokens", "id").column("sha256", TEXT);
  private static final Table JOBS =
      table("ufm_jobs", "id")
          .column("action", TEXT)
          .column("system_count", INT)
          .column("start_time", TIMESTAMP);
  private static final Table DELETED_EVENTS = table("ufm_deleted_events", "sequence");

  private final Map<Long, Shelf> byEndpoint = new ConcurrentHashMap<>();

  private static final class Shelf {
    final NavigableMap<Long, String> tokens = new ConcurrentSkipListMap<>();
    final NavigableMap<Long, UfmJob> jobs = new ConcurrentSkipListMap<>();
    final NavigableMap<Long, Boolean> deletedEvents = new ConcurrentSkipListMap<>();
  }

  Records(Database database) {
    database.query(
        "select * from ufm_tokens",
        row -> loading(row).tokens.put(row.getLong("id"), row.getString("sha256")));
    database.query(
        "select * from ufm_deleted_events",
        row -> loading(row).deletedEvents.put(row.getLong("sequence"), true));
    database.query(
        "select * from ufm_jobs",
        row ->
            loading(row)
                .jobs
                .put(
                    row.getLong("id"),
                    UfmJob.newBuilder()
                        .setId(row.getLong("id"))
                        .setAction(UfmJob.Action.valueOf(row.getString("action")))
                        .setSystemCount(row.getInt("system_count"))
                        .setStartMillis(row.getTimestamp("start_time").toInstant().toEpochMilli())
                        .build()));
  }

  static ApiException endpointDeleted() {
    return ApiException.unavailable("ENDPOINT_DELETED", "This endpoint has been deleted.");
  }

  void open(long door) {
    byEndpoint.putIfAbsent(door, new Shelf());
  }

  void forget(long door) {
    byEndpoint.remove(door);
  }

  void delete(long door, List<Row> rows) {
    forget(door);
    rows.addAll(List.of(TOKENS.delete(door), JOBS.delete(door), DELETED_EVENTS.delete(door)));
  }

  void checkOpen(long door) {
    var _ = of(door);
  }

  void addToken(long door, long id, String token, List<Row> rows) {
    rows.add(TOKENS.put(door, id, hash(token)));
    keep(of(door).tokens, id, hash(token), MAX_TOKENS, TOKENS, door, rows);
  }

  boolean hasToken(long door, String token) {
    return of(door).tokens.containsValue(hash(token));
  }

  void addJob(long door, UfmJob job, List<Row> rows) {
    Instant start = Instant.ofEpochMilli(job.getStartMillis());
    rows.add(JOBS.put(door, job.getId(), job.getAction().name(), job.getSystemCount(), start));
    keep(of(door).jobs, job.getId(), job, MAX_JOBS, JOBS, door, rows);
  }

  UfmJob job(long door, long id) {
    UfmJob job = of(door).jobs.get(id);
    if (job == null) {
      throw ApiException.notFound(
          "JOB_NOT_FOUND", "There is no job %s. The last %s are kept.".formatted(id, MAX_JOBS));
    }
    return job;
  }

  void deleteEvent(long door, long sequence, List<Row> rows) {
    rows.add(DELETED_EVENTS.put(door, sequence));
    keep(of(door).deletedEvents, sequence, true, MAX_EVENTS, DELETED_EVENTS, door, rows);
  }

  boolean isDeleted(long door, long sequence) {
    return of(door).deletedEvents.containsKey(sequence);
  }

  /** Adds a value, and drops the oldest if there are then too many. */
  private static <T> void keep(
      NavigableMap<Long, T> all, long id, T value, int max, Table of, long door, List<Row> rows) {
    all.put(id, value);
    if (all.size() > max) {
      rows.add(of.delete(door, all.pollFirstEntry().getKey()));
    }
  }

  private Shelf of(long door) {
    Shelf shelf = byEndpoint.get(door);
    if (shelf == null) {
      throw endpointDeleted();
    }
    return shelf;
  }

  private Shelf loading(ResultSet row) throws SQLException {
    return byEndpoint.computeIfAbsent(row.getLong("endpoint_uid"), _ -> new Shelf());
  }

  private static String hash(String token) {
    return Hashing.sha256().hashString(token, UTF_8).toString();
  }

  private static Table table(String name, String key) {
    return Table.named(name).key("endpoint_uid", BIGINT).key(key, BIGINT);
  }
}
