package dev.weft.fabric.registry;

import static dev.weft.fabric.routing.ForwardingTables.slice;
import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.INT;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Forwarding tables as rows, and back. A reroute moves a few entries in each of many tables, so
 * like a subnet manager it writes only the blocks of 64 LIDs that changed.
 */
final class TableStore {
  private static final int BLOCK_LIDS = 64;
  private static final int LIDS_WORTH_A_ROW = 8 * BLOCK_LIDS;
  private static final byte NO_ROUTE = (byte) ForwardingTables.NO_ROUTE;
  private static final Table TABLES = ofSwitch("forwarding_tables").column("port_by_lid", BYTEA);
  private static final Table BLOCKS =
      ofSwitch("forwarding_blocks").key("first_lid", INT).column("port_by_lid", BYTEA);

  private TableStore() {}

  /** Adds the rows that turn one epoch's tables, or none, into the next one's. */
  static void addRows(long uid, @Nullable Epoch previous, Epoch next, List<Row> rows) {
    NodeTable nodes = next.topology().nodes();
    List<Row> blocks = new ArrayList<>(); // Kept together, they make one statement.
    for (int node = 0; node < nodes.count(); node++) {
      byte[] before = previous != null && hasTable(previous, node) ? table(previous, node) : null;
      if (hasTable(next, node) && before == null) {
        rows.add(TABLES.put(uid, node, table(next, node)));
      } else if (before != null && !hasTable(next, node)) {
        rows.addAll(List.of(TABLES.delete(uid, node), BLOCKS.delete(uid, node)));
      } else if (before != null) {
        byte[] after = table(next, node);
        int[] changed = changedBlocks(before, after);
        if (changed.length > 1 + after.length / LIDS_WORTH_A_ROW) {
          rows.addAll(List.of(TABLES.put(uid, node, after), BLOCKS.delete(uid, node)));
        } else {
          for (int lid : changed) {
            blocks.add(BLOCKS.put(uid, node, lid, slice(after, lid, BLOCK_LIDS)));
          }
        }
      }
    }
    rows.addAll(blocks);
  }

  static List<Row> deleteRows(long uid) {
    return List.of(TABLES.delete(uid), BLOCKS.delete(uid));
  }

  /** Both maps are by the fabric's uid. */
  static Map<Long, ForwardingTables> load(Database database, Map<Long, Topology> topologies) {
    Map<Long, byte[][]> all = Map.copyOf(Maps.transformValues(topologies, ForwardingTables::blank));
    database.query(
        "select fabric_uid, node_index, port_by_lid from forwarding_tables",
        row -> requireNonNull(all.get(row.getLong(1)))[row.getInt(2)] = row.getBytes(3));
    database.query(
        "select fabric_uid, node_index, first_lid, port_by_lid from forwarding_blocks"
            + " order by first_lid desc",
        row -> {
          byte[][] tables = requireNonNull(all.get(row.getLong(1)));
          int node = row.getInt(2);
          int lid = row.getInt(3);
          if (tables[node].length < lid + BLOCK_LIDS) {
            tables[node] = slice(tables[node], 0, lid + BLOCK_LIDS);
          }
          System.arraycopy(row.getBytes(4), 0, tables[node], lid, BLOCK_LIDS);
        });
    return Maps.toMap(
        all.keySet(),
        uid -> fitted(requireNonNull(all.get(uid)), requireNonNull(topologies.get(uid))));
  }

  private static ForwardingTables fitted(byte[][] tables, Topology topology) {
    for (int node = 0; node < tables.length; node++) {
      if (topology.nodes().isSwitch(node)) {
        tables[node] = fittedTo(topology.lidLimit(), tables[node]);
      }
    }
    return new ForwardingTables(tables);
  }

  private static boolean hasTable(Epoch epoch, int node) {
    NodeTable nodes = epoch.topology().nodes();
    return node < nodes.count() && nodes.isSwitch(node);
  }

  private static byte[] table(Epoch epoch, int node) {
    return epoch.tables().of(node);
  }

  /** The first LID of each block that differs. Past its end, a table has no routes. */
  private static int[] changedBlocks(byte[] before, byte[] after) {
    if (Arrays.equals(before, after)) {
      return new int[0];
    }
    int shared = Math.min(before.length, after.length);
    int end = Math.max(before.length, after.length);
    return IntStream.iterate(0, lid -> lid < end, lid -> lid + BLOCK_LIDS)
        .filter(
            lid ->
                lid + BLOCK_LIDS <= shared
                    ? !Arrays.equals(before, lid, lid + BLOCK_LIDS, after, lid, lid + BLOCK_LIDS)
                    : !Arrays.equals(slice(before, lid, BLOCK_LIDS), slice(after, lid, BLOCK_LIDS)))
        .toArray();
  }

  /** Gives a table the fabric's length, unless that would cut off a route. */
  private static byte[] fittedTo(int lidLimit, byte[] table) {
    int length = Math.max(table.length, lidLimit);
    while (length > lidLimit && table[length - 1] == NO_ROUTE) {
      length--;
    }
    return length == table.length ? table : slice(table, 0, length);
  }

  private static Table ofSwitch(String name) {
    return Table.named(name).key("fabric_uid", BIGINT).key("node_index", INT);
  }
}
