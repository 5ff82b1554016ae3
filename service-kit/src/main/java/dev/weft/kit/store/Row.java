package dev.weft.kit.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One put or delete, made by a {@link Table}. Writing it twice does no harm. */
public final class Row {
  final Table table;
  final boolean delete;
  final List<@Nullable Object> values;

  Row(Table table, boolean delete, List<@Nullable Object> values) {
    this.table = table;
    this.delete = delete;
    this.values = values;
  }
}
