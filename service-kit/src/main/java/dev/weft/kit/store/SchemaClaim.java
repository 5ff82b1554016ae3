package dev.weft.kit.store;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An advisory lock that keeps a second instance of a service from starting on its schema. */
public final class SchemaClaim implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaClaim.class);
  private static final String LOCK_NOT_AVAILABLE = "55P03";

  private final Database database;
  private final String schema;
  private @Nullable Connection holder;
  private boolean closed;

  public SchemaClaim(Database database, String schema) {
    this.database = database;
    this.schema = schema;
  }

  /** Takes the lock, giving PostgreSQL a moment to notice that the last holder was killed. */
  public synchronized void take() {
    try {
      lock();
    } catch (SQLException e) {
      throw new IllegalStateException(
          LOCK_NOT_AVAILABLE.equals(e.getSQLState())
              ? "another " + schema + " service uses this database; stop it, or use another one"
              : e.getMessage(),
          e);
    }
  }

  /** Takes the lock again if PostgreSQL has restarted, which frees it. */
  public synchronized void renew() {
    try {
      if (!closed && (holder == null || !holder.isValid(10))) {
        lock();
      }
    } catch (SQLException e) {
      LOG.debug("The lock on schema {} is not held yet", schema, e);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    release();
  }

  private void lock() throws SQLException {
    release();
    holder = database.connect();
    try (var statement =
        holder.prepareStatement("set lock_timeout = '3s'; select pg_advisory_lock(hashtext(?))")) {
      statement.setString(1, "weft." + schema);
      statement.execute();
    } catch (SQLException e) {
      release();
      throw e;
    }
  }

  private void release() {
    Database.discard(holder);
    holder = null;
  }
}
