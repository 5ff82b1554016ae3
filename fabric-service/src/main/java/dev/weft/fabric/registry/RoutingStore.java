package dev.weft.fabric.registry;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.JSONB;
import static dev.weft.kit.store.Table.Type.TEXT;

import com.google.common.primitives.ImmutableIntArray;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.routing.RoutingPlan;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A fabric's engine and its plan as a row, and back. */
final class RoutingStore {
  static final Table ROUTING =
      Table.named("routing")
          .key("fabric_uid", BIGINT)
          .column("engine", TEXT)
          .column("switch_order", JSONB)
          .column("fresh_load", INT);

  private RoutingStore() {}

  static void addRows(long uid, @Nullable Epoch previous, Epoch next, List<Row> rows) {
    Engine engine = next.engine().kind();
    RoutingPlan plan = next.tables().plan();
    if (previous == null
        || previous.engine().kind() != engine
        || !previous.tables().plan().equals(plan)) {
      rows.add(ROUTING.put(uid, engine.name(), plan.switchOrder().toString(), plan.freshLoad()));
    }
  }

  static boolean isExternal(Database database, long uid) {
    List<Engine> found = new ArrayList<>();
    database.query(
        "select engine from routing where fabric_uid = ?",
        row -> found.add(Engine.valueOf(row.getString(1))),
        uid);
    return found.contains(Engine.SUBNET_MANAGER);
  }

  /** A stored epoch, with its tables and its engine. */
  static Epoch load(
      Database database, long uid, LinkLayer linkLayer, long number, Topology topology) {
    ForwardingTables stored = TableStore.load(database, uid, topology);
    if (isExternal(database, uid)) {
      Facets states = PortStateStore.load(database, uid);
      return Epoch.of(number, topology, stored, RoutingEngine.external(), states);
    }
    List<Epoch> found = new ArrayList<>();
    database.query(
        "select engine, array(select jsonb_array_elements_text(switch_order)::int), fresh_load"
            + " from routing where fabric_uid = ?",
        row -> {
          Engine engine = Engine.valueOf(row.getString(1));
          var plan =
              new RoutingPlan(
                  ImmutableIntArray.copyOf(List.of((Integer[]) row.getArray(2).getArray())),
                  row.getInt(3));
          found.add(
              engine == Engine.FILE
                  ? Epoch.plain(number, topology, stored, RoutingEngine.keeping(stored))
                  : Epoch.plain(
                      number, topology, stored.madeBy(plan), RoutingEngine.of(linkLayer, engine)));
        },
        uid);
    return found.getFirst();
  }
}
