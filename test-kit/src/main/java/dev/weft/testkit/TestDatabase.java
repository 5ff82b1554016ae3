package dev.weft.testkit;

import dev.weft.postgres.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** Empty databases on one real server: a container where Docker answers, else the embedded one. */
public final class TestDatabase {
  private static @Nullable String serverUrl;
  private static int count;

  private TestDatabase() {}

  /** Makes an empty database and returns its JDBC URL, credentials included. */
  public static synchronized String create() {
    if (serverUrl == null) {
      boolean docker = DockerClientFactory.instance().isDockerAvailable();
      System.out.println("PostgreSQL for tests: " + (docker ? "Testcontainers" : "embedded"));
      serverUrl = docker ? startContainer() : startEmbedded();
    }
    String name = "test" + ++count;
    query(serverUrl, "create database " + name);
    return serverUrl.replace("/postgres?", "/" + name + "?");
  }

  /** Runs SQL and returns each row, with its columns joined by {@code |} as psql would. */
  public static List<String> query(String jdbcUrl, String sql) {
    try (var connection = DriverManager.getConnection(jdbcUrl);
        var statement = connection.createStatement()) {
      List<String> rows = new ArrayList<>();
      if (statement.execute(sql)) {
        var result = statement.getResultSet();
        while (result.next()) {
          List<String> columns = new ArrayList<>();
          for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
            columns.add(String.valueOf(result.getString(i)));
          }
          rows.add(String.join("|", columns));
        }
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
  }

  private static String startContainer() {
    var container =
        new PostgreSQLContainer("postgres:18")
            .withDatabaseName("postgres")
            .withCommand("postgres") // The default command turns fsync off.
            .withUrlParam("user", "test")
            .withUrlParam("password", "test");
    container.start();
    Runtime.getRuntime().addShutdownHook(new Thread(container::stop));
    return container.getJdbcUrl();
  }

  private static String startEmbedded() {
    try {
      Path folder = Files.createTempDirectory("weft-test-postgres");
      var server = EmbeddedPostgres.start(folder);
      Runtime.getRuntime().addShutdownHook(new Thread(() -> discard(server, folder)));
      return server.jdbcUrl();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void discard(EmbeddedPostgres server, Path folder) {
    try (server) {
      server.abort();
      // Not awaited: each database is 300 files, and Surefire kills a JVM that takes 30 s to exit.
      new ProcessBuilder("rm", "-rf", folder.toString()).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
