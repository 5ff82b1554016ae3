package dev.weft.device;

import static dev.weft.device.Rig.refused;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.rts;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.AsyncEventServiceGrpc;
import dev.weft.api.v1.CreatePdRequest;
import dev.weft.api.v1.CreateSrqRequest;
import dev.weft.api.v1.DeletePdRequest;
import dev.weft.api.v1.DeleteSrqRequest;
import dev.weft.api.v1.GetSrqRequest;
import dev.weft.api.v1.ListAsyncEventsRequest;
import dev.weft.api.v1.ModifySrqRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.PostSrqRecvRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.Srq;
import dev.weft.api.v1.SrqServiceGrpc;
import dev.weft.device.worker.AdapterModel;
import dev.weft.testkit.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.Test;

class SrqTest extends WithWorker {
  private final AdapterEntry a = rig.fabric.add(AdapterModel.IB);
  private final AdapterEntry b = rig.fabric.add(AdapterModel.IB);
  private final Srq srq = srqs().createSrq(request().setMaxWr(4).build());

  @Test
  void eachQpTakesTheOldestReceiveAndCompletesItInItsOwnCq() {
    Qp first = user();
    Qp second = user();
    Mr inbox = rig.mr(b, 2);
    Mr letters = rig.mr(a, new byte[] {7, 8});
    post(recv(1, sge(inbox, 0, 1)), recv(2, sge(inbox, 1, 1)));

    rig.post(peerOf(second), send(0, sge(letters, 0, 1)));
    rig.expect(second, "1:SUCCESS");
    rig.post(peerOf(first), send(0, sge(letters, 1, 1)));
    rig.expect(first, "2:SUCCESS");

    assertThat(rig.read(inbox)).containsExactly(7, 8);
    refused("QP_HAS_SRQ", "EINVAL", () -> rig.postRecv(first, recv(3)));
  }

  @Test
  void aReceiveWithTimesIsSharedToo() {
    Qp qp = user();
    post(recv(1).toBuilder().setTimes(3).build(), recv(2));
    rig.post(peerOf(qp), send(0), send(0), send(0), send(0));
    rig.expect(qp, "1:SUCCESS", "2:SUCCESS");
  }

  @Test
  void aQpThatFailsSaysSoAndFlushesNoneOfItsReceives() {
    Qp qp = user();
    var _ = peerOf(qp);
    post(recv(1));

    rig.modify(qp, Qp.State.ERR);

    rig.expect(qp);
    assertThat(get().getPosted()).isEqualTo(1);
    var all = ListAsyncEventsRequest.newBuilder().setParent(b.getName()).build();
    assertThat(
            AsyncEventServiceGrpc.newBlockingStub(rig.channel)
                .listAsyncEvents(all)
                .getAsyncEventsList())
        .singleElement()
        .returns(AsyncEvent.Type.QP_LAST_WQE_REACHED, AsyncEvent::getType)
        .returns(qp.getName(), AsyncEvent::getResource);
  }

  @Test
  void itsSizeBoundsItsReceivesAndItsLimit() {
    var refusal =
        refused("QUEUE_FULL", "ENOMEM", () -> post(recv(1), recv(2), recv(3), recv(4), recv(5)));
    assertThat(refusal.metadata("posted")).isEqualTo("4");
    refused("SRQ_TOO_SMALL", "EINVAL", () -> srqs().modifySrq(modify().setMaxWr(3).build()));
    refused("LIMIT_EXCEEDED", "EINVAL", () -> srqs().modifySrq(modify().setLimit(5).build()));
    srqs().modifySrq(modify().setMaxWr(5).build());
    post(recv(5));
  }

  @Test
  void itHoldsItsPdAndItsQpsHoldIt() {
    String pd =
        rig.memory.createPd(CreatePdRequest.newBuilder().setParent(b.getName()).build()).getName();
    String other = srqs().createSrq(request().setPd(pd).build()).getName();
    var qp = Rig.qpRequest(b).setSrq(other);
    refused("SRQ_IN_OTHER_PD", "EINVAL", () -> rig.qps.createQp(qp.build()));
    var deletePd = DeletePdRequest.newBuilder().setName(pd);
    refused("PD_IN_USE", "EBUSY", () -> rig.memory.deletePd(deletePd.build()));
    rig.qps.createQp(qp.setPd(pd).build());
    var delete = DeleteSrqRequest.newBuilder().setName(other).build();
    refused("SRQ_IN_USE", "EBUSY", () -> srqs().deleteSrq(delete));

    rig.memory.deletePd(deletePd.setForce(true).build());

    refused("SRQ_NOT_FOUND", "", () -> srqs().deleteSrq(delete));
    assertThat(rig.qpsOf(b)).isEmpty();
  }

  @Test
  void itAndItsEventsSurviveARestartButItsReceivesDoNot() {
    Qp qp = user();
    rig.modify(qp, Qp.State.INIT, Work.init());
    rig.modify(qp, Qp.State.ERR);
    Srq limited = srqs().modifySrq(modify().setLimit(2).build());
    post(recv(1));

    rig.stop();
    rig.start();

    assertThat(get()).isEqualTo(limited);
    assertThat(rig.get(qp).getSrq()).isEqualTo(srq.getName());
    String sql = "select type from device.events where resource = '" + qp.getName() + "'";
    assertThat(TestDatabase.query(rig.database, sql)).containsExactly("QP_LAST_WQE_REACHED");
  }

  private Qp user() {
    return rig.qps.createQp(Rig.qpRequest(b).setSrq(srq.getName()).build());
  }

  private Qp peerOf(Qp user) {
    Qp peer = rig.qp(a);
    rig.wire(peer, b, user, rts());
    rig.wire(user, a, peer, rts());
    return peer;
  }

  private void post(RecvWr... receives) {
    srqs()
        .postSrqRecv(
            PostSrqRecvRequest.newBuilder()
                .setName(srq.getName())
                .addAllRequests(List.of(receives))
                .build());
  }

  private Srq get() {
    return srqs().getSrq(GetSrqRequest.newBuilder().setName(srq.getName()).build());
  }

  private CreateSrqRequest.Builder request() {
    return CreateSrqRequest.newBuilder().setParent(b.getName());
  }

  private ModifySrqRequest.Builder modify() {
    return ModifySrqRequest.newBuilder().setName(srq.getName());
  }

  private static SrqServiceGrpc.SrqServiceBlockingStub srqs() {
    return SrqServiceGrpc.newBlockingStub(rig.channel);
  }
}
