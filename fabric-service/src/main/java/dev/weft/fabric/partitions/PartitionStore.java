package dev.weft.fabric.partitions;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BOOLEAN;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.MapDifference;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.weft.api.v1.Partition.Member;
import dev.weft.api.v1.Partition.Membership;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import dev.weft.wire.ib.Pkey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The rows of partitions. */
final class PartitionStore {
  private static final Table PARTITIONS =
      ofFabric("partitions")
          .key("pkey", INT)
          .column("display_name", TEXT)
          .column("mtu_limit", INT)
          .column("rate_limit_mbps", INT)
          .column("service_level", INT)
          .column("ip_over_ib", BOOLEAN)
          .column("create_time", TIMESTAMP);
  private static final Table MEMBERS =
      ofFabric("partition_members")
          .key("pkey", INT)
          .key("guid", TEXT)
          .column("membership", TEXT)
          .column("index0", BOOLEAN);
  private static final Table LAYOUTS =
      ofFabric("pkey_layouts").key("port_id", INT).column("pkeys", TEXT);

  /** One fabric's rows, while they are read. */
  private static final class Loading {
    final Map<Integer, Definition> partitions =
        new HashMap<>(Map.of(Pkey.DEFAULT, Definition.DEFAULT));
    final Map<Integer, Map<String, Member>> members = new HashMap<>();
    final Map<Integer, List<Integer>> layouts = new HashMap<>();

    Map<String, Member> membersOf(ResultSet row) throws SQLException {
      return members.computeIfAbsent(row.getInt("pkey"), _ -> new HashMap<>());
    }

    void readMember(ResultSet row) throws SQLException {
      String guid = row.getString("guid");
      var membership = Membership.valueOf(row.getString("membership"));
      membersOf(row).put(guid, Members.of(guid, membership, row.getBoolean("index0")));
    }

    void readPartition(ResultSet row) throws SQLException {
      int key = row.getInt("pkey");
      var qos =
          new Qos(
              row.getInt("mtu_limit"), row.getInt("rate_limit_mbps"), row.getInt("service_level"));
      Timestamp created = row.getTimestamp("create_time");
      partitions.put(
          key,
          new Definition(
              key,
              row.getString("display_name"),
              qos,
              ImmutableSortedMap.copyOf(membersOf(row)),
              row.getBoolean("ip_over_ib"),
              created == null ? null : created.toInstant()));
    }

    void readLayout(ResultSet row) throws SQLException {
      layouts.put(
          row.getInt("port_id"),
          Splitter.on(' ')
              .splitToStream(row.getString("pkeys"))
              .map(HexFormat::fromHexDigits)
              .toList());
    }
  }

  private PartitionStore() {}

  /** Reads the partitions of each fabric that has any rows, by its uid. */
  static Map<Long, PartitionSet> load(Database database) {
    Map<Long, Loading> fabrics = new HashMap<>();
    database.query("select * from partition_members", row -> of(fabrics, row).readMember(row));
    database.query("select * from partitions", row -> of(fabrics, row).readPartition(row));
    database.query("select * from pkey_layouts", row -> of(fabrics, row).readLayout(row));
    return Maps.transformValues(
        fabrics, rows -> new PartitionSet(rows.partitions.values(), rows.layouts));
  }

  /** The rows that bring one partition up to date. It is null if it was deleted. */
  static List<Row> rows(
      long uid, int key, @Nullable Definition partition, MapDifference<String, Member> members) {
    if (partition == null) {
      return List.of(PARTITIONS.delete(uid, key), MEMBERS.delete(uid, key));
    }
    Qos qos = partition.qos();
    List<Row> rows = new ArrayList<>();
    rows.add(
        PARTITIONS.put(
            uid,
            key,
            partition.displayName(),
            qos.mtuLimit(),
            qos.rateLimitMbps(),
            qos.serviceLevel(),
            partition.ipOverIb(),
            partition.createTime()));
    members.entriesOnlyOnLeft().keySet().forEach(guid -> rows.add(MEMBERS.delete(uid, key, guid)));
    for (Member member : partition.members().values()) {
      String guid = member.getGuid();
      // The member that a new fabric starts with has no row until now.
      if (!members.entriesInCommon().containsKey(guid) || guid.equals(Members.ALL)) {
        rows.add(MEMBERS.put(uid, key, guid, member.getMembership().name(), member.getIndex0()));
      }
    }
    return rows;
  }

  static List<Row> layoutRows(
      long uid, Map<Integer, List<Integer>> before, Map<Integer, List<Integer>> after) {
    List<Row> rows = new ArrayList<>();
    Sets.difference(before.keySet(), after.keySet())
        .forEach(port -> rows.add(LAYOUTS.delete(uid, port)));
    after.forEach(
        (port, table) -> {
          if (!table.equals(before.get(port))) {
            String text = table.stream().map(Integer::toHexString).collect(Collectors.joining(" "));
            rows.add(LAYOUTS.put(uid, port, text));
          }
        });
    return rows;
  }

  static List<Row> deleteRows(long uid) {
    return List.of(PARTITIONS.delete(uid), MEMBERS.delete(uid), LAYOUTS.delete(uid));
  }

  private static Loading of(Map<Long, Loading> fabrics, ResultSet row) throws SQLException {
    return fabrics.computeIfAbsent(row.getLong("fabric_uid"), _ -> new Loading());
  }

  private static Table ofFabric(String name) {
    return Table.named(name).key("fabric_uid", BIGINT);
  }
}
