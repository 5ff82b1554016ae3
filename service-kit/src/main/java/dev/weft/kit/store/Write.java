package dev.weft.kit.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One put or delete. Writing it twice does no harm. */
record Write(Table table, boolean delete, List<@Nullable Object> values) implements Row {}
