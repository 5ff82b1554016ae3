package dev.weft.device.verbs;

import com.google.common.collect.Iterables;
import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.weft.api.v1.CreateAhRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.memory.Registration;
import dev.weft.device.memory.Rights;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.RowSink;
import dev.weft.wire.ib.Gid;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One adapter's rows, as a restart finds them. */
public final class SavedAdapter {
  private record SavedCq(String id, int cqe, boolean automatic, boolean overrun) {}

  private record SavedQp(
      QueuePair.Shape shape, Qp.State state, String reason, boolean posted, String madeFor) {}

  private record ModelRow(String kind, String id, String value) {}

  private record Attachment(String qp, Gid group) {}

  private final long uid;
  private final Verbs.Cursors cursors;
  private final List<String> pds = new ArrayList<>();
  private final List<SavedCq> cqs = new ArrayList<>();
  private final List<Registration> mrs = new ArrayList<>();
  private final List<SharedReceiveQueue.Shape> srqs = new ArrayList<>();
  private final List<SavedQp> qps = new ArrayList<>();
  private final List<CreateAhRequest> ahs = new ArrayList<>();
  private final List<Attachment> attachments = new ArrayList<>();
  private final Map<String, QpAttributes> attributes = new HashMap<>();
  private final List<ModelRow> modelRows = new ArrayList<>();

  /** Each text once. The driver makes a string for each cell, and the objects would keep them. */
  private final Map<String, String> texts = new HashMap<>();

  private SavedAdapter(ResultSet row) throws SQLException {
    uid = row.getLong("adapter_uid");
    cursors =
        new Verbs.Cursors(
            row.getLong("next_id"),
            row.getInt("next_qpn"),
            row.getInt("next_key_slot"),
            row.getLong("next_address"));
  }

  /** Reads the adapters of one worker, by uid. */
  public static Map<Long, SavedAdapter> loadAll(Database database, String worker) {
    Map<Long, SavedAdapter> all = new HashMap<>();
    database.query(
        "select * from adapters where worker = ?",
        row -> all.put(row.getLong("adapter_uid"), new SavedAdapter(row)),
        worker);
    for (String table :
        List.of(
            "pds",
            "cqs",
            "mrs",
            "srqs",
            "qps",
            "qp_attributes",
            "model_state",
            "ahs",
            "multicast_attachments")) {
      database.query(
          "select t.* from " + table + " t join adapters using (adapter_uid) where worker = ?",
          row -> Objects.requireNonNull(all.get(row.getLong("adapter_uid"))).read(table, row),
          worker);
    }
    return all;
  }

  public List<Path> files(RegionFiles files) {
    return mrs.stream().map(mr -> files.fileOf(uid, mr)).toList();
  }

  /** Deletes the rows and files of an adapter that was removed while the worker was down. */
  public void purge(RowSink journal, RegionFiles files) {
    var _ = journal.append(Tables.deleteAdapter(uid));
    files(files).forEach(RegionFiles::delete);
  }

  /** Deletes the rows of the adapters that a worker had, up to a uid. */
  public static void purgeRows(Database database, RowSink journal, String worker, long uidLimit) {
    database.query(
        "select adapter_uid from adapters where worker = ? and adapter_uid < ?",
        row -> {
          var _ = journal.append(Tables.deleteAdapter(row.getLong(1)));
        },
        worker,
        uidLimit);
  }

  /** Brings the objects back, as after a host's reboot. */
  public void restoreInto(Verbs verbs) {
    verbs.resume(cursors);
    modelRows.forEach(row -> verbs.modelState().values(row.kind).put(row.id, row.value));
    pds.forEach(verbs::addPd);
    cqs.forEach(cq -> verbs.addCq(cq.id, cq.cqe, cq.automatic).overrun = cq.overrun);
    mrs.forEach(verbs.regions()::reopen);
    srqs.forEach(verbs::addSrq);
    for (SavedQp saved : qps) {
      QueuePair qp = verbs.addQp(saved.shape);
      qp.state = saved.state;
      qp.stateReason = saved.reason;
      qp.madeFor = saved.madeFor;
      qp.restore(attributes.getOrDefault(saved.shape.id(), QpAttributes.getDefaultInstance()));
      if (saved.state != Qp.State.RESET || saved.posted) {
        qp.fail("Its worker restarted, which ended its connection and its queued work.");
      }
    }
    ahs.forEach(verbs.datagrams()::add);
    attachments.forEach(each -> verbs.datagrams().link(verbs.qps().require(each.qp), each.group));
  }

  private void read(String table, ResultSet row) throws SQLException {
    String id = row.getString("id");
    switch (table) {
      case "pds" -> pds.add(id);
      case "cqs" ->
          cqs.add(
              new SavedCq(
                  shared(id),
                  row.getInt("cqe"),
                  row.getBoolean("automatic"),
                  row.getBoolean("overrun")));
      case "mrs" ->
          mrs.add(
              new Registration(
                  id,
                  shared(row.getString("pd")),
                  row.getLong("address"),
                  row.getLong("length"),
                  (int) row.getLong("key"),
                  row.getInt("access"),
                  row.getBoolean("free")));
      case "srqs" ->
          srqs.add(
              new SharedReceiveQueue.Shape(
                  id, shared(row.getString("pd")), row.getInt("max_wr"), row.getInt("srq_limit")));
      case "qps" -> qps.add(qpIn(id, row));
      case "model_state" ->
          modelRows.add(new ModelRow(row.getString("kind"), id, row.getString("value")));
      case "ahs" -> ahs.add(AddressHandle.requestIn(row));
      case "multicast_attachments" ->
          attachments.add(new Attachment(id, Gid.parse(row.getString("mgid"))));
      default -> attributes.put(id, attributesIn(row));
    }
  }

  private SavedQp qpIn(String id, ResultSet row) throws SQLException {
    return new SavedQp(
        new QueuePair.Shape(
            id,
            row.getInt("qpn"),
            Qp.Type.valueOf(row.getString("type")),
            shared(row.getString("pd")),
            shared(row.getString("send_cq")),
            shared(row.getString("recv_cq")),
            shared(row.getString("srq")),
            row.getInt("max_send_wr"),
            row.getInt("max_recv_wr"),
            row.getInt("max_inline_data")),
        Qp.State.valueOf(row.getString("state")),
        shared(row.getString("state_reason")),
        row.getBoolean("posted"),
        shared(row.getString("made_for")));
  }

  private String shared(String text) {
    return texts.computeIfAbsent(text, first -> first);
  }

  private static QpAttributes attributesIn(ResultSet row) throws SQLException {
    QpAttributes.Builder set = QpAttributes.newBuilder();
    if (row.getObject("access") instanceof Integer mask) {
      set.getAccessBuilder().addAllFlags(Rights.flags(mask));
    }
    if (row.getObject("path_mig_state") instanceof String state) {
      set.setPathMigState(QpAttributes.MigrationState.valueOf(state));
    }
    for (FieldDescriptor field :
        Iterables.concat(Tables.NUMERIC_ATTRIBUTES, Tables.TEXT_ATTRIBUTES)) {
      Object value = row.getObject(field.getName());
      if (value != null) {
        set.setField(field, value);
      }
    }
    return set.build();
  }
}
