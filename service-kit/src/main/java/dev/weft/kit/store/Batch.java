package dev.weft.kit.store;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.weft.kit.resource.Times;
import java.lang.reflect.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Rows gathered into a few array statements, and committed in one round trip. */
final class Batch {
  // Keeps a round trip under the protocol's limit of 65,535 parameters.
  private static final int STATEMENTS_PER_TRIP = 64;

  /** A table's rows that may be written in any order, because no two of them share a key. */
  private record Run(int keyLength, Map<List<@Nullable Object>, Write> rows) {}

  private final Map<Table, List<Run>> runs = new LinkedHashMap<>();
  private boolean tried;

  /**
   * Has a new connection plan each statement once, and find each row by its key. A plan that was
   * made while a table was empty would otherwise go on reading all of it.
   */
  static void prepare(Connection connection) throws SQLException {
    try (var statement = connection.createStatement()) {
      statement.execute(
          "set plan_cache_mode = force_generic_plan; set enable_seqscan = off; set jit = off");
    }
  }

  void add(Write row) {
    int keyLength = Math.min(row.table().keyLength(), row.values().size());
    List<Run> ofTable = runs.computeIfAbsent(row.table(), _ -> new ArrayList<>());
    if (ofTable.isEmpty() || ofTable.getLast().keyLength != keyLength) {
      // Rows tend to come in key order, which is the cheapest for the index.
      ofTable.add(new Run(keyLength, new LinkedHashMap<>()));
    }
    ofTable.getLast().rows.merge(row.values().subList(0, keyLength), row, Batch::replace);
  }

  /** Only a key's first row in a run knows whether PostgreSQL has that key. */
  private static Write replace(Write earlier, Write later) {
    if (later.kind() == Write.Kind.DELETE) {
      return later;
    }
    Write.Kind kind = earlier.kind() == Write.Kind.PUT_NEW ? Write.Kind.PUT_NEW : Write.Kind.PUT;
    return new Write(later.table(), kind, later.values());
  }

  /** Writes every row or none. After a failure the connection must be closed. */
  void commit(Connection connection, String begin) throws SQLException {
    boolean repeat = tried; // An attempt that seemed to fail may have written the new rows.
    tried = true;
    List<List<Write>> statements = statements();
    for (int from = 0; from < statements.size(); from += STATEMENTS_PER_TRIP) {
      int to = Math.min(statements.size(), from + STATEMENTS_PER_TRIP);
      var sql =
          new StringJoiner("; ", from == 0 ? begin : "", to == statements.size() ? "; commit" : "");
      for (List<Write> rows : statements.subList(from, to)) {
        Write first = rows.getFirst();
        sql.add(
            switch (first.kind()) {
              case DELETE -> first.table().deleteSql(first.values().size());
              case PUT -> first.table().putSql();
              case PUT_NEW -> repeat ? first.table().putSql() : first.table().insertSql();
            });
      }
      try (PreparedStatement statement = connection.prepareStatement(sql.toString())) {
        int parameter = 1;
        for (List<Write> rows : statements.subList(from, to)) {
          for (int column = 0; column < rows.getFirst().values().size(); column++) {
            statement.setArray(parameter++, array(connection, rows, column));
          }
        }
        statement.execute();
      }
    }
  }

  private List<List<Write>> statements() {
    List<List<Write>> statements = new ArrayList<>();
    // The driver prepares each sequence of statements anew, so there should be few of them.
    for (Table table : runs.keySet().stream().sorted(Comparator.comparing(Table::name)).toList()) {
      for (Run run : runs.getOrDefault(table, List.of())) {
        statements.addAll(
            run.rows.values().stream()
                .collect(groupingBy(Write::kind, () -> new EnumMap<>(Write.Kind.class), toList()))
                .values());
      }
    }
    return statements;
  }

  private static java.sql.Array array(Connection connection, List<Write> rows, int column)
      throws SQLException {
    Table.Type type = rows.getFirst().table().type(column);
    boolean asText = type == Table.Type.TIMESTAMP; // The driver has no arrays of Instant.
    var values =
        (@Nullable Object[]) Array.newInstance(asText ? String.class : type.java, rows.size());
    for (int i = 0; i < values.length; i++) {
      Object value = rows.get(i).values().get(column);
      values[i] = value instanceof Instant time ? Times.text(time) : value;
    }
    return connection.createArrayOf(type.sql, values);
  }
}
