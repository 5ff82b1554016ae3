package dev.weft.fabric.ledger;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;

import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps changes in one order. A change is applied and its rows are queued while holding this
 * object's monitor, which nothing slow may hold. It is published, to readers and to other services,
 * once it is committed, and after every earlier change.
 */
public final class Ledger {
  private static final Table LAST_UID =
      Table.named("last_uid").key("id", INT).column("uid", BIGINT);

  private final Journal journal;
  private final AtomicLong lastUid = new AtomicLong();
  private final Queue<Entry> unpublished = new ArrayDeque<>(); // Guarded by itself.

  /** A change on its way to being committed and published. */
  public final class Entry {
    private final Commit commit;
    private final Runnable publish;
    private final CompletableFuture<Void> published = new CompletableFuture<>();

    private Entry(Commit commit, Runnable publish) {
      this.commit = commit;
      this.publish = publish;
    }

    /** Waits until it is published, or throws UNAVAILABLE once PostgreSQL is away. */
    public void await() {
      commit.await();
      Waits.get(published);
    }

    /** Waits until it is published, but no longer than the limit, nor while PostgreSQL is away. */
    public void awaitAtMost(Duration limit) {
      long deadline = System.nanoTime() + limit.toNanos();
      while (!published.isDone() && isWriting() && System.nanoTime() - deadline < 0) {
        var _ = Waits.within(published, limit.dividedBy(50));
      }
    }
  }

  public Ledger(ServiceKit kit) {
    journal = kit.journal();
    kit.database().query("select uid from last_uid", row -> lastUid.set(row.getLong(1)));
  }

  /** A number that no fabric or adapter has had. Commit {@link #uidRow} with whatever takes it. */
  public long newUid() {
    return lastUid.incrementAndGet();
  }

  /** The least uid that is yet to be given out. */
  public long uidLimit() {
    return lastUid.get() + 1;
  }

  /** Records the uids given out so far. Call it while holding the monitor. */
  public Row uidRow() {
    return LAST_UID.put(1, lastUid.get());
  }

  /** Queues rows that answer no call. See {@link #publishAfter}. */
  public Entry append(List<Row> rows, Runnable publish) {
    return publishAfter(journal.append(rows), publish);
  }

  /**
   * Follows a commit that was queued in this same hold of the monitor.
   *
   * @param publish must neither block nor take the monitor
   */
  public Entry publishAfter(Commit commit, Runnable publish) {
    var entry = new Entry(commit, publish);
    synchronized (unpublished) {
      unpublished.add(entry);
    }
    commit.whenDurable(() -> publishThrough(entry));
    return entry;
  }

  /** Commits become durable in order, but their actions may run on any thread, in any order. */
  private void publishThrough(Entry last) {
    synchronized (unpublished) {
      while (!last.published.isDone()) {
        Entry next = unpublished.remove();
        try {
          next.publish.run();
          next.published.complete(null);
        } catch (RuntimeException e) {
          next.published.completeExceptionally(ApiException.from(e));
        }
      }
    }
  }

  private boolean isWriting() {
    try {
      journal.admit();
      return true;
    } catch (ApiException away) {
      return false;
    }
  }
}
