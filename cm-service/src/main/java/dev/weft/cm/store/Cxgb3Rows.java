package dev.weft.cm.store;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import com.google.common.base.Splitter;
import dev.weft.api.v1.Cxgb3Client;
import dev.weft.cm.cxgb3.Clients;
import dev.weft.cm.cxgb3.LinkSettings;
import dev.weft.cm.cxgb3.T3Device;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import dev.weft.wire.ethernet.Mac;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** The tables of what users set in the cxgb3 driver. */
public final class Cxgb3Rows {
  private static final Table CLIENTS =
      Table.named("cxgb3_clients")
          .key("name", TEXT)
          .column("opcodes", TEXT)
          .column("result", INT)
          .column("create_time", TIMESTAMP);
  private static final Table LINKS =
      Table.named("cxgb3_links").key("adapter_uid", BIGINT).column("mtu", INT);
  private static final Table NEIGHBOURS =
      Table.named("cxgb3_neighbours")
          .key("adapter_uid", BIGINT)
          .key("address", TEXT)
          .column("mac", TEXT);

  private Cxgb3Rows() {}

  public static Row put(Cxgb3Client client, Instant now) {
    return CLIENTS.put(
        client.getName(), String.join(" ", client.getOpcodesList()), client.getResult(), now);
  }

  public static Row delete(Cxgb3Client client) {
    return CLIENTS.delete(client.getName());
  }

  public static Row link(T3Device t3) {
    return LINKS.put(t3.adapterUid(), t3.settings().mtu());
  }

  /** Only a pinned neighbour has a row. */
  public static Row neighbour(T3Device t3, String address) {
    Long mac = t3.settings().pinned().get(address);
    return mac == null
        ? NEIGHBOURS.delete(t3.adapterUid(), address)
        : NEIGHBOURS.put(t3.adapterUid(), address, mac == LinkSettings.HELD ? "" : Mac.format(mac));
  }

  public static List<Row> deleteAdapter(long uid) {
    return List.of(LINKS.delete(uid), NEIGHBOURS.delete(uid));
  }

  public static void load(Database database, Clients clients, Map<Long, LinkSettings> links) {
    database.query(
        "select * from cxgb3_clients order by create_time",
        row ->
            clients.restore(
                Cxgb3Client.newBuilder()
                    .setName(row.getString("name"))
                    .addAllOpcodes(
                        Splitter.on(' ').omitEmptyStrings().split(row.getString("opcodes")))
                    .setResult(row.getInt("result"))
                    .build()));
    database.query(
        "select * from cxgb3_links",
        row -> link(links, row.getLong("adapter_uid")).setMtu(row.getInt("mtu")));
    database.query(
        "select * from cxgb3_neighbours",
        row -> {
          String mac = row.getString("mac");
          link(links, row.getLong("adapter_uid"))
              .pinned()
              .put(row.getString("address"), mac.isEmpty() ? LinkSettings.HELD : Mac.parse(mac));
        });
  }

  private static LinkSettings link(Map<Long, LinkSettings> links, long uid) {
    return links.computeIfAbsent(uid, _ -> new LinkSettings());
  }
}
