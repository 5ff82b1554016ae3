package dev.weft.device;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceBatch;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostBatch;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.OffloadServiceGrpc;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.PassAcceptRpl;
import dev.weft.api.internal.v1.PassOpenReq;
import dev.weft.api.internal.v1.QpRpl;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.internal.v1.Signal;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.Mpa;
import dev.weft.wire.mpa.MpaFrame;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** Plays cm-service one message at a time. */
final class ScriptedHost implements AutoCloseable {
  static final int STID = 57_344;
  static final int ATID = 0x10000;
  static final int PORT = 7471;
  static final Signal SIGNAL = Signal.getDefaultInstance();
  static final ByteString MPA_REQUEST = mpa(MpaFrame.Kind.REQUEST);
  static final ByteString MPA_REPLY = mpa(MpaFrame.Kind.REPLY);

  /** One end of a connection. */
  record End(AdapterEntry adapter, int tid, String connection, String qp) {}

  record Pair(End active, End passive) {}

  private final List<DeviceMessage> inbox = new ArrayList<>();
  private final CompletableFuture<WorkerState> state = new CompletableFuture<>();
  private final StreamObserver<HostBatch> out;
  final CountDownLatch ended = new CountDownLatch(1);

  ScriptedHost(ManagedChannel worker) {
    out =
        OffloadServiceGrpc.newStub(worker)
            .attach(
                new StreamObserver<>() {
                  @Override
                  public void onNext(DeviceBatch batch) {
                    state.complete(batch.getState());
                    synchronized (inbox) {
                      inbox.addAll(batch.getMessagesList());
                    }
                  }

                  @Override
                  public void onError(Throwable failure) {
                    onCompleted();
                  }

                  @Override
                  public void onCompleted() {
                    ended.countDown();
                  }
                });
    state.join();
  }

  WorkerState state() {
    return state.join();
  }

  static HostMessage.Builder cpl() {
    return HostMessage.newBuilder();
  }

  void send(AdapterEntry adapter, int tid, HostMessage.Builder message) {
    message.setAdapterUid(adapter.getUid()).setTid(tid);
    out.onNext(HostBatch.newBuilder().addMessages(message).build());
  }

  void send(End end, HostMessage.Builder message) {
    send(end.adapter, end.tid, message);
  }

  /** Takes an adapter's next message, which must be of this kind. */
  DeviceMessage expect(AdapterEntry adapter, CplCase kind) {
    DeviceMessage message =
        Rig.until(
            () -> {
              synchronized (inbox) {
                var next =
                    inbox.stream().filter(m -> m.getAdapterUid() == adapter.getUid()).findFirst();
                next.ifPresent(inbox::remove);
                return next.orElse(null);
              }
            });
    assertThat(message.getCplCase()).as("%s", message).isEqualTo(kind);
    return message;
  }

  DeviceMessage expect(End end, CplCase kind) {
    return expect(end.adapter, kind);
  }

  QpRpl ask(AdapterEntry adapter, int tid, HostMessage.Builder message) {
    send(adapter, tid, message);
    return expect(adapter, CplCase.QP_RPL).getQpRpl();
  }

  QpRpl bind(AdapterEntry adapter, String connection, String qp) {
    return ask(
        adapter,
        0,
        cpl().setBindQp(BindQp.newBuilder().setCookie(1).setConnection(connection).setQp(qp)));
  }

  Cpl.Status listen(AdapterEntry adapter, int stid) {
    send(adapter, stid, cpl().setPassOpenReq(PassOpenReq.newBuilder().setPort(PORT)));
    return expect(adapter, CplCase.PASS_OPEN_RPL).getPassOpenRpl();
  }

  void open(AdapterEntry from, int address, String connection) {
    var request = ActOpenReq.newBuilder().setPeerAddress(address).setPeerPort(PORT);
    send(from, ATID, cpl().setActOpenReq(request.setConnection(connection)));
  }

  /** Opens an iWARP stream, and binds a QP at each end: the named one, or a new one. */
  Pair openStream(AdapterEntry a, String qpOfA, AdapterEntry b, String qpOfB) {
    assertThat(listen(b, STID)).isEqualTo(Cpl.Status.NONE);
    String active = "connections/from" + a.getUid();
    String passive = "connections/to" + b.getUid();
    String activeQp = bind(a, active, qpOfA).getQp();
    open(a, b.getIpAddress(), active);
    DeviceMessage syn = expect(b, CplCase.PASS_ACCEPT_REQ);
    send(
        b, syn.getTid(), cpl().setPassAcceptRpl(PassAcceptRpl.newBuilder().setConnection(passive)));
    DeviceMessage opened = expect(a, CplCase.ACT_ESTABLISH);
    expect(b, CplCase.PASS_ESTABLISH);
    assertThat(opened.getActEstablish().getAtid()).isEqualTo(ATID);
    assertThat(syn.getPassAcceptReq())
        .isEqualTo(
            PassAcceptReq.newBuilder()
                .setStid(STID)
                .setPeerAddress(a.getIpAddress())
                .setPeerPort(opened.getActEstablish().getLocalPort())
                .build());
    return new Pair(
        new End(a, opened.getTid(), active, activeQp),
        new End(b, syn.getTid(), passive, bind(b, passive, qpOfB).getQp()));
  }

  Pair connect(AdapterEntry a, String qpOfA, AdapterEntry b, String qpOfB) {
    Pair pair = openStream(a, qpOfA, b, qpOfB);
    send(pair.active, cpl().setTxData(MPA_REQUEST));
    assertThat(expect(a, CplCase.TX_DMA_ACK).getTxDmaAck()).isEqualTo(MPA_REQUEST.size());
    assertThat(expect(b, CplCase.RX_DATA).getRxData()).isEqualTo(MPA_REQUEST);
    rdmaInit(pair.passive, RdmaInit.newBuilder().setLastStreamData(MPA_REPLY));
    assertThat(expect(a, CplCase.RX_DATA).getRxData()).isEqualTo(MPA_REPLY);
    rdmaInit(pair.active, RdmaInit.newBuilder().setInitiator(true).setRtr(Mpa.Rtr.WRITE));
    return pair;
  }

  void rdmaInit(End end, RdmaInit.Builder terms) {
    terms.setCookie(9).setCrc(true).setIrd(4).setOrd(4);
    QpRpl reply = ask(end.adapter, end.tid, cpl().setRdmaInit(terms));
    assertThat(reply.getError().getMessage()).isEmpty();
    assertThat(reply.getCookie()).isEqualTo(9);
  }

  /** Closes a stream in order, starting from one end. */
  void disconnect(End first, End second) {
    send(first, cpl().setCloseConReq(SIGNAL));
    assertThat(expect(first, CplCase.CLOSE_CON_RPL).getCloseConRpl()).isEqualTo(Cpl.Status.NONE);
    expect(second, CplCase.PEER_CLOSE);
    send(second, cpl().setCloseConReq(SIGNAL));
    assertThat(expect(second, CplCase.CLOSE_CON_RPL).getCloseConRpl()).isEqualTo(Cpl.Status.NONE);
    expect(first, CplCase.PEER_CLOSE);
  }

  @Override
  public void close() {
    out.onCompleted();
    Rig.waitFor(() -> ended.getCount() == 0);
  }

  private static ByteString mpa(MpaFrame.Kind kind) {
    return ByteString.copyFrom(
        new MpaFrame(kind, false, true, 1, null, new byte[] {1, 2}).encode());
  }
}
