package dev.weft.kit.rpc;

import com.google.protobuf.Message;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One call's way into the journal. It commits the call's idempotency key with the change. */
public final class Change<R extends Message> {
  private final Journal journal;
  private final @Nullable Function<Message, Row> keyRow;
  private volatile @Nullable Commit commit;

  Change(Journal journal, @Nullable Function<Message, Row> keyRow) {
    this.journal = journal;
    this.keyRow = keyRow;
  }

  /**
   * Queues the change's rows and the answer that a repeat will get. Call it at most once, before
   * the handler returns, from where {@link Journal#append} may be called. The caller is answered
   * only after the commit, so a handler waits for it only if it has more to do afterwards.
   */
  public Commit commit(R answer, List<Row> rows) {
    List<Row> all = rows;
    if (keyRow != null) {
      all = new ArrayList<>(rows);
      all.add(keyRow.apply(answer));
    }
    Commit queued = journal.append(all);
    commit = queued;
    return queued;
  }

  /** Returns the handler's answer once the change and its key are committed. */
  R finish(R answer) {
    Commit queued = commit;
    if (queued == null && keyRow != null) {
      queued = commit(answer, List.of());
    }
    if (queued != null) {
      queued.await();
    }
    return answer;
  }

  /** Runs an action once nothing of this change is still on its way to PostgreSQL. */
  void whenSettled(Runnable action) {
    Commit queued = commit;
    if (queued == null) {
      action.run();
    } else {
      queued.whenDurable(action);
    }
  }
}
