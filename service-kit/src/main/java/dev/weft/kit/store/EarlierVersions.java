package dev.weft.kit.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.callback.BaseCallback;
import org.flywaydb.core.api.callback.Context;
import org.flywaydb.core.api.callback.Event;

/**
 * Keeps a migration from changing a schema under the earlier version that holds its lease. The lock
 * lasts to the migration's commit, so none can take the lease meanwhile.
 */
final class EarlierVersions extends BaseCallback {
  @Override
  public boolean supports(Event event, Context context) {
    return event == Event.BEFORE_EACH_MIGRATE;
  }

  @Override
  public void handle(Event event, Context context) {
    try (var statement = context.getConnection().createStatement()) {
      try (ResultSet table = statement.executeQuery("select where to_regclass('lease') is null")) {
        if (table.next()) {
          return;
        }
      }
      try (ResultSet held =
          statement.executeQuery(
              "select current_schema(), holder from lease"
                  + " where not pg_try_advisory_xact_lock(term_lock(term))")) {
        if (held.next()) {
          throw new IllegalStateException(
              ("an older Weft's %s service uses this database (%s), so its schema was not migrated."
                      + " Stop every older instance first")
                  .formatted(held.getString(1), held.getString(2)));
        }
      }
    } catch (SQLException e) {
      throw new FlywayException(e);
    }
  }
}
