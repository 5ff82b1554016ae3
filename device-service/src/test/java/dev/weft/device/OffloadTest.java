package dev.weft.device;

import static dev.weft.device.ScriptedHost.ATID;
import static dev.weft.device.ScriptedHost.MPA_REQUEST;
import static dev.weft.device.ScriptedHost.PORT;
import static dev.weft.device.ScriptedHost.SIGNAL;
import static dev.weft.device.ScriptedHost.STID;
import static dev.weft.device.ScriptedHost.cpl;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.rtr;
import static dev.weft.device.Work.rts;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.ModifyQp;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.PassAcceptRpl;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.internal.v1.RdmaTerminate;
import dev.weft.api.internal.v1.UnbindQp;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.ScriptedHost.End;
import dev.weft.device.ScriptedHost.Pair;
import dev.weft.device.worker.AdapterModel;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.StreamBuffer;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.CmPath;
import dev.weft.wire.mad.PortSpace;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OffloadTest extends WithWorker {
  private ScriptedHost host;
  private AdapterEntry a;
  private AdapterEntry b;

  @BeforeEach
  void attach() {
    host = new ScriptedHost(rig.channel);
    a = rig.fabric.add(AdapterModel.IWARP);
    b = rig.fabric.add(AdapterModel.IWARP);
  }

  @Test
  void anOrderlyCloseFinishesSendsFlushesReceivesAndLeavesBothQpsIdle() {
    Pair pair = host.connect(a, "", b, "");
    Qp qa = rig.qp(pair.active().qp());
    Qp qb = rig.qp(pair.passive().qp());
    assertThat(qa.getState()).isEqualTo(Qp.State.RTS);
    assertThat(rig.fabric.liveConnection(a)).isEqualTo(qa.getConnection()).isNotEmpty();
    Rig.refused("QP_IN_USE", "EBUSY", () -> rig.delete(qa, false));
    int length = 4 << 20;
    rig.postRecv(qb, recv(1));
    rig.post(qa, write(2, rig.mr(b, length), 0, sge(rig.mr(a, length), 0, length)));

    host.disconnect(pair.active(), pair.passive());

    rig.expect(qa, "2:SUCCESS");
    rig.expect(qb, "1:WR_FLUSH_ERR");
    assertThat(List.of(rig.get(qa), rig.get(qb)))
        .extracting(Qp::getState, Qp::getConnection)
        .containsOnly(tuple(Qp.State.RESET, ""));
    assertThat(rig.fabric.liveConnection(a)).isEmpty();
    var unbind = UnbindQp.newBuilder().setCookie(5).setConnection(pair.active().connection());
    host.ask(a, 0, cpl().setUnbindQp(unbind));
    assertThat(rig.qpsOf(a)).hasSize(1);
    host.ask(a, 0, cpl().setUnbindQp(unbind.setDestroy(true)));
    assertThat(rig.qpsOf(a)).isEmpty();
    assertThat(host.ask(a, 0, cpl().setUnbindQp(unbind)).hasError()).isFalse();
  }

  @Test
  void workPostedWhileIdleGoesOnceConnectedEvenFromTheResponder() {
    Qp qa = rig.qp(a);
    Qp qb = rig.qp(b);
    rig.postRecv(qa, recv(1));
    rig.post(qb, send(2));
    host.connect(a, qa.getName(), b, qb.getName());
    rig.expect(qa, "1:SUCCESS");
    rig.expect(qb, "2:SUCCESS");
  }

  @Test
  void theHostGetsExactlyOneMpaFrameAndLaterBytesWaitForTheHandOver() {
    Pair pair = host.openStream(a, "", b, "");
    Qp qb = rig.qp(pair.passive().qp());
    rig.postRecv(qb, recv(1));
    byte[] fpdu = new byte[24];
    new DdpSegment().begin(new StreamBuffer(fpdu), 2, RdmapOpcode.SEND, true, 0).untagged(1, 0);
    new Fpdu(true, false).seal(new StreamBuffer(fpdu), 0, 18);

    host.send(pair.active(), cpl().setTxData(MPA_REQUEST.substring(0, 7)));
    assertThat(host.expect(b, CplCase.RX_DATA).getRxData()).isEqualTo(MPA_REQUEST.substring(0, 7));
    host.send(
        pair.active(), cpl().setTxData(MPA_REQUEST.substring(7).concat(ByteString.copyFrom(fpdu))));
    assertThat(host.expect(b, CplCase.RX_DATA).getRxData()).isEqualTo(MPA_REQUEST.substring(7));
    rig.expect(qb);

    host.rdmaInit(pair.passive(), RdmaInit.newBuilder());
    rig.expect(qb, "1:SUCCESS");
  }

  @Test
  void aSendWithNoReceivePostedDrawsATerminate() {
    Pair pair = host.connect(a, "", b, "");
    Qp qa = rig.qp(pair.active().qp());
    rig.post(qa, send(1));

    RdmaTerminate sent = host.expect(b, CplCase.RDMA_TERMINATE).getRdmaTerminate();
    RdmaTerminate received = host.expect(a, CplCase.RDMA_TERMINATE).getRdmaTerminate();
    assertThat(sent.getSent()).isTrue();
    assertThat(received.getSent()).isFalse();
    assertThat(received.getDescription()).isEqualTo(sent.getDescription()).contains("0x12, 0x02");
    rig.expect(qa, "1:WR_FLUSH_ERR");
    host.disconnect(pair.passive(), pair.active());
    assertThat(rig.get(qa).getState()).isEqualTo(Qp.State.ERR);
    Rig.refused("WRONG_QP_STATE", "EINVAL", () -> rig.post(qa, send(2)));
  }

  @Test
  void aRefusedWriteIsFlushedWithTheCauseOfTheTerminate() {
    Qp qa = rig.qp(host.connect(a, "", b, "").active().qp());
    Mr local = rig.mr(a, 8);
    Mr target = rig.mr(b, 8);

    rig.post(qa, write(1, target, 0, sge(local, 0, 8)), write(2, target, 1, sge(local, 0, 8)));

    var completions = rig.poll(qa, 2);
    assertThat(Work.outcomes(completions)).containsExactly("1:SUCCESS", "2:WR_FLUSH_ERR");
    assertThat(completions.getFirst().hasFlushReason()).isFalse();
    assertThat(completions.getLast().getFlushReason()).contains("Terminate", "bounds violation");
    rig.postRecv(qa, recv(3));
    assertThat(rig.poll(qa, 1).getFirst().getFlushReason()).contains("bounds violation");
  }

  @Test
  void aConnectionKeepsTheAccessFlagsThatAnIwarpQpWasGiven() {
    var readOnly = QpAttributes.newBuilder();
    readOnly.getAccessBuilder().addFlags(Access.Flag.REMOTE_READ);
    Qp qb = rig.modify(rig.qp(b), Qp.State.INIT, readOnly);
    Qp qa = rig.qp(host.connect(a, "", b, qb.getName()).active().qp());
    Mr target = rig.mr(b, 8);
    var local = sge(rig.mr(a, Work.randomBytes(1, 8)), 0, 8);

    rig.post(qa, write(1, target, 0, local));

    rig.expect(qa, "1:WR_FLUSH_ERR");
    assertThat(rig.get(qb).getStateReason()).contains("access flags");
    assertThat(rig.read(target)).containsOnly(0);
  }

  @Test
  void opensFailWithTheStatusOfTheirCause() {
    host.open(a, 9_999, "connections/nowhere");
    DeviceMessage unreachable = host.expect(a, CplCase.ACT_OPEN_RPL);
    assertThat(unreachable.getActOpenRpl()).isEqualTo(Cpl.Status.ARP_MISS);
    assertThat(unreachable.getTid()).isEqualTo(ATID);

    assertThat(host.listen(b, STID)).isEqualTo(Cpl.Status.NONE);
    assertThat(host.listen(b, STID + 1)).isEqualTo(Cpl.Status.CONN_EXIST);
    host.open(a, b.getIpAddress(), "connections/refused");
    int tid = host.expect(b, CplCase.PASS_ACCEPT_REQ).getTid();
    host.send(b, tid, cpl().setPassAcceptRpl(PassAcceptRpl.newBuilder().setReject(true)));
    assertThat(host.expect(a, CplCase.ACT_OPEN_RPL).getActOpenRpl())
        .isEqualTo(Cpl.Status.CONN_RESET);

    host.send(b, STID, cpl().setCloseListsrvReq(SIGNAL));
    assertThat(host.expect(b, CplCase.CLOSE_LISTSRV_RPL).getCloseListsrvRpl())
        .isEqualTo(Cpl.Status.NONE);
    host.open(a, b.getIpAddress(), "connections/unheard");
    assertThat(host.expect(a, CplCase.ACT_OPEN_RPL).getActOpenRpl())
        .isEqualTo(Cpl.Status.CONN_RESET);
    assertThat(new ScriptedHost(rig.channel).state().getTidsList())
        .noneMatch(held -> held.getAdapterUid() >= a.getUid());
  }

  @Test
  void anAbortResetsThePeerAndFailsBothQps() {
    Pair pair = host.connect(a, "", b, "");
    host.send(pair.active(), cpl().setAbortReq(SIGNAL));
    host.expect(a, CplCase.ABORT_RPL_RSS);
    assertThat(host.expect(b, CplCase.ABORT_REQ_RSS).getAbortReqRss())
        .isEqualTo(Cpl.Status.CONN_RESET);
    assertThat(rig.qp(pair.active().qp()).getState()).isEqualTo(Qp.State.ERR);
    assertThat(rig.qp(pair.passive().qp()).getStateReason()).contains("reset");
  }

  @Test
  void deletingAnAdapterResetsItsPeerAndRefusesLaterMessages() {
    Pair pair = host.connect(a, "", b, "");
    rig.fabric.remove(a);
    host.expect(pair.passive(), CplCase.ABORT_REQ_RSS);
    assertThat(host.bind(a, "connections/late", "").getError().getMessage()).contains("deleted");
    assertThat(host.listen(a, STID)).isEqualTo(Cpl.Status.GENERAL);
  }

  @Test
  void whatAUserDoesToABoundQpIsReported() {
    Pair pair = host.connect(a, "", b, "");
    Qp qa = rig.qp(pair.active().qp());
    assertThat(host.bind(a, "connections/second", qa.getName()).getError().getMessage())
        .contains(pair.active().connection());
    Rig.refused(
        "WRONG_QP_STATE",
        "EIO",
        () -> rig.modify(qa, Qp.State.RTS, QpAttributes.newBuilder().setMaxRdAtomic(1)));
    Rig.refused("ILLEGAL_QP_TRANSITION", "EINVAL", () -> rig.modify(qa, Qp.State.RESET));

    assertThat(rig.modify(qa, Qp.State.SQD).getState()).isEqualTo(Qp.State.SQD);
    expectEvent(pair.active(), QpEvent.Kind.CLOSE_REQUESTED);
    rig.delete(qa, true);
    expectEvent(pair.active(), QpEvent.Kind.WITHDRAWN);
    rig.modify(rig.qp(pair.passive().qp()), Qp.State.SQE);
    assertThat(host.expect(b, CplCase.RDMA_TERMINATE).getRdmaTerminate().getDescription())
        .contains("catastrophic");
  }

  @Test
  void aNewHostEndsTheOldStreamAndLearnsWhatTheWorkerHolds() {
    Pair pair = host.connect(a, "", b, "");
    WorkerState state = new ScriptedHost(rig.channel).state();
    Rig.waitFor(() -> host.ended.getCount() == 0);

    assertThat(state.getIncarnation()).isEqualTo(rig.fabric.hellos.getLast().getIncarnation());
    assertThat(state.getListenersList())
        .contains(
            WorkerState.Listener.newBuilder()
                .setAdapterUid(b.getUid())
                .setStid(STID)
                .setPort(PORT)
                .build());
    for (End end : List.of(pair.active(), pair.passive())) {
      long uid = end.adapter().getUid();
      assertThat(state.getTidsList())
          .contains(
              WorkerState.Tid.newBuilder()
                  .setAdapterUid(uid)
                  .setTid(end.tid())
                  .setConnection(end.connection())
                  .setEstablished(true)
                  .build());
      assertThat(state.getQpsList())
          .contains(
              WorkerState.Qp.newBuilder()
                  .setAdapterUid(uid)
                  .setConnection(end.connection())
                  .build());
    }
  }

  @Test
  void infinibandMadsTravelAsDatagramsAndAreRoutedByServiceAndCommunicationId() {
    a = rig.fabric.add(AdapterModel.IB);
    b = rig.fabric.add(AdapterModel.IB);
    host.open(a, b.getIpAddress(), "connections/ib");
    ActEstablish route = host.expect(a, CplCase.ACT_ESTABLISH).getActEstablish();
    assertThat(List.of(route.getDlid(), route.getMtu(), route.getRateMbps()))
        .containsExactly(b.getIpAddress(), 4096, 100_000);
    assertThat(route.getPeerPortGuid()).isEqualTo(b.getPorts(0).getGuid());
    var gid = Gid.linkLocal(1);
    var req =
        new CmMessage.Req(
            5,
            PortSpace.TCP.serviceId(PORT),
            1,
            new CmMessage.QpOffer(2, 0, 1, 1, 7, false, false),
            0,
            new CmMessage.Patience(20, 20, 15),
            7,
            0xFFFF,
            5,
            new CmPath(1, 2, gid, gid, 0, 3, 0, 0, 0, true, 14),
            null,
            new byte[0]);

    sendMad(a, b, req);
    assertThat(host.expect(b, CplCase.RX_MAD).getTid()).isEqualTo(0xFF_FFFF);
    host.listen(b, STID);
    Mad sent = sendMad(a, b, req);
    PassAcceptReq offer = host.expect(b, CplCase.PASS_ACCEPT_REQ).getPassAcceptReq();
    assertThat(offer.getStid()).isEqualTo(STID);
    assertThat(offer.getReq())
        .isEqualTo(sent.toBuilder().setLid(a.getIpAddress()).setPkey(0x7FFF).setMtu(4096).build());
    sendMad(b, a, new CmMessage.Drep(1, 0x7777_0123));
    assertThat(host.expect(a, CplCase.RX_MAD).getTid()).isEqualTo(0x0123);
    assertThat(rig.fabric.traffic(a, b).getOctets()).isEqualTo(2 * (8 + 12 + 8 + 256 + 4));
  }

  @Test
  void anInfinibandConnectionStaysEstablishedWhileItsQpDrainsOrHasFailed() {
    a = rig.fabric.add(AdapterModel.IB);
    Qp qp = rig.qp(host.bind(a, "connections/ib", "").getQp());
    host.open(a, a.getIpAddress(), "connections/ib");
    host.expect(a, CplCase.ACT_ESTABLISH);
    rig.modify(qp, Qp.State.RTR, rtr(a.getIpAddress(), qp.getQpn()));
    assertThat(establishedForANewHost(a)).containsExactly(false);
    rig.modify(qp, Qp.State.RTS, rts());

    for (Qp.State state : List.of(Qp.State.SQD, Qp.State.ERR)) {
      rig.modify(qp, state);
      assertThat(establishedForANewHost(a)).as("in %s", state).containsExactly(true);
    }
  }

  @Test
  void aBoundInfinibandQpReportsItsFirstRequestAndFailsWhenUnbound() {
    a = rig.fabric.add(AdapterModel.IB);
    var end = new End(a, 0, "connections/ib", host.bind(a, "connections/ib", "").getQp());
    Qp bound = rig.qp(end.qp());
    Qp peer = rig.qp(a);
    rig.wire(peer, a, bound, rts());
    var modify = ModifyQp.newBuilder().setConnection(end.connection()).setState(Qp.State.RTR);
    assertThat(host.ask(a, 0, cpl().setModifyQp(modify)).getError().getMessage()).contains("dlid");
    modify.setAttributes(rtr(a.getIpAddress(), peer.getQpn()));
    assertThat(host.ask(a, 0, cpl().setModifyQp(modify)).getQpn()).isEqualTo(bound.getQpn());

    rig.post(peer, write(1, Mr.getDefaultInstance(), 0), write(2, Mr.getDefaultInstance(), 0));
    rig.expect(peer, "1:SUCCESS", "2:SUCCESS");
    expectEvent(end, QpEvent.Kind.COMM_EST);
    host.ask(
        a,
        0,
        cpl().setUnbindQp(UnbindQp.newBuilder().setCookie(1).setConnection(end.connection())));
    assertThat(rig.get(bound).getState()).isEqualTo(Qp.State.ERR);
  }

  private Mad sendMad(AdapterEntry from, AdapterEntry to, CmMessage message) {
    var data = ByteString.copyFrom(new CmMad(1, message).encode());
    Mad mad = Mad.newBuilder().setPort(1).setLid(to.getIpAddress()).setData(data).build();
    host.send(from, 0, cpl().setTxMad(mad));
    return mad;
  }

  private List<Boolean> establishedForANewHost(AdapterEntry adapter) {
    return new ScriptedHost(rig.channel)
        .state().getTidsList().stream()
            .filter(held -> held.getAdapterUid() == adapter.getUid())
            .map(WorkerState.Tid::getEstablished)
            .toList();
  }

  private void expectEvent(End end, QpEvent.Kind kind) {
    assertThat(host.expect(end, CplCase.QP_EVENT).getQpEvent())
        .isEqualTo(QpEvent.newBuilder().setConnection(end.connection()).setKind(kind).build());
  }
}
