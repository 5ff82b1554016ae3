package dev.weft.it.stored;

import static dev.weft.testkit.TestDatabase.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.postgres.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What one version of Weft stored, and what its API then said. See docs/crashes.md. */
record Fixture(Path archive) {
  static final Path ALL = Program.ROOT.resolve("it-tests/src/test/stored");

  private static final String POSTGRES_MAJOR = "postgres/data/PG_VERSION";

  static List<Fixture> all() throws IOException {
    try (Stream<Path> archives = Files.list(ALL)) {
      return archives.sorted().map(Fixture::new).toList();
    }
  }

  /** Saves the data folder of a Weft that has stopped. */
  void write(Path data, JsonNode answers) throws IOException {
    var mapper = JsonMapper.shared();
    var rows = mapper.createObjectNode();
    try (var postgres = EmbeddedPostgres.start(data.resolve("postgres"))) {
      Map<String, List<String>> tables = Dump.rows(postgres.jdbcUrl());
      assertThat(tables.keySet().stream().filter(table -> tables.get(table).isEmpty()))
          .as("tables in which Furnishings makes no row")
          .isEmpty();
      tables.forEach(
          (table, all) -> rows.putArray(table).addAll(all.stream().map(mapper::readTree).toList()));
    }
    try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", true))) {
      Files.writeString(zip.getPath("rows.json"), rows.toPrettyString());
      Files.writeString(zip.getPath("answers.json"), answers.toPrettyString());
      Files.copy(data.resolve(POSTGRES_MAJOR), zip.getPath("postgres-major"));
      copy(data, zip.getPath("data"));
    }
  }

  String text(String file) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(archive)) {
      return Files.readString(zip.getPath(file));
    }
  }

  /** Lays the data folder out again, with its embedded server. */
  void restore(Path data, int ufmPort) throws IOException {
    try (var postgres = EmbeddedPostgres.start(data.resolve("postgres"))) {
      assertThat(Files.readString(data.resolve(POSTGRES_MAJOR)))
          .as("PostgreSQL's major version, without which users' folders do not open")
          .isEqualTo(text("postgres-major"));
      restore(data, postgres.jdbcUrl(), ufmPort);
    }
  }

  /**
   * Puts back the workers' files, and fills an empty database with the schemas as they were then.
   */
  void restore(Path data, String url, int ufmPort) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(archive)) {
      copy(zip.getPath("data"), data);
    }
    JsonNode rows = JsonMapper.shared().readTree(text("rows.json"));
    for (String schema : List.of("fabric", "device", "cm")) {
      Flyway.configure()
          .dataSource(url, null, null)
          .schemas(schema)
          .locations("classpath:db/kit", "classpath:db/" + schema)
          .target(lastVersion(rows.get(schema + ".flyway_schema_history")))
          .load()
          .migrate();
    }
    // The history goes back too, so Weft refuses a migration that has been edited since.
    var sql = new StringBuilder();
    rows.forEachEntry(
        (table, all) ->
            sql.append(
                "delete from %1$s; insert into %1$s select * from json_populate_recordset(null::%1$s, $rows$%2$s$rows$);"
                    .formatted(table, all)));
    // These would have expired by now, and that port may be taken.
    Stream.of("fabric", "device", "cm")
        .forEach(
            schema ->
                sql.append("update " + schema + ".idempotency_keys set create_time = now();"));
    sql.append("update cm.connections set close_time = now() where close_time is not null;");
    sql.append("update fabric.endpoints set port = " + ufmPort + " where door = 'UFM'");
    query(url, sql.toString());
  }

  @Override
  public String toString() {
    return archive.getFileName().toString();
  }

  private static String lastVersion(JsonNode history) {
    return history
        .valueStream()
        .max(Comparator.comparingInt(row -> row.get("installed_rank").asInt()))
        .orElseThrow()
        .get("version")
        .asString();
  }

  /** Leaves out the server's own files, which are 40 MB and hold its password. */
  private static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> tree = Files.walk(from)) {
      for (Path path : tree.filter(each -> !each.startsWith(from.resolve("postgres"))).toList()) {
        Path copy = to.resolve(from.relativize(path).toString());
        if (Files.isDirectory(path)) {
          Files.createDirectories(copy);
        } else {
          Files.write(copy, Files.readAllBytes(path));
        }
      }
    }
  }
}
