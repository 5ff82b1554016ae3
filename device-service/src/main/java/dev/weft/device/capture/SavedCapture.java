package dev.weft.device.capture;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import dev.weft.api.v1.Capture;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Times;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import dev.weft.wire.pcapng.Pcapng;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** A capture's row, and the file that goes with it. */
record SavedCapture(long adapterUid, int linkType, Capture view) {
  private static final Table TABLE =
      Table.named("captures")
          .key("adapter_uid", BIGINT)
          .key("name", TEXT)
          .column("worker", TEXT)
          .column("link_type", INT)
          .column("end_reason", TEXT)
          .column("packets", BIGINT)
          .column("bytes", BIGINT)
          .column("max_packets", BIGINT)
          .column("max_bytes", BIGINT)
          .column("max_duration_ms", BIGINT)
          .column("snap_length", INT)
          .column("create_time", TIMESTAMP)
          .column("end_time", TIMESTAMP);

  static List<SavedCapture> load(Database database, String worker) {
    List<SavedCapture> all = new ArrayList<>();
    database.query("select * from captures where worker = ?", row -> all.add(read(row)), worker);
    return all;
  }

  /** Its time tells it from a deleted capture of the same name, whose file may linger. */
  static Path fileIn(Path folder, long adapterUid, Capture view) {
    long micros = ChronoUnit.MICROS.between(Instant.EPOCH, Times.instant(view.getCreateTime()));
    return folder.resolve(adapterUid + "-" + micros + ".pcapng");
  }

  Path fileIn(Path folder) {
    return fileIn(folder, adapterUid, view);
  }

  byte[] header() {
    return Pcapng.header(linkType, view.getSnapLength(), Names.root(view.getName()));
  }

  Capture viewWith(CaptureFile.Size size) {
    return view.toBuilder().setPackets(size.packets()).setBytes(size.bytes()).build();
  }

  SavedCapture ended(Capture.EndReason reason, CaptureFile.Size size) {
    Capture.Builder last =
        viewWith(size).toBuilder().setState(Capture.State.ENDED).setEndReason(reason);
    return new SavedCapture(
        adapterUid, linkType, last.setEndTime(Times.timestamp(Instant.now())).build());
  }

  Row put(String worker) {
    return TABLE.put(
        adapterUid,
        view.getName(),
        worker,
        linkType,
        view.hasEndTime() ? view.getEndReason().name() : null,
        view.getPackets(),
        view.getBytes(),
        view.getMaxPackets(),
        view.getMaxBytes(),
        Times.duration(view.getMaxDuration()).toMillis(),
        view.getSnapLength(),
        Times.instant(view.getCreateTime()),
        view.hasEndTime() ? Times.instant(view.getEndTime()) : null);
  }

  Row delete() {
    return TABLE.delete(adapterUid, view.getName());
  }

  private static SavedCapture read(ResultSet row) throws SQLException {
    Capture.Builder view =
        Capture.newBuilder()
            .setName(row.getString("name"))
            .setState(Capture.State.RUNNING)
            .setPackets(row.getLong("packets"))
            .setBytes(row.getLong("bytes"))
            .setMaxPackets(row.getLong("max_packets"))
            .setMaxBytes(row.getLong("max_bytes"))
            .setMaxDuration(Times.ofMillis(row.getLong("max_duration_ms")))
            .setSnapLength(row.getInt("snap_length"))
            .setCreateTime(Times.timestamp(row.getTimestamp("create_time").toInstant()));
    if (row.getObject("end_reason") instanceof String reason) {
      view.setState(Capture.State.ENDED)
          .setEndReason(Capture.EndReason.valueOf(reason))
          .setEndTime(Times.timestamp(row.getTimestamp("end_time").toInstant()));
    }
    return new SavedCapture(row.getLong("adapter_uid"), row.getInt("link_type"), view.build());
  }
}
