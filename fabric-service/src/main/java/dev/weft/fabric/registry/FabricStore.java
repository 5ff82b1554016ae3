package dev.weft.fabric.registry;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Node;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Speed;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import dev.weft.kit.resource.Names;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import io.micrometer.core.instrument.MeterRegistry;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** Fabrics as rows, and back. */
final class FabricStore {
  private static final Table FABRICS =
      Table.named("fabrics")
          .key("uid", BIGINT)
          .column("name", TEXT)
          .column("link_layer", TEXT)
          .column("epoch", BIGINT)
          .column("create_time", TIMESTAMP);
  private static final Table WARNINGS = part("warnings", "position").column("message", TEXT);
  private static final Table NODES =
      part("nodes", "node_index")
          .column("guid", TEXT)
          .column("type", TEXT)
          .column("first_port_id", INT)
          .column("port_count", INT)
          .column("description", TEXT)
          .column("system_image_guid", TEXT)
          .column("vendor_id", INT)
          .column("device_id", INT);
  private static final Table ADDRESSES =
      part("port_addresses", "port_id").column("guid", TEXT).column("lid", INT).column("lmc", INT);
  private static final Table CABLES =
      part("cables", "port_id")
          .column("peer_port_id", INT)
          .column("lanes", INT)
          .column("speed", TEXT);
  private static final Table TABLES =
      part("forwarding_tables", "node_index").column("port_by_lid", BYTEA);

  private FabricStore() {}

  /** The rows of a fabric at an epoch. They replace those of an epoch that it has grown from. */
  static List<Row> rows(LiveFabric fabric, Epoch epoch) {
    Long uid = fabric.uid();
    Topology topology = epoch.topology();
    List<Row> rows = new ArrayList<>();
    rows.add(
        FABRICS.put(
            uid, fabric.name(), fabric.linkLayer().name(), epoch.number(), fabric.createTime()));
    for (int i = 0; i < fabric.warnings().size(); i++) {
      rows.add(WARNINGS.put(uid, i, fabric.warnings().get(i)));
    }
    for (int node = 0; node < topology.nodes().count(); node++) {
      NodeInfo info = topology.nodes().info(node);
      rows.add(
          NODES.put(
              uid,
              node,
              Names.guid(info.guid()),
              info.type().name(),
              topology.nodes().firstPort(node),
              info.portCount(),
              info.description(),
              Names.guid(info.systemImageGuid()),
              info.vendorId(),
              info.deviceId()));
      if (topology.nodes().isSwitch(node)) {
        rows.add(TABLES.put(uid, node, epoch.tables().of(node)));
      }
    }
    for (int port = 0; port < topology.portCount(); port++) {
      int lid = topology.lid(port);
      if (topology.portOfLid(lid) == port) {
        rows.add(
            ADDRESSES.put(uid, port, Names.guid(topology.portGuid(port)), lid, topology.lmc(port)));
      }
      if (topology.peer(port) > port) {
        LinkRate rate = topology.rate(port);
        rows.add(CABLES.put(uid, port, topology.peer(port), rate.lanes(), rate.speed().name()));
      }
    }
    return rows;
  }

  static List<Row> deleteRows(LiveFabric fabric) {
    return Stream.concat(
            Stream.of(FABRICS, WARNINGS, NODES, ADDRESSES, CABLES, TABLES)
                .map(table -> table.delete(fabric.uid())),
            Stream.of(fabric.counters().deleteAll()))
        .toList();
  }

  static List<LiveFabric> load(Database database, MeterRegistry meters) {
    List<LiveFabric> fabrics = new ArrayList<>();
    database.query(
        "select * from fabrics",
        row -> {
          long uid = row.getLong("uid");
          List<String> warnings = new ArrayList<>();
          database.query(
              "select message from warnings where fabric_uid = ? order by position",
              warning -> warnings.add(warning.getString(1)),
              uid);
          Topology topology = loadTopology(database, uid);
          var fabric =
              new LiveFabric(
                  uid,
                  row.getString("name"),
                  LinkLayer.valueOf(row.getString("link_layer")),
                  row.getTimestamp("create_time").toInstant(),
                  List.copyOf(warnings),
                  new Epoch(row.getLong("epoch"), topology, loadTables(database, uid, topology)),
                  meters);
          fabric.counters().load(database);
          fabrics.add(fabric);
        });
    return fabrics;
  }

  private static Topology loadTopology(Database database, long uid) {
    List<NodeInfo> nodes = new ArrayList<>();
    database.query(
        "select * from nodes where fabric_uid = ? order by node_index",
        row ->
            nodes.add(
                new NodeInfo(
                    guid(row, "guid"),
                    Node.Type.valueOf(row.getString("type")),
                    row.getInt("port_count"),
                    row.getString("description"),
                    guid(row, "system_image_guid"),
                    row.getInt("vendor_id"),
                    row.getInt("device_id"))),
        uid);
    var builder = new TopologyBuilder(nodes);
    database.query(
        "select * from port_addresses where fabric_uid = ?",
        row ->
            builder.address(
                row.getInt("port_id"), guid(row, "guid"), row.getInt("lid"), row.getInt("lmc")),
        uid);
    database.query(
        "select * from cables where fabric_uid = ?",
        row ->
            builder.cable(
                row.getInt("port_id"),
                row.getInt("peer_port_id"),
                new LinkRate(row.getInt("lanes"), Speed.valueOf(row.getString("speed")))),
        uid);
    return builder.build();
  }

  private static ForwardingTables loadTables(Database database, long uid, Topology topology) {
    byte[][] tables = ForwardingTables.blank(topology);
    database.query(
        "select node_index, port_by_lid from forwarding_tables where fabric_uid = ?",
        row -> tables[row.getInt(1)] = row.getBytes(2),
        uid);
    return new ForwardingTables(tables);
  }

  private static long guid(ResultSet row, String column) throws SQLException {
    return HexFormat.fromHexDigitsToLong(row.getString(column).substring("0x".length()));
  }

  private static Table part(String name, String key) {
    return Table.named(name).key("fabric_uid", BIGINT).key(key, INT);
  }
}
