package dev.weft.kit.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One put or delete. */
record Write(Table table, Kind kind, List<@Nullable Object> values) implements Row {
  private static final int VALUE_BYTES = 16;

  enum Kind {
    DELETE,
    PUT,
    PUT_NEW
  }

  /** About how much heap it takes. */
  long bytes() {
    long bytes = 0;
    for (Object value : values) {
      bytes += VALUE_BYTES;
      if (value instanceof byte[] array) {
        bytes += array.length;
      } else if (value instanceof String text) {
        bytes += text.length();
      }
    }
    return bytes;
  }

  @Override
  public Row asNew() {
    return kind == Kind.PUT ? new Write(table, Kind.PUT_NEW, values) : this;
  }
}
