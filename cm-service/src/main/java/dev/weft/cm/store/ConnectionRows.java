package dev.weft.cm.store;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BOOLEAN;
import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.IbOutcome;
import dev.weft.api.v1.MpaOutcome;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.kit.resource.Times;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.ProtoText;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The {@code connections} table. */
public final class ConnectionRows {
  private static final Table TABLE =
      Table.named("connections")
          .key("name", TEXT)
          .column("adapter_uid", BIGINT)
          .column("adapter", TEXT)
          .column("worker_incarnation", BIGINT)
          .column("state", TEXT)
          .column("side", TEXT)
          .column("qp", TEXT)
          .column("owns_qp", BOOLEAN)
          .column("tid", INT)
          .column("atid", INT)
          .column("stid", INT)
          .column("listener", TEXT)
          .column("peer_connection", TEXT)
          .column("local_address", TEXT)
          .column("local_port", INT)
          .column("peer_address", TEXT)
          .column("peer_port", INT)
          .column("peer_private_data", BYTEA)
          .column("local_comm_id", BIGINT)
          .column("remote_comm_id", BIGINT)
          .column("remote_qpn", INT)
          .column("peer_lid", INT)
          .column("close_reason", TEXT)
          .column("close_message", TEXT)
          .column("trace", TEXT)
          .column("create_time", TIMESTAMP)
          .column("close_time", TIMESTAMP)
          .column("pkey", TEXT)
          .column("mpa", TEXT)
          .column("ib", TEXT)
          .column("cm_events", TEXT)
          .column("local_qpn", INT)
          .column("time_wait_end", TIMESTAMP);

  /** Printing a message is slow, and connections between two adapters tend to end up alike. */
  private static final LoadingCache<Message, String> TEXTS =
      CacheBuilder.newBuilder().maximumSize(512).build(CacheLoader.from(ProtoText::write));

  /** Parsing one is slow too, so a load parses each text once. */
  private record Parsed(Map<String, MpaOutcome> mpas, Map<String, IbOutcome> ibs) {
    void fill(Connection.Builder fields, String mpa, String ib) {
      if (!mpa.isEmpty()) {
        fields.setMpa(
            mpas.computeIfAbsent(mpa, _ -> ProtoText.read(mpa, MpaOutcome.newBuilder()).build()));
      }
      if (!ib.isEmpty()) {
        fields.setIb(
            ibs.computeIfAbsent(ib, _ -> ProtoText.read(ib, IbOutcome.newBuilder()).build()));
      }
    }
  }

  private ConnectionRows() {}

  /** Returns the row that brings the table up to date with a record. It must be committed. */
  public static Row of(ConnectionRecord record) {
    if (record.isDeleted()) {
      return TABLE.delete(record.name());
    }
    return record.markSaved() ? put(record).asNew() : put(record);
  }

  private static Row put(ConnectionRecord record) {
    Connection.Builder fields = record.fields();
    IbOutcome ib = fields.hasIb() ? fields.getIb() : null;
    return TABLE.put(
        record.name(),
        record.adapterUid(),
        fields.getAdapter(),
        record.incarnation(),
        fields.getState().name(),
        fields.getSide().name(),
        fields.getQp(),
        record.ownsQp(),
        fields.hasTid() ? fields.getTid() : null,
        fields.hasAtid() ? fields.getAtid() : null,
        fields.hasStid() ? fields.getStid() : null,
        fields.getListener(),
        fields.getPeerConnection(),
        fields.getLocalAddress(),
        fields.getLocalPort(),
        fields.getPeerAddress(),
        fields.getPeerPort(),
        fields.getPeerPrivateData().toByteArray(),
        ib == null ? null : Integer.toUnsignedLong(ib.getLocalCommId()),
        ib == null ? null : Integer.toUnsignedLong(ib.getRemoteCommId()),
        ib == null ? null : ib.getRemoteQpn(),
        ib == null ? null : ib.getAh().getDlid(),
        fields.getCloseReason(),
        fields.getCloseMessage(),
        History.ofTrace(record.trace()),
        Times.instant(fields.getCreateTime()),
        fields.hasCloseTime() ? Times.instant(fields.getCloseTime()) : null,
        fields.getPkey(),
        fields.hasMpa() ? TEXTS.getUnchecked(fields.getMpa()) : "",
        ib == null ? "" : TEXTS.getUnchecked(withoutColumns(ib)),
        History.ofEvents(fields.getCmEventsList()),
        ib == null ? null : ib.getLocalQpn(),
        record.timeWaitEnd());
  }

  public static List<ConnectionRecord> load(Database database) {
    List<ConnectionRecord> records = new ArrayList<>();
    var parsed = new Parsed(new HashMap<>(), new HashMap<>());
    database.query("select * from connections", row -> records.add(read(row, parsed)));
    return records;
  }

  private static ConnectionRecord read(ResultSet row, Parsed parsed) throws SQLException {
    var fields =
        Connection.newBuilder()
            .setName(row.getString("name"))
            .setAdapter(row.getString("adapter"))
            .setState(Connection.State.valueOf(row.getString("state")))
            .setSide(Connection.Side.valueOf(row.getString("side")))
            .setQp(row.getString("qp"))
            .setPkey(row.getString("pkey"))
            .setListener(row.getString("listener"))
            .setPeerConnection(row.getString("peer_connection"))
            .setLocalAddress(row.getString("local_address"))
            .setLocalPort(row.getInt("local_port"))
            .setPeerAddress(row.getString("peer_address"))
            .setPeerPort(row.getInt("peer_port"))
            .setPeerPrivateData(ByteString.copyFrom(row.getBytes("peer_private_data")))
            .setCloseReason(row.getString("close_reason"))
            .setCloseMessage(row.getString("close_message"))
            .setCreateTime(Times.timestamp(row.getTimestamp("create_time").toInstant()));
    Optional.ofNullable(row.getObject("tid", Integer.class)).ifPresent(fields::setTid);
    Optional.ofNullable(row.getObject("atid", Integer.class)).ifPresent(fields::setAtid);
    Optional.ofNullable(row.getObject("stid", Integer.class)).ifPresent(fields::setStid);
    Optional.ofNullable(row.getTimestamp("close_time"))
        .ifPresent(time -> fields.setCloseTime(Times.timestamp(time.toInstant())));
    parsed.fill(fields, row.getString("mpa"), row.getString("ib"));
    var record =
        new ConnectionRecord(fields, row.getLong("adapter_uid"), row.getLong("worker_incarnation"));
    record.setOwnsQp(row.getBoolean("owns_qp"));
    var _ = record.markSaved();
    Optional.ofNullable(row.getTimestamp("time_wait_end"))
        .ifPresent(time -> record.setTimeWaitEnd(time.toInstant()));
    if (row.getObject("local_comm_id") != null) {
      IbOutcome.Builder ib =
          fields
              .getIbBuilder()
              .setLocalCommId((int) row.getLong("local_comm_id"))
              .setRemoteCommId((int) row.getLong("remote_comm_id"))
              .setRemoteQpn(row.getInt("remote_qpn"));
      Optional.ofNullable(row.getObject("local_qpn", Integer.class)).ifPresent(ib::setLocalQpn);
      if (ib.hasAh()) {
        ib.getAhBuilder().setDlid(row.getInt("peer_lid"));
      }
    }
    History.readTrace(row.getString("trace"), record.trace());
    History.readEvents(row.getString("cm_events"), record);
    return record;
  }

  /** Leaves out what has a column of its own. */
  private static IbOutcome withoutColumns(IbOutcome ib) {
    IbOutcome.Builder rest =
        ib.toBuilder().clearLocalCommId().clearRemoteCommId().clearLocalQpn().clearRemoteQpn();
    if (rest.hasAh()) {
      rest.getAhBuilder().clearDlid();
    }
    return rest.build();
  }
}
