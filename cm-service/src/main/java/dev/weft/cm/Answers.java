package dev.weft.cm;

import com.google.protobuf.Message;
import dev.weft.api.v1.Connection;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.store.ConnectionRows;
import dev.weft.kit.call.RequestId;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Saves the records that change, and answers the calls that wait for them. A record that a call
 * waits for is saved only with that call's answer, and so in one commit with its idempotency key.
 * Its peer is saved along with it, and sooner only if it has an event to tell.
 */
final class Answers {
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(200);

  private final ConnectionManager manager;
  private final Journal journal;
  private final CmMeters meters;
  private final Announcer announcer;
  private final Map<ConnectionRecord, List<Call<?>>> waiting = new HashMap<>();
  private final Map<ConnectionRecord, ConnectionRecord> unsavedPeers = new HashMap<>();
  private final SequencedSet<ConnectionRecord> toCheck = new LinkedHashSet<>();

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
    private final CompletableFuture<Void> committed = new CompletableFuture<>();
    private final CompletableFuture<R> outcome = new CompletableFuture<>();

    private Call(
        ConnectionRecord record, Change<R> change, BooleanSupplier ready, Supplier<R> answer) {
      this.record = record;
      this.change = change;
      this.ready = ready;
      this.answer = answer;
    }

    private Commit finish() {
      boolean gone = record.isDeleted(); // Then its name may already be another record's.
      List<Row> ofPeer = new ArrayList<>();
      ConnectionRecord peer = unsavedPeers.remove(record);
      if (peer != null && isOnlyClosing(peer)) {
        addRows(peer, ofPeer);
      }
      Supplier<List<Row>> rows = () -> gone ? ofPeer : addRows(record, ofPeer);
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
   * Off the loop: starts a call on it, and gives the answer or the refusal once both ends' records
   * are committed. The thread is woken just once.
   */
  static <R extends Message> R await(Loop loop, Supplier<Call<R>> start) {
    CompletableFuture<Call<R>> started = loop.submit(start);
    CompletableFuture<Void> committed = started.thenCompose(call -> call.committed);
    while (!Waits.within(committed, CHECK_INTERVAL)) {
      if (started.state() == Future.State.SUCCESS && started.resultNow().settled.isDone()) {
        started.resultNow().settled.resultNow().await(); // It knows if PostgreSQL is away.
        break;
      }
      loop.refuseIfStopped();
    }
    return Waits.get(started.resultNow().outcome);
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
    if (last != null) {
      for (Call<?> call : finished) {
        call.settled.complete(last);
      }
      last.whenDurable(() -> finished.forEach(call -> call.committed.complete(null)));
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
      ConnectionRecord peer = record.peer();
      if (record.isDeleted()) {
        addRows(record, rows);
      } else if (!waiting.containsKey(record)) {
        if (peer != null && waiting.containsKey(peer) && isOnlyClosing(record)) {
          unsavedPeers.put(peer, record);
        } else {
          addRows(record, rows);
        }
      }
    }
    if (!rows.isEmpty()) {
      journal.append(rows);
    }
  }

  /** A restart ends such a record whether or not its row says that it was closing. */
  private static boolean isOnlyClosing(ConnectionRecord record) {
    return record.state() == Connection.State.DISCONNECTING && !record.hasNews();
  }

  private List<Row> addRows(ConnectionRecord record, List<Row> rows) {
    rows.add(ConnectionRows.of(record));
    announcer.addNews(record, rows);
    return rows;
  }

  private List<Call<?>> takeReady() {
    List<Call<?>> ready = new ArrayList<>();
    // Clearing the set would cost each turn as much as the most that it has ever held.
    while (!toCheck.isEmpty()) {
      ConnectionRecord record = toCheck.removeFirst();
      List<Call<?>> calls = waiting.get(record);
      if (calls != null) {
        calls.removeIf(call -> call.ready.getAsBoolean() && ready.add(call));
        if (calls.isEmpty()) {
          waiting.remove(record);
          record.setRequestId("");
        }
      }
    }
    return ready;
  }
}
