package dev.weft.kit.store;

import java.util.ArrayList;
import java.util.List;

/** Keeps Weft from touching a database that a later version has migrated. */
final class LaterVersions {
  private LaterVersions() {}

  /**
   * Looks at every service's schema. Were each to check only its own, one would be migrated before
   * another is refused.
   */
  static void refuse(Database database) {
    List<String> schemas = new ArrayList<>();
    database.query(
        "select quote_ident(schemaname) from pg_tables"
            + " where tablename in ('schema_identity', 'flyway_schema_history')"
            + " and has_schema_privilege(schemaname, 'usage')"
            + " group by schemaname having count(*) = 2",
        row -> schemas.add(row.getString(1)));
    for (String schema : schemas) {
      database.query(
          "select script from " + schema + ".flyway_schema_history where type = 'SQL'",
          row -> checkKnown(schema, row.getString(1)));
    }
  }

  private static void checkKnown(String schema, String script) {
    if (LaterVersions.class.getResource("/db/" + schema + "/" + script) == null
        && LaterVersions.class.getResource("/db/kit/" + script) == null) {
      throw new IllegalStateException(
          ("this database is from a newer Weft: its schema %s has the migration %s. Nothing was"
                  + " changed. Run the newer Weft, or use another database")
              .formatted(schema, script));
    }
  }
}
