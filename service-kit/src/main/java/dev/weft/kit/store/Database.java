package dev.weft.kit.store;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.weft.kit.error.ApiException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Properties;
import org.flywaydb.core.Flyway;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One service's schema. Changes go through the {@link Journal}; this reads and migrates. */
public final class Database implements AutoCloseable {
  private final String jdbcUrl;
  private final Properties properties = new Properties();
  private final HikariDataSource pool;
  private volatile String fence = "";

  /** Takes one row of a result. */
  @FunctionalInterface
  public interface RowReader {
    void read(ResultSet row) throws SQLException;
  }

  private Database(String jdbcUrl, String schema) {
    this.jdbcUrl = jdbcUrl;
    properties.setProperty("currentSchema", schema);
    properties.setProperty("ApplicationName", "weft-" + schema);
    properties.setProperty("socketTimeout", "120");
    var config = new HikariConfig();
    config.setPoolName(schema);
    config.setJdbcUrl(jdbcUrl);
    config.setDataSourceProperties(properties);
    config.setMinimumIdle(1);
    config.setMaximumPoolSize(4);
    config.setConnectionTimeout(5_000);
    pool = new HikariDataSource(config);
  }

  /** Opens a schema and runs the migrations in {@code db/kit} and {@code db/<schema>}. */
  public static Database open(String jdbcUrl, String schema) {
    var database = new Database(jdbcUrl, schema);
    try {
      database.checkEncoding();
      LaterVersions.refuse(database);
      Flyway.configure()
          .dataSource(database.pool)
          .schemas(schema)
          .group(true) // One transaction, and one reading of the history.
          .locations("classpath:db/kit", "classpath:db/" + schema)
          .ignoreMigrationPatterns(new String[0]) // A later version may be migrating just now.
          .callbacks(new EarlierVersions())
          .load()
          .migrate();
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
    return database;
  }

  /** Runs a query and passes on each row, holding only a few in memory at a time. */
  public void query(String sql, RowReader reader, Object... parameters) {
    try (Connection connection = pool.getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      connection.setAutoCommit(false); // The driver fetches by cursor only in a transaction.
      statement.setFetchSize(2_000);
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          reader.read(rows);
        }
      }
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /** Runs housekeeping that no caller waits for, outside the journal's order. */
  public void execute(String sql) {
    try (Connection connection = pool.getConnection();
        PreparedStatement statement = connection.prepareStatement(fence + sql)) {
      connection.setAutoCommit(false); // So that the pool rolls back after a failure.
      statement.execute();
      connection.commit();
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /** Tells this schema from every other, so that files on disk can say which one they belong to. */
  public String identity() {
    var id = new StringBuilder();
    query("select id from schema_identity", row -> id.append(row.getString(1)));
    return id.toString();
  }

  /** Opens a connection outside the pool, so that readers never hold up the journal. */
  Connection connect() throws SQLException {
    return DriverManager.getConnection(jdbcUrl, properties);
  }

  /** Opens such a connection, which gives up on a server that is silent for longer. */
  Connection connect(Duration answerLimit) throws SQLException {
    var hasty = (Properties) properties.clone();
    hasty.setProperty("connectTimeout", Long.toString(answerLimit.toSeconds()));
    hasty.setProperty("socketTimeout", Long.toString(answerLimit.toSeconds()));
    return DriverManager.getConnection(jdbcUrl, hasty);
  }

  /** Lets later writes commit only while this term of the {@link Lease} lasts. */
  void fence(long term) {
    fence = "set transaction isolation level read committed; select check_term(" + term + "); ";
  }

  /** The statements that start a write's transaction, and fail it if the term is over. */
  String begin() {
    return "begin; " + fence;
  }

  /** Breaks such a connection, even while another thread waits on it. */
  static void abort(@Nullable Connection connection) {
    try {
      if (connection != null) {
        connection.abort(Runnable::run);
      }
    } catch (SQLException e) {
      LoggerFactory.getLogger(Database.class).debug("Aborting a connection failed", e);
    }
  }

  /** Closes such a connection, which may be broken. */
  static void discard(@Nullable Connection connection) {
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException e) {
      LoggerFactory.getLogger(Database.class).debug("Closing a broken connection failed", e);
    }
  }

  @Override
  public void close() {
    pool.close();
  }

  /** Text that the database could not hold would block the journal for good. */
  private void checkEncoding() {
    query(
        "show server_encoding",
        row -> {
          if (!row.getString(1).equals("UTF8")) {
            throw new IllegalStateException(
                "this database's encoding is "
                    + row.getString(1)
                    + "; make one with: createdb --encoding=UTF8 --template=template0 NAME");
          }
        });
  }

  private static ApiException failure(SQLException e) {
    return ApiException.unavailable(
        "DATABASE_UNAVAILABLE", "PostgreSQL did not answer: " + e.getMessage());
  }
}
