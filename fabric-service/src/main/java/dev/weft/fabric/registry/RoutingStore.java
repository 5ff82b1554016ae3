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
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A fabric's engine and its plan as a row, and back. */
final class RoutingStore {
  static final Table ROUTING =
      Table.named("routing")
          .key("fabric_uid", BIGINT)
          .column("engine", TEXT)
          .column("switch_order", JSONB)
          .column("fresh_load", INT);

  /** One fabric's row. */
  record Stored(Engine kind, RoutingPlan plan) {
    boolean isExternal() {
      return kind == Engine.SUBNET_MANAGER;
    }

    RoutingEngine engine(LinkLayer linkLayer, ForwardingTables installed) {
      return switch (kind) {
        case SUBNET_MANAGER -> RoutingEngine.external();
        case FILE -> RoutingEngine.keeping(installed);
        default -> RoutingEngine.of(linkLayer, kind);
      };
    }
  }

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

  /** By the fabric's uid. */
  static Map<Long, Stored> load(Database database) {
    Map<Long, Stored> all = new HashMap<>();
    database.query(
        "select fabric_uid, engine, array(select jsonb_array_elements_text(switch_order)::int),"
            + " fresh_load from routing",
        row -> {
          var order = ImmutableIntArray.copyOf(List.of((Integer[]) row.getArray(3).getArray()));
          all.put(
              row.getLong(1),
              new Stored(Engine.valueOf(row.getString(2)), new RoutingPlan(order, row.getInt(4))));
        });
    return all;
  }
}
