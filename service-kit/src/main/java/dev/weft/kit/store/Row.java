package dev.weft.kit.store;

import java.util.List;

/** What the journal commits: most often a put or a delete, made by a {@link Table}. */
public sealed interface Row permits Write, Row.Deferred {
  /** Says that no row has this put's key now, which about halves PostgreSQL's work for it. */
  default Row asNew() {
    return this;
  }

  /**
   * A row that depends on its place in the journal. The journal's thread calls each method once, in
   * commit order. None may block or throw.
   */
  non-sealed interface Deferred extends Row {
    /** Gives the rows to write in its place. */
    List<Row> resolve();

    /** They are committed, and no caller has been told yet. */
    void committed();

    /** Their batch's callers have been told, and its {@link Commit#whenDurable} actions run. */
    void settled();
  }
}
