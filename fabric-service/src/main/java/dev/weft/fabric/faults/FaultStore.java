package dev.weft.fabric.faults;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import dev.weft.api.v1.Fault;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.ProtoText;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Faults as rows, and back. */
final class FaultStore {
  private static final Table CLOCKS =
      Table.named("fault_clocks").key("fabric_uid", BIGINT).column("settled_time", TIMESTAMP);
  private static final Table FAULTS =
      Table.named("faults")
          .key("fabric_uid", BIGINT)
          .key("id", TEXT)
          .column("kind", TEXT)
          .column("settings", TEXT)
          .column("node_index", INT)
          .column("port_id", INT)
          .column("peer_port_id", INT)
          .column("adapter_uid", BIGINT)
          .column("create_time", TIMESTAMP)
          .column("start_time", TIMESTAMP)
          .column("end_time", TIMESTAMP);

  private FaultStore() {}

  static List<Row> changedRows(long uid, Interval interval) {
    List<Row> rows = new ArrayList<>();
    rows.add(CLOCKS.put(uid, Instant.ofEpochMilli(FaultSet.of(interval.next).time())));
    interval.deleted().forEach(fault -> rows.add(FAULTS.delete(uid, fault.id())));
    interval.created().forEach(fault -> rows.add(row(uid, fault)));
    return rows;
  }

  static List<Row> deleteRows(long uid) {
    return List.of(CLOCKS.delete(uid), FAULTS.delete(uid));
  }

  /** Each fabric's faults as they were last settled, by its uid. */
  static Map<Long, FaultSet> load(Database database) {
    Map<Long, List<Injection>> faults = new HashMap<>();
    database.query(
        "select * from faults",
        row ->
            faults
                .computeIfAbsent(row.getLong("fabric_uid"), _ -> new ArrayList<>())
                .add(read(row)));
    Map<Long, FaultSet> sets = new HashMap<>();
    database.query(
        "select * from fault_clocks",
        row -> {
          long uid = row.getLong("fabric_uid");
          sets.put(
              uid, new FaultSet(millis(row, "settled_time"), faults.getOrDefault(uid, List.of())));
        });
    return sets;
  }

  private static Row row(long uid, Injection fault) {
    return FAULTS.put(
        uid,
        fault.id(),
        fault.kind().name(),
        ProtoText.write(fault.settings()),
        fault.node(),
        fault.isOnCable() ? fault.port() : null,
        fault.isOnCable() ? fault.peer() : null,
        fault.isOnAdapter() ? fault.adapterUid() : null,
        Instant.ofEpochMilli(fault.created()),
        Instant.ofEpochMilli(fault.start()),
        fault.end() == Millis.NEVER ? null : Instant.ofEpochMilli(fault.end()));
  }

  private static Injection read(ResultSet row) throws SQLException {
    return new Injection(
        row.getString("id"),
        ProtoText.read(row.getString("settings"), Fault.newBuilder()).build(),
        row.getInt("node_index"),
        port(row, "port_id"),
        port(row, "peer_port_id"),
        row.getLong("adapter_uid"),
        millis(row, "create_time"),
        millis(row, "start_time"),
        millis(row, "end_time"));
  }

  private static int port(ResultSet row, String column) throws SQLException {
    return row.getObject(column) instanceof Integer port ? port : Topology.NONE;
  }

  private static long millis(ResultSet row, String column) throws SQLException {
    Timestamp time = row.getTimestamp(column);
    return time == null ? Millis.NEVER : time.toInstant().toEpochMilli();
  }
}
