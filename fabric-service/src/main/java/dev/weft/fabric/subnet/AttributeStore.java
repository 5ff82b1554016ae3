package dev.weft.fabric.subnet;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;

import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import dev.weft.wire.mad.Settable;
import java.util.HashMap;
import java.util.Map;

/** The attributes that a manager has set as rows, and back. */
final class AttributeStore {
  private static final Table ATTRIBUTES =
      Table.named("smp_attributes")
          .key("fabric_uid", BIGINT)
          .key("node_index", INT)
          .key("attribute", TEXT)
          .key("port_number", INT)
          .key("block", INT)
          .column("data", BYTEA);

  private AttributeStore() {}

  static Row row(long uid, Slot slot, byte[] data) {
    return ATTRIBUTES.put(
        uid, slot.node(), slot.attribute().name(), slot.number(), slot.block(), data);
  }

  static Row deleteRow(long uid) {
    return ATTRIBUTES.delete(uid);
  }

  /** By the fabric's uid. */
  static Map<Long, Map<Slot, byte[]>> load(Database database) {
    Map<Long, Map<Slot, byte[]>> all = new HashMap<>();
    database.query(
        "select * from smp_attributes",
        row ->
            all.computeIfAbsent(row.getLong("fabric_uid"), _ -> new HashMap<>())
                .put(
                    new Slot(
                        row.getInt("node_index"),
                        Settable.valueOf(row.getString("attribute")),
                        row.getInt("port_number"),
                        row.getInt("block")),
                    row.getBytes("data")));
    return all;
  }
}
