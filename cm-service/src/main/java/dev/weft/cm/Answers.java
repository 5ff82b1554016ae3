package dev.weft.cm;

import com.google.protobuf.Message;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.store.ConnectionRows;
import dev.weft.kit.call.RequestId;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Saves the records that change, and answers the calls that wait for them. A record that a call
 * waits for is saved only with that call's answer, and so in one commit with its idempotency key.
 */
final class Answers {
  private final ConnectionManager manager;
  private final Journal journal;
  private final CmMeters meters;
  private final Announcer announcer;
  private final Map<ConnectionRecord, List<Call<?>>> waiting = new HashMap<>();
  private final Set<ConnectionRecord> toCheck = new LinkedHashSet<>();

  Answers(ConnectionManager manager, Journal journal, CmMeters meters, Announcer announcer) {
    this.announcer = announcer;
    this.manager = manager;
    this.journal = journal;
    this.meters = meters;
  }

  /** A call that waits for a record. */
  final class Call<R extends Message> {
    private final ConnectionRecord record;
    private final Change<R> change;
    private final BooleanSupplier ready;
    private final Supplier<R> answer;
    private final CompletableFuture<Commit> settled = new CompletableFuture<>();
    private final CompletableFuture<R> outcome = new CompletableFuture<>();

    private Call(
        ConnectionRecord record, Change<R> change, BooleanSupplier ready, Supplier<R> answer) {
      this.record = record;
      this.change = change;
      this.ready = ready;
      this.answer = answer;
    }

    /** Off the loop: gives the answer or the refusal, once both ends' records are committed. */
    R await(Loop loop) {
      loop.await(settled).await();
      return loop.await(outcome);
    }

    private Commit finish() {
      boolean gone = record.isDeleted(); // Then its name may already be another record's.
      Supplier<List<Row>> rows = () -> gone ? List.of() : addRows(record, new ArrayList<>());
      try {
        R result = answer.get();
        outcome.complete(result);
        return change.commit(result, rows.get());
      } catch (ApiException refusal) {
        outcome.completeExceptionally(refusal);
        return journal.append(rows.get());
      }
    }
  }

  /**
   * Answers a call once a condition holds.
   *
   * @param ready tested now, and whenever the record or its peer changes
   * @param answer may refuse by throwing
   */
  <R extends Message> Call<R> when(
      ConnectionRecord record, Change<R> change, BooleanSupplier ready, Supplier<R> answer) {
    var call = new Call<>(record, change, ready, answer);
    record.setRequestId(RequestId.current());
    waiting.computeIfAbsent(record, _ -> new ArrayList<>(1)).add(call);
    check(record);
    return call;
  }

  /** Has a record's calls tested again, because something else that they wait for has happened. */
  void check(@Nullable ConnectionRecord record) {
    if (record != null) {
      toCheck.add(record);
    }
  }

  /** Ends a turn of the loop. */
  void settle() {
    List<Call<?>> finished = new ArrayList<>();
    Commit last = null;
    saveChanged();
    while (!toCheck.isEmpty()) {
      for (Call<?> call : takeReady()) {
        last = call.finish();
        finished.add(call);
      }
      saveChanged();
    }
    // The journal keeps its order, so the last commit vouches for the peers' rows too.
    for (Call<?> call : finished) {
      call.settled.complete(last);
    }
  }

  private void saveChanged() {
    List<Row> rows = new ArrayList<>();
    for (ConnectionRecord record : manager.takeChanged()) {
      check(record);
      check(record.peer());
      if (record.takeEnded()) {
        meters.ended(record.fields().getCloseReason());
      }
      if (record.isDeleted() || !waiting.containsKey(record)) {
        addRows(record, rows);
      }
    }
    if (!rows.isEmpty()) {
      journal.append(rows);
    }
  }

  private List<Row> addRows(ConnectionRecord record, List<Row> rows) {
    rows.add(ConnectionRows.of(record));
    announcer.addNews(record, rows);
    return rows;
  }

  private List<Call<?>> takeReady() {
    List<Call<?>> ready = new ArrayList<>();
    for (ConnectionRecord record : toCheck) {
      List<Call<?>> calls = waiting.get(record);
      if (calls != null) {
        calls.removeIf(call -> call.ready.getAsBoolean() && ready.add(call));
        if (calls.isEmpty()) {
          waiting.remove(record);
          record.setRequestId("");
        }
      }
    }
    toCheck.clear();
    return ready;
  }
}
