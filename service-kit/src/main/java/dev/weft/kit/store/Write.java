package dev.weft.kit.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One put or delete. */
record Write(Table table, Kind kind, List<@Nullable Object> values) implements Row {
  enum Kind {
    DELETE,
    PUT,
    PUT_NEW
  }

  @Override
  public Row asNew() {
    return kind == Kind.PUT ? new Write(table, Kind.PUT_NEW, values) : this;
  }
}
