package dev.weft.device.verbs;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BOOLEAN;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;

import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.weft.api.v1.Ah;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.memory.Registration;
import dev.weft.device.memory.Rights;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The schema's tables, and the row of each object. */
final class Tables {
  static final Table ADAPTERS =
      Table.named("adapters")
          .key("adapter_uid", BIGINT)
          .column("name", TEXT)
          .column("worker", TEXT)
          .column("next_id", BIGINT)
          .column("next_qpn", INT)
          .column("next_key_slot", INT)
          .column("next_address", BIGINT);
  static final Table PDS = byId("pds");
  static final Table CQS =
      byId("cqs").column("cqe", INT).column("automatic", BOOLEAN).column("overrun", BOOLEAN);
  static final Table MRS =
      byId("mrs")
          .column("pd", TEXT)
          .column("address", BIGINT)
          .column("length", BIGINT)
          .column("key", BIGINT)
          .column("access", INT)
          .column("free", BOOLEAN);
  static final Table SRQS =
      byId("srqs").column("pd", TEXT).column("max_wr", INT).column("srq_limit", INT);
  static final Table QPS =
      byId("qps")
          .column("qpn", INT)
          .column("type", TEXT)
          .column("pd", TEXT)
          .column("send_cq", TEXT)
          .column("recv_cq", TEXT)
          .column("srq", TEXT)
          .column("max_send_wr", INT)
          .column("max_recv_wr", INT)
          .column("max_inline_data", INT)
          .column("state", TEXT)
          .column("state_reason", TEXT)
          .column("posted", BOOLEAN)
          .column("made_for", TEXT);

  /** The attributes that are numbers. Each has a column of its own name. */
  static final List<FieldDescriptor> NUMERIC_ATTRIBUTES = attributesOf(FieldDescriptor.Type.UINT32);

  /** The same for those that are text. */
  static final List<FieldDescriptor> TEXT_ATTRIBUTES = attributesOf(FieldDescriptor.Type.STRING);

  static final Table QP_ATTRIBUTES = attributesTable();
  static final Table AHS =
      byId("ahs")
          .column("pd", TEXT)
          .column("port", INT)
          .column("dlid", INT)
          .column("sl", INT)
          .column("dgid", TEXT)
          .column("traffic_class", INT)
          .column("flow_label", INT)
          .column("hop_limit", INT);
  static final Table ATTACHMENTS = byId("multicast_attachments").key("mgid", TEXT);

  private Tables() {}

  static Row put(long uid, CompletionQueue cq) {
    return CQS.put(uid, cq.id, cq.capacity, cq.automatic, cq.overrun);
  }

  static Row put(long uid, Registration mr) {
    long key = Integer.toUnsignedLong(mr.key());
    return MRS.put(uid, mr.id(), mr.pd(), mr.address(), mr.length(), key, mr.rights(), mr.free());
  }

  static Row put(long uid, SharedReceiveQueue.Shape srq) {
    return SRQS.put(uid, srq.id(), srq.pd(), srq.maxWr(), srq.limit());
  }

  static Row put(long uid, QueuePair qp) {
    QueuePair.Shape shape = qp.shape;
    return QPS.put(
        uid,
        shape.id(),
        shape.qpn(),
        shape.type().name(),
        shape.pd(),
        shape.sendCq(),
        shape.recvCq(),
        shape.srq(),
        shape.maxSendWr(),
        shape.maxRecvWr(),
        shape.maxInlineData(),
        qp.state.name(),
        qp.stateReason,
        qp.posted,
        qp.madeFor);
  }

  static Row put(long uid, AddressHandle handle) {
    Ah ah = handle.view();
    return AHS.put(
        uid,
        handle.id(),
        handle.pd().id,
        ah.getPort(),
        ah.getDlid(),
        ah.hasSl() ? ah.getSl() : null,
        ah.getDgid(),
        ah.getTrafficClass(),
        ah.getFlowLabel(),
        ah.getHopLimit());
  }

  static Row putAttributes(long uid, QueuePair qp) {
    QpAttributes set = qp.attributes();
    List<@Nullable Object> values = new ArrayList<>();
    values.add(uid);
    values.add(qp.shape.id());
    values.add(set.hasAccess() ? Rights.of(set.getAccess().getFlagsList()) : null);
    values.add(set.hasPathMigState() ? set.getPathMigState().name() : null);
    Stream.concat(NUMERIC_ATTRIBUTES.stream(), TEXT_ATTRIBUTES.stream())
        .forEach(field -> values.add(set.hasField(field) ? set.getField(field) : null));
    return QP_ATTRIBUTES.put(values.toArray());
  }

  static List<Row> deleteAdapter(long uid) {
    return Stream.of(
            ADAPTERS, PDS, CQS, MRS, SRQS, QPS, QP_ATTRIBUTES, AHS, ATTACHMENTS, ModelState.TABLE)
        .map(table -> table.delete(uid))
        .toList();
  }

  private static Table byId(String name) {
    return Table.named(name).key("adapter_uid", BIGINT).key("id", TEXT);
  }

  private static Table attributesTable() {
    Table table = byId("qp_attributes").column("access", INT).column("path_mig_state", TEXT);
    for (FieldDescriptor field : NUMERIC_ATTRIBUTES) {
      table = table.column(field.getName(), INT);
    }
    for (FieldDescriptor field : TEXT_ATTRIBUTES) {
      table = table.column(field.getName(), TEXT);
    }
    return table;
  }

  private static List<FieldDescriptor> attributesOf(FieldDescriptor.Type type) {
    return QpAttributes.getDescriptor().getFields().stream()
        .filter(field -> field.getType() == type)
        .toList();
  }
}
