package dev.weft.it.stored;

import static dev.weft.testkit.TestDatabase.query;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** All that a database or a folder holds, in a form that can be compared. */
final class Dump {
  private Dump() {}

  /** Each table's rows as JSON, by the table's full name. */
  static Map<String, List<String>> rows(String jdbcUrl) {
    Map<String, List<String>> rows = new TreeMap<>();
    String tables =
        "select schemaname || '.' || tablename from pg_tables"
            + " where schemaname not in ('pg_catalog', 'information_schema')";
    for (String table : query(jdbcUrl, tables)) {
      rows.put(table, query(jdbcUrl, "select to_json(t)::text from " + table + " t order by 1"));
    }
    return rows;
  }

  /** Each path under a folder, with its time and a file's hash. */
  static Map<Path, String> files(Path folder) throws IOException {
    Map<Path, String> files = new TreeMap<>();
    try (Stream<Path> tree = Files.walk(folder)) {
      for (Path path : tree.toList()) {
        byte[] bytes = Files.isRegularFile(path) ? Files.readAllBytes(path) : new byte[0];
        files.put(path, Files.getLastModifiedTime(path) + " " + Hashing.sha256().hashBytes(bytes));
      }
    }
    return files;
  }
}
