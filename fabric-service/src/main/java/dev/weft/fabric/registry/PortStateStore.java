package dev.weft.fabric.registry;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;

import com.google.common.collect.HashBasedTable;
import dev.weft.api.v1.Port;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.List;
import java.util.function.LongFunction;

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

  /** By a fabric's uid, facets that hold its states. */
  static LongFunction<Facets> load(Database database) {
    var states = HashBasedTable.<Long, Integer, Port.State>create();
    database.query(
        "select fabric_uid, port_id, state from port_states",
        row -> states.put(row.getLong(1), row.getInt(2), Port.State.valueOf(row.getString(3))));
    PortStates none = Facets.DEFAULTS.get(PortStates.FACET);
    return uid -> Facets.DEFAULTS.with(PortStates.FACET, none.with(states.row(uid)));
  }
}
