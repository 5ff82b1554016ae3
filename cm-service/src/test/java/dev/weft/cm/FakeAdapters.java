package dev.weft.cm;

import static dev.weft.cm.tid.Device.SIGNAL;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.ModifyQp;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.QpRpl;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.internal.v1.UnbindQp;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.MpaProfile;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.PortSpace;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;

/** Adapters that answer as offload.proto says, and note each message that breaks its rules. */
final class FakeAdapters {
  static final Limits LIMITS =
      Limits.newBuilder()
          .setMaxTid(64)
          .setMaxStid(4)
          .setMaxAtid(32)
          .setMaxQpRdAtom(16)
          .setMaxQpInitRdAtom(16)
          .build();

  final Map<Long, Adapter> adapters = new TreeMap<>();
  final Map<String, Consumer<DeviceMessage>> hosts = new HashMap<>();
  final Deque<Runnable> wire = new ArrayDeque<>();
  final List<String> violations = new ArrayList<>();
  final List<String> madsSent = new ArrayList<>();

  /** How many copies of a datagram arrive. */
  ToIntFunction<CmMad> copies = _ -> 1;

  /** Cuts or rewrites a start-up frame on its way. */
  UnaryOperator<List<ByteString>> frames = UnaryOperator.identity();

  private final Map<String, Long> incarnations = new HashMap<>();

  static final class FakeQp {
    Qp.State state = Qp.State.RESET;
    final QpAttributes.Builder attributes = QpAttributes.newBuilder();
    RdmaInit init;
    String connection = "";
    String madeFor = "";
  }

  private static final MpaProfile MPA =
      MpaProfile.newBuilder()
          .setMaxRevision(2)
          .setMaxPrivateData(512)
          .setDefaults(
              Mpa.newBuilder()
                  .setRevision(2)
                  .setCrc(true)
                  .setPeerToPeer(true)
                  .addRtr(Mpa.Rtr.WRITE)
                  .addRtr(Mpa.Rtr.READ))
          .build();

  static AdapterEntry entry(long uid, String id, Transport transport, String worker) {
    return AdapterEntry.newBuilder()
        .setUid(uid)
        .setName("adapters/" + id)
        .setModel(Model.newBuilder().setTransport(transport).setLimits(LIMITS).setMpa(MPA))
        .setWorker(worker)
        .setFabricUid(transport.getNumber())
        .setNodeGuid(0x1000 + uid)
        .setIpAddress(0x0A00_0000 + (int) uid)
        .addPorts(
            AdapterEntry.Port.newBuilder()
                .setNumber(1)
                .setGuid(0x2000 + uid)
                .setLid((int) uid)
                .addPkeys(0xFFFF))
        .build();
  }

  Adapter add(AdapterEntry entry) {
    var adapter = new Adapter(entry);
    adapters.put(entry.getUid(), adapter);
    return adapter;
  }

  void handle(HostMessage message) {
    Adapter adapter = adapters.get(message.getAdapterUid());
    if (adapter != null) {
      adapter.handle(message);
    }
  }

  WorkerState state(String worker) {
    var state = WorkerState.newBuilder().setIncarnation(incarnations.getOrDefault(worker, 0L));
    on(worker).forEach(adapter -> adapter.describe(state));
    return state.build();
  }

  void restart(String worker) {
    incarnations.merge(worker, 1L, Long::sum);
    for (Adapter adapter : on(worker)) {
      adapter.listeners.clear();
      for (Stream stream : adapter.streams.values()) {
        if (stream.peer != null && stream.connection.isEmpty()) {
          stream.abort(); // The peer repeats its SYN, and is refused.
        }
      }
      adapter.streams.clear();
      for (FakeQp qp : adapter.qps.values()) {
        qp.state = qp.connection.isEmpty() ? qp.state : Qp.State.ERR;
        qp.connection = "";
      }
    }
  }

  private List<Adapter> on(String worker) {
    return adapters.values().stream().filter(a -> a.entry.getWorker().equals(worker)).toList();
  }

  private static DeviceMessage.Builder cpl() {
    return DeviceMessage.newBuilder();
  }

  /** What a TID stands for. On InfiniBand it is only a number. */
  final class Stream {
    final Adapter adapter;
    final int tid;
    String connection = "";
    Stream peer;
    int atid;
    boolean finSent;
    boolean finReceived;
    boolean reset;
    boolean reported; // A WorkerState listed it, so only TID_RELEASE frees it.

    Stream(Adapter adapter, int tid) {
      this.adapter = adapter;
      this.tid = tid;
    }

    void up(DeviceMessage.Builder message) {
      adapter.up(tid, message);
    }

    void toPeer(Consumer<Stream> delivery) {
      Stream to = peer;
      if (to != null && !reset) {
        wire.add(
            () -> {
              if (to.equals(to.adapter.streams.get(to.tid)) && !to.reset) {
                delivery.accept(to);
              }
            });
      }
    }

    void send(ByteString frame) {
      frames.apply(List.of(frame)).forEach(piece -> toPeer(to -> to.up(cpl().setRxData(piece))));
    }

    void close() {
      finSent = true;
      toPeer(
          to -> {
            to.finReceived = true;
            to.closing();
            to.up(cpl().setPeerClose(SIGNAL));
          });
      closing();
      up(cpl().setCloseConRpl(Cpl.Status.NONE));
    }

    void abort() {
      if (!(finSent && finReceived)) {
        toPeer(
            to -> {
              if (to.adapter.opening.containsKey(to)) {
                to.adapter.refuse(to);
                return;
              }
              to.reset = true;
              to.moveQp(Qp.State.ERR);
              to.up(cpl().setAbortReqRss(Cpl.Status.CONN_RESET));
            });
        moveQp(Qp.State.ERR);
      }
      reset = true;
    }

    private void closing() {
      moveQp(finSent && finReceived ? Qp.State.RESET : Qp.State.SQD);
    }

    private void moveQp(Qp.State state) {
      FakeQp qp = adapter.bound(connection);
      if (qp != null && (qp.state == Qp.State.RTS || qp.state == Qp.State.SQD)) {
        qp.state = state;
      }
    }
  }

  final class Adapter {
    final AdapterEntry entry;
    final Map<Integer, Integer> listeners = new TreeMap<>(); // From port to STID.
    final Map<Integer, Stream> streams = new TreeMap<>();
    final Map<String, FakeQp> qps = new TreeMap<>();
    boolean outOfQps;
    boolean databaseAway;
    boolean slowToListen;
    final List<HostMessage> heldBack = new ArrayList<>();
    int mtu = 4_096;
    private final Map<Stream, ActEstablish.Builder> opening = new HashMap<>();
    private int lastQpn = 16;
    private int lastPort = 40_000;

    Adapter(AdapterEntry entry) {
      this.entry = entry;
    }

    String newQp() {
      String name = entry.getName() + "/qps/" + ++lastQpn;
      qps.put(name, new FakeQp());
      return name;
    }

    FakeQp bound(String connection) {
      return qps.values().stream()
          .filter(qp -> !connection.isEmpty() && qp.connection.equals(connection))
          .findFirst()
          .orElse(null);
    }

    void up(int tid, DeviceMessage.Builder message) {
      Consumer<DeviceMessage> host = hosts.get(entry.getWorker());
      if (host != null) {
        host.accept(message.setAdapterUid(entry.getUid()).setTid(tid).build());
      }
    }

    void receiveMad(int fromLid, byte[] data) {
      var mad =
          Mad.newBuilder()
              .setPort(1)
              .setLid(fromLid)
              .setMtu(mtu)
              .setData(ByteString.copyFrom(data));
      CmMessage message = decode(data).message();
      int key;
      if (message instanceof CmMessage.Req req) {
        key = PortSpace.TCP.keyOf(req.serviceId());
      } else if (message instanceof CmMessage.SidrReq req) {
        key = PortSpace.UDP.keyOf(req.serviceId());
      } else {
        up(message.remoteId() & 0xFFFF, cpl().setRxMad(mad));
        return;
      }
      Integer stid = listeners.get(key);
      if (stid == null) {
        up(0xFF_FFFF, cpl().setRxMad(mad));
      } else if (hosts.containsKey(entry.getWorker()) && !isFull()) {
        newStream()
            .up(cpl().setPassAcceptReq(PassAcceptReq.newBuilder().setStid(stid).setReq(mad)));
      }
    }

    void catchUp() {
      slowToListen = false;
      heldBack.forEach(this::handle);
    }

    private void handle(HostMessage message) {
      if (slowToListen && message.hasPassOpenReq()) {
        heldBack.add(message);
        return;
      }
      int tid = message.getTid();
      switch (message.getCplCase()) {
        case PASS_OPEN_REQ -> {
          boolean taken = listeners.putIfAbsent(message.getPassOpenReq().getPort(), tid) != null;
          up(tid, cpl().setPassOpenRpl(taken ? Cpl.Status.CONN_EXIST : Cpl.Status.NONE));
        }
        case CLOSE_LISTSRV_REQ -> {
          listeners.values().remove(tid);
          up(tid, cpl().setCloseListsrvRpl(Cpl.Status.NONE));
        }
        case ACT_OPEN_REQ -> open(tid, message.getActOpenReq());
        case BIND_QP -> bind(message.getBindQp());
        case MODIFY_QP -> modify(message.getModifyQp());
        case UNBIND_QP -> unbind(message.getUnbindQp());
        case TX_MAD -> sendMad(message.getTxMad());
        case ABORT_RPL, RX_DATA_ACK -> {}
        default -> {
          if (streams.containsKey(tid)) {
            handle(streams.get(tid), message);
          } else {
            violations.add(message.getCplCase() + " for the free TID " + tid);
          }
        }
      }
    }

    private void handle(Stream stream, HostMessage message) {
      switch (message.getCplCase()) {
        case PASS_ACCEPT_RPL -> answerSyn(stream, message);
        case TX_DATA -> {
          stream.send(message.getTxData());
          stream.up(cpl().setTxDmaAck(message.getTxData().size()));
        }
        case RDMA_INIT -> {
          RdmaInit init = message.getRdmaInit();
          FakeQp qp = bound(stream.connection);
          if (!stream.reset) {
            qp.state = Qp.State.RTS;
            qp.init = init;
          }
          if (!init.getLastStreamData().isEmpty()) {
            stream.send(init.getLastStreamData());
          }
          reply(init.getCookie(), stream.reset ? "STREAM_CLOSED" : null, "");
        }
        case CLOSE_CON_REQ -> stream.close();
        case ABORT_REQ -> {
          stream.abort();
          stream.up(cpl().setAbortRplRss(Cpl.Status.NONE));
        }
        case TID_RELEASE -> {
          stream.abort();
          streams.remove(stream.tid);
        }
        default -> violations.add("unknown opcode " + message.getCplCase());
      }
    }

    private void open(int atid, ActOpenReq request) {
      Adapter to = adapters.get((long) request.getPeerAddress() - 0x0A00_0000);
      if (to == null || isFull()) {
        up(atid, cpl().setActOpenRpl(to == null ? Cpl.Status.ARP_MISS : Cpl.Status.TCAM_FULL));
        return;
      }
      Stream stream = newStream();
      stream.connection = request.getConnection();
      stream.atid = atid;
      int port = ++lastPort;
      var opened = ActEstablish.newBuilder().setAtid(atid).setLocalPort(port);
      if (entry.getModel().getTransport() == Transport.INFINIBAND) {
        AdapterEntry.Port far = to.entry.getPorts(0);
        opened.setDlid(far.getLid()).setPeerPortGuid(far.getGuid());
        stream.up(cpl().setActEstablish(opened.setMtu(4096).setRateMbps(100_000)));
        return;
      }
      opening.put(stream, opened);
      wire.add(
          () -> {
            Integer stid = to.listeners.get(request.getPeerPort());
            if (stid == null || to.isFull() || !hosts.containsKey(to.entry.getWorker())) {
              refuse(stream);
              return;
            }
            Stream passive = to.newStream();
            passive.peer = stream;
            var syn = PassAcceptReq.newBuilder().setStid(stid).setPeerPort(port);
            passive.up(cpl().setPassAcceptReq(syn.setPeerAddress(entry.getIpAddress())));
          });
    }

    private void answerSyn(Stream passive, HostMessage message) {
      Stream active = passive.peer;
      if (message.getPassAcceptRpl().getReject()) {
        passive.toPeer(to -> to.adapter.refuse(to));
        streams.remove(passive.tid);
        return;
      }
      passive.connection = message.getPassAcceptRpl().getConnection();
      if (active != null) {
        passive.up(cpl().setPassEstablish(SIGNAL));
        active.peer = passive;
        passive.toPeer(to -> to.up(cpl().setActEstablish(to.adapter.opening.remove(to))));
      }
    }

    private void refuse(Stream active) {
      if (active.equals(streams.get(active.tid))) {
        active.reset = true;
        if (!active.reported) {
          streams.remove(active.tid);
        }
        up(active.atid, cpl().setActOpenRpl(Cpl.Status.CONN_RESET));
      }
    }

    private void bind(BindQp request) {
      if (databaseAway) {
        var away = ApiException.unavailable("DATABASE_UNAVAILABLE", "PostgreSQL is away.");
        var reply = QpRpl.newBuilder().setCookie(request.getCookie()).setError(away.toStatus());
        up(0, cpl().setQpRpl(reply));
        return;
      }
      boolean make = request.getQp().isEmpty();
      String name =
          qps.keySet().stream()
              .filter(held -> qps.get(held).connection.equals(request.getConnection()))
              .findAny()
              .orElseGet(() -> make && !outOfQps ? newQp() : request.getQp());
      FakeQp qp = qps.get(name);
      if (qp == null
          || !List.of("", request.getConnection()).contains(qp.connection)
          || qp.state.getNumber() > Qp.State.INIT_VALUE) {
        reply(request.getCookie(), "QP_UNUSABLE", "");
        return;
      }
      qp.state = Qp.State.INIT;
      qp.connection = request.getConnection();
      qp.madeFor = make ? qp.connection : qp.madeFor;
      reply(request.getCookie(), null, name);
    }

    private void modify(ModifyQp request) {
      FakeQp qp = bound(request.getConnection());
      if (request.getState() != Qp.State.ERR
          && request.getStateValue() != qp.state.getNumber() + 1) {
        violations.add(qp.state + " to " + request.getState());
      }
      qp.state = request.getState();
      qp.attributes.mergeFrom(request.getAttributes());
      reply(request.getCookie(), null, "");
    }

    private void unbind(UnbindQp request) {
      FakeQp qp = bound(request.getConnection());
      if (qp != null) {
        qp.connection = "";
        qp.state = qp.state == Qp.State.RTR || qp.state == Qp.State.RTS ? Qp.State.ERR : qp.state;
      }
      if (request.getDestroy()) {
        qps.values().removeIf(made -> made.madeFor.equals(request.getConnection()));
      }
      if (request.getCookie() != 0) {
        reply(request.getCookie(), null, "");
      }
    }

    private void reply(long cookie, String refusal, String qp) {
      var reply = QpRpl.newBuilder().setCookie(cookie).setQp(qp).setType(Qp.Type.RC);
      if (refusal != null) {
        reply.setError(ApiException.failedPrecondition(refusal, "It cannot be used.").toStatus());
      } else if (!qp.isEmpty()) {
        reply.setQpn(Integer.parseInt(qp.substring(qp.lastIndexOf('/') + 1)));
      }
      up(0, cpl().setQpRpl(reply));
    }

    private void sendMad(Mad mad) {
      byte[] data = mad.getData().toByteArray();
      madsSent.add(decode(data).summary());
      Adapter to = adapters.get((long) mad.getLid());
      for (int n = copies.applyAsInt(decode(data)); n > 0 && to != null; n--) {
        wire.add(() -> to.receiveMad(entry.getPorts(0).getLid(), data));
      }
    }

    private boolean isFull() {
      return streams.size() == entry.getModel().getLimits().getMaxTid();
    }

    /** Takes the lowest TID, so that each is reused as soon as the rules allow. */
    private Stream newStream() {
      int tid = 0;
      while (streams.containsKey(tid)) {
        tid++;
      }
      streams.put(tid, new Stream(this, tid));
      return streams.get(tid);
    }

    private void describe(WorkerState.Builder state) {
      long uid = entry.getUid();
      listeners.forEach(
          (port, stid) ->
              state.addListenersBuilder().setAdapterUid(uid).setPort(port).setStid(stid));
      for (Stream stream : streams.values()) {
        FakeQp qp = bound(stream.connection);
        stream.reported = true;
        state
            .addTidsBuilder()
            .setAdapterUid(uid)
            .setTid(stream.tid)
            .setConnection(stream.connection)
            .setEstablished(qp != null && qp.state == Qp.State.RTS && !stream.finReceived);
      }
      for (FakeQp qp : qps.values()) {
        String connection = qp.connection.isEmpty() ? qp.madeFor : qp.connection;
        if (!connection.isEmpty()) {
          state.addQpsBuilder().setAdapterUid(uid).setConnection(connection);
        }
      }
    }
  }

  static CmMad decode(byte[] data) {
    try {
      return CmMad.decode(data);
    } catch (ProtocolException e) {
      throw new AssertionError(e);
    }
  }
}
