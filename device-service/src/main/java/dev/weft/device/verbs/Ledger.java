package dev.weft.device.verbs;

import dev.weft.device.memory.Region;
import dev.weft.device.memory.RegionFiles;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.RowSink;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * Gathers the rows of one adapter's changes. A call commits them before it answers; what changes on
 * its own, such as a QP that fails, is committed when the loop's task ends.
 */
public final class Ledger {
  private final long adapterUid;
  private final RowSink journal;
  private final Commons.EventRows log;
  private final AsyncEvents events;
  private final Executor loop;
  private final SequencedSet<QueuePair> changed = new LinkedHashSet<>();
  private final SequencedSet<QueuePair> changedAttributes = new LinkedHashSet<>();
  private final SequencedSet<Region> changedKeys = new LinkedHashSet<>();
  private final List<Row> rows = new ArrayList<>();
  private final List<Path> doomedFiles = new ArrayList<>();
  private boolean commitQueued;

  Ledger(long adapterUid, Commons commons, AsyncEvents events, Executor loop) {
    this.adapterUid = adapterUid;
    journal = commons.journal();
    log = commons.events();
    this.events = events;
    this.loop = loop;
  }

  /** Refuses a change, before it is made, while PostgreSQL is away. */
  public void admit() {
    journal.admit();
  }

  public boolean isEmpty() {
    return rows.isEmpty()
        && events.areStored()
        && changed.isEmpty()
        && changedAttributes.isEmpty()
        && changedKeys.isEmpty();
  }

  public Commit commit() {
    return commit(journal::append);
  }

  /** Hands the rows to something that appends them to the journal. */
  public Commit commit(Function<List<Row>, Commit> append) {
    drain(changed, qp -> Tables.put(adapterUid, qp));
    drain(changedAttributes, qp -> Tables.putAttributes(adapterUid, qp));
    drain(changedKeys, region -> Tables.put(adapterUid, region.registration()));
    events.store(log, rows);
    Commit commit = append.apply(List.copyOf(rows));
    if (!doomedFiles.isEmpty()) {
      List<Path> files = List.copyOf(doomedFiles);
      commit.whenDurable(() -> Thread.startVirtualThread(() -> files.forEach(RegionFiles::delete)));
    }
    rows.clear();
    doomedFiles.clear();
    return commit;
  }

  public void add(Row row) {
    rows.add(row);
    commitSoon();
  }

  void touch(QueuePair qp) {
    changed.add(qp);
    commitSoon();
  }

  void touch(Region region) {
    changedKeys.add(region);
    commitSoon();
  }

  void touchAttributes(QueuePair qp) {
    changedAttributes.add(qp);
    commitSoon();
  }

  /** Keeps a deleted QP's last changes from bringing its rows back. */
  void forget(QueuePair qp) {
    changed.remove(qp);
    changedAttributes.remove(qp);
  }

  void forget(Region region) {
    changedKeys.remove(region);
  }

  /** A file outlives its row, so that a crash never leaves a row without its bytes. */
  void deleteAfterCommit(Path file) {
    doomedFiles.add(file);
  }

  void commitSoon() {
    if (!commitQueued) {
      commitQueued = true;
      loop.execute(this::commitUnasked);
    }
  }

  /** Clearing a set would cost each commit as much as the most that the set has ever held. */
  private <T> void drain(SequencedSet<T> objects, Function<T, Row> row) {
    while (!objects.isEmpty()) {
      rows.add(row.apply(objects.removeFirst()));
    }
  }

  /** One such commit waits for the last, so that they do not pile up while PostgreSQL is away. */
  private void commitUnasked() {
    if (isEmpty()) {
      commitQueued = false;
    } else {
      commit().whenDurable(() -> loop.execute(this::commitUnasked));
    }
  }
}
