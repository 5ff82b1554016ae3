package dev.weft.kit.store;

import java.util.List;

/** Where the rows of changes go, in order: a service's {@link Journal}. */
public interface RowSink {
  /** Refuses a new change, before it is applied, if it could not be committed now. */
  void admit();

  /**
   * Queues rows that are committed together, after all rows queued before. Call it on the thread or
   * under the lock that applied the change, so that both happen in the same order. With no rows, it
   * is a barrier.
   */
  Commit append(List<Row> rows);
}
