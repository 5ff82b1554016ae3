package dev.weft.fabric.registry;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;

import dev.weft.api.v1.Port;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** {@link PortStates} as rows, and back. */
final class PortStateStore {
  static final Table STATES =
      Table.named("port_states")
          .key("fabric_uid", BIGINT)
          .key("port_id", INT)
          .column("state", TEXT);

  private PortStateStore() {}

  static void addRows(long uid, Epoch previous, Epoch next, List<Row> rows) {
    PortStates states = next.get(PortStates.FACET);
    states
        .changedFrom(previous.get(PortStates.FACET))
        .forEach(port -> rows.add(STATES.put(uid, port, states.of(port).name())));
  }

  static Facets load(Database database, long uid) {
    Map<Integer, Port.State> states = new HashMap<>();
    database.query(
        "select port_id, state from port_states where fabric_uid = ?",
        row -> states.put(row.getInt(1), Port.State.valueOf(row.getString(2))),
        uid);
    return Facets.DEFAULTS.with(
        PortStates.FACET, Facets.DEFAULTS.get(PortStates.FACET).with(states));
  }
}
