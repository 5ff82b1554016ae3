package dev.weft.kit.store;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Supplier;
import com.google.common.base.Suppliers;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a table that the journal writes. A batch reorders tables and keeps only a key's
 * last row, so the table must have no constraint but its primary key and NOT NULL.
 *
 * <pre>{@code
 * Table PDS = Table.named("pds").key("adapter_uid", BIGINT).key("id", TEXT).column("pdn", INT);
 * }</pre>
 */
public final class Table {
  /** A column's SQL type, and the Java type of its values. */
  public enum Type {
    BOOLEAN("bool", Boolean.class),
    INT("int4", Integer.class),
    BIGINT("int8", Long.class),
    TEXT("text", String.class),
    JSONB("jsonb", String.class),
    BYTEA("bytea", byte[].class),
    TIMESTAMP("timestamptz", Instant.class);

    final String sql;
    final Class<?> java;

    Type(String sql, Class<?> java) {
      this.sql = sql;
      this.java = java;
    }
  }

  private record Column(String name, Type type) {}

  private final String name;
  private final List<Column> columns;
  private final int keyLength;
  private final Supplier<String> putSql = Suppliers.memoize(this::writePut);
  private final Supplier<String> insertSql = Suppliers.memoize(this::writeInsert);
  private final Map<Integer, String> deleteSql = new ConcurrentHashMap<>();

  private Table(String name, List<Column> columns, int keyLength) {
    this.name = name;
    this.columns = columns;
    this.keyLength = keyLength;
  }

  public static Table named(String name) {
    return new Table(name, List.of(), 0);
  }

  /** Adds the next column of the primary key. These come before the others. */
  public Table key(String column, Type type) {
    if (keyLength != columns.size() || type == Type.BYTEA) {
      throw new IllegalArgumentException(name + "." + column + " cannot be part of the key");
    }
    return new Table(name, column(column, type).columns, keyLength + 1);
  }

  public Table column(String column, Type type) {
    List<Column> longer = new ArrayList<>(columns);
    longer.add(new Column(column, type));
    return new Table(name, List.copyOf(longer), keyLength);
  }

  /** Inserts or replaces a row. Give a value for each column, and never change an array after. */
  public Row put(@Nullable Object... values) {
    if (values.length != columns.size()) {
      throw new IllegalArgumentException(name + " has " + columns.size() + " columns");
    }
    return new Write(this, Write.Kind.PUT, checked(values));
  }

  /** Deletes the row with this key, or given its first columns alone, all rows that match them. */
  public Row delete(Object... key) {
    if (key.length == 0 || key.length > keyLength) {
      throw new IllegalArgumentException(name + " has a key of " + keyLength + " columns");
    }
    return new Write(this, Write.Kind.DELETE, checked(key));
  }

  String name() {
    return name;
  }

  int keyLength() {
    return keyLength;
  }

  Type type(int column) {
    return columns.get(column).type;
  }

  String putSql() {
    return putSql.get();
  }

  String insertSql() {
    return insertSql.get();
  }

  String deleteSql(int length) {
    return deleteSql.computeIfAbsent(length, this::writeDelete);
  }

  private String writePut() {
    String others =
        columns.stream()
            .skip(keyLength)
            .map(column -> '"' + column.name + "\" = excluded.\"" + column.name + '"')
            .collect(joining(", "));
    return "%s on conflict (%s) do %s"
        .formatted(
            insertSql(), names(keyLength), others.isEmpty() ? "nothing" : "update set " + others);
  }

  private String writeInsert() {
    return "insert into %s (%s) select %s"
        .formatted(name, names(columns.size()), unnest(columns.size()));
  }

  /** Looks each key up in turn. Given a join, the planner might read the table once for each. */
  private String writeDelete(int length) {
    return ("delete from %1$s where ctid = any(array(select place from (select %3$s) as wanted (%2$s),"
            + " lateral (select ctid as place from %1$s where row(%2$s) = row(wanted.*) offset 0) as found))")
        .formatted(name, names(length), unnest(length));
  }

  private String names(int count) {
    return columns.stream().limit(count).map(c -> '"' + c.name + '"').collect(joining(", "));
  }

  /** In a select list the arrays are read in step. In a from clause, each is first copied. */
  private String unnest(int count) {
    return columns.stream()
        .limit(count)
        .map(column -> "unnest(?::" + column.type.sql + "[])")
        .collect(joining(", "));
  }

  /** A row that PostgreSQL refused would block the journal, so faults are found here. */
  private List<@Nullable Object> checked(@Nullable Object[] values) {
    List<@Nullable Object> row =
        Arrays.<@Nullable Object>asList(Arrays.copyOf(values, values.length, Object[].class));
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      if (value == null ? i < keyLength : !type(i).java.isInstance(value)) {
        throw new IllegalArgumentException(name + "." + columns.get(i).name + " = " + value);
      }
      if (value instanceof String text) {
        row.set(i, text.replace('\0', '\uFFFD')); // PostgreSQL's text cannot hold NUL.
      }
    }
    return row;
  }
}
