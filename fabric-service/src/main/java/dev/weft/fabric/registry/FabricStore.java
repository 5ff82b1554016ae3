package dev.weft.fabric.registry;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Node;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.topology.Addressing;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.NodeTable;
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
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fabrics as rows, and back. */
final class FabricStore {
  private static final Table FABRICS =
      Table.named("fabrics")
          .key("uid", BIGINT)
          .column("name", TEXT)
          .column("link_layer", TEXT)
          .column("lid_offset", INT)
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
  private static final String REMOVED = "REMOVED";

  private FabricStore() {}

  /** The rows of a new fabric. */
  static List<Row> rows(LiveFabric fabric, Epoch epoch) {
    List<Row> rows = changedRows(fabric, null, epoch);
    for (int i = 0; i < fabric.warnings().size(); i++) {
      rows.add(WARNINGS.put(fabric.uid(), i, fabric.warnings().get(i)));
    }
    rows.replaceAll(Row::asNew); // Every key starts with a uid that no fabric has had.
    return rows;
  }

  /** The rows that turn one epoch, or none, into the next. */
  static List<Row> changedRows(LiveFabric fabric, @Nullable Epoch previous, Epoch next) {
    long uid = fabric.uid();
    List<Row> rows = new ArrayList<>();
    rows.add(
        FABRICS.put(
            uid,
            fabric.name(),
            fabric.linkLayer().name(),
            fabric.addressing().offset(),
            next.number(),
            fabric.createTime()));
    Topology before = previous == null ? Topology.EMPTY : previous.topology();
    Topology after = next.topology();
    after.nodesChangedFrom(before).forEach(node -> rows.add(nodeRow(uid, after.nodes(), node)));
    after.addressesChangedFrom(before).forEach(port -> rows.add(addressRow(uid, after, port)));
    for (int port : after.linksChangedFrom(before).toArray()) {
      if (after.peer(port) > port) {
        LinkRate rate = after.rate(port);
        rows.add(CABLES.put(uid, port, after.peer(port), rate.lanes(), rate.speed().name()));
      } else if (port < before.portCount() && before.peer(port) > port) {
        rows.add(CABLES.delete(uid, port));
      }
    }
    TableStore.addRows(uid, previous, next, rows);
    RoutingStore.addRows(uid, previous, next, rows);
    if (previous != null) {
      PortStateStore.addRows(uid, previous, next, rows);
    }
    return rows;
  }

  static List<Row> deleteRows(LiveFabric fabric) {
    List<Row> rows = new ArrayList<>(TableStore.deleteRows(fabric.uid()));
    Stream.of(
            FABRICS,
            WARNINGS,
            NODES,
            ADDRESSES,
            CABLES,
            RoutingStore.ROUTING,
            PortStateStore.STATES)
        .forEach(table -> rows.add(table.delete(fabric.uid())));
    rows.addAll(fabric.counters().deleteAll());
    return rows;
  }

  /** Reads each table once, however many fabrics there are. */
  static List<LiveFabric> load(Database database, MeterRegistry meters) {
    ListMultimap<Long, String> warnings = ArrayListMultimap.create();
    database.query(
        "select * from warnings order by position",
        row -> warnings.put(row.getLong("fabric_uid"), row.getString("message")));
    Map<Long, RoutingStore.Stored> routing = RoutingStore.load(database);
    Map<Long, Topology> topologies = loadTopologies(database, routing);
    Map<Long, ForwardingTables> tables = TableStore.load(database, topologies);
    LongFunction<Facets> states = PortStateStore.load(database);
    List<LiveFabric> fabrics = new ArrayList<>();
    database.query(
        "select * from fabrics",
        row -> {
          long uid = row.getLong("uid");
          LinkLayer linkLayer = LinkLayer.valueOf(row.getString("link_layer"));
          RoutingStore.Stored stored = requireNonNull(routing.get(uid));
          ForwardingTables installed = requireNonNull(tables.get(uid));
          fabrics.add(
              new LiveFabric(
                  uid,
                  row.getString("name"),
                  new Addressing(linkLayer, row.getInt("lid_offset")),
                  row.getTimestamp("create_time").toInstant(),
                  List.copyOf(warnings.get(uid)),
                  Epoch.of(
                      row.getLong("epoch"),
                      requireNonNull(topologies.get(uid)),
                      installed.madeBy(stored.plan()),
                      stored.engine(linkLayer, installed),
                      states.apply(uid)),
                  meters));
        });
    CounterBank.load(database, fabrics.stream().map(LiveFabric::counters).toList());
    return fabrics;
  }

  private static Map<Long, Topology> loadTopologies(
      Database database, Map<Long, RoutingStore.Stored> routing) {
    ListMultimap<Long, NodeInfo> nodes = ArrayListMultimap.create();
    database.query(
        "select * from nodes order by fabric_uid, node_index",
        row ->
            nodes.put(
                row.getLong("fabric_uid"),
                new NodeInfo(
                    guid(row, "guid"),
                    type(row.getString("type")),
                    row.getInt("port_count"),
                    row.getString("description"),
                    guid(row, "system_image_guid"),
                    row.getInt("vendor_id"),
                    row.getInt("device_id"))));
    Map<Long, TopologyBuilder> builders = new HashMap<>();
    routing.forEach(
        (uid, stored) ->
            builders.put(uid, new TopologyBuilder(nodes.removeAll(uid), !stored.isExternal())));
    database.query(
        "select * from port_addresses",
        row ->
            requireNonNull(builders.get(row.getLong("fabric_uid")))
                .address(
                    row.getInt("port_id"),
                    guid(row, "guid"),
                    row.getInt("lid"),
                    row.getInt("lmc")));
    database.query(
        "select * from cables",
        row ->
            requireNonNull(builders.get(row.getLong("fabric_uid")))
                .cable(
                    row.getInt("port_id"),
                    row.getInt("peer_port_id"),
                    new LinkRate(row.getInt("lanes"), Speed.valueOf(row.getString("speed")))));
    return Map.copyOf(Maps.transformValues(builders, TopologyBuilder::build));
  }

  private static Row nodeRow(long uid, NodeTable nodes, int node) {
    NodeInfo info = nodes.info(node);
    return NODES.put(
        uid,
        node,
        Names.guid(info.guid()),
        nodes.exists(node) ? info.type().name() : REMOVED,
        nodes.firstPort(node),
        info.portCount(),
        info.description(),
        Names.guid(info.systemImageGuid()),
        info.vendorId(),
        info.deviceId());
  }

  private static Row addressRow(long uid, Topology topology, int port) {
    long guid = topology.portGuid(port);
    return guid == 0 && topology.lid(port) == 0
        ? ADDRESSES.delete(uid, port)
        : ADDRESSES.put(uid, port, Names.guid(guid), topology.lid(port), topology.lmc(port));
  }

  private static Node.Type type(String stored) {
    return stored.equals(REMOVED) ? Node.Type.TYPE_UNSPECIFIED : Node.Type.valueOf(stored);
  }

  private static long guid(ResultSet row, String column) throws SQLException {
    return HexFormat.fromHexDigitsToLong(row.getString(column).substring("0x".length()));
  }

  private static Table part(String name, String key) {
    return Table.named(name).key("fabric_uid", BIGINT).key(key, INT);
  }
}
