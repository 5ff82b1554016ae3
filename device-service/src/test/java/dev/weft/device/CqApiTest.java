package dev.weft.device;

import static dev.weft.device.Rig.refused;
import static dev.weft.device.Work.outcomes;
import static dev.weft.device.Work.recv;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Cq;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.CreateCqRequest;
import dev.weft.api.v1.DeleteCqRequest;
import dev.weft.api.v1.ListCqsRequest;
import dev.weft.api.v1.Qp;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.call.Recaller;
import dev.weft.kit.error.ApiException;
import io.grpc.CallOptions;
import io.grpc.stub.ClientCalls;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CqApiTest extends WithWorker {
  private final AdapterEntry a = rig.fabric.add(AdapterModel.IWARP);

  @Test
  void aWaitingPollIsAnsweredByTheNextCompletion() {
    Qp qp = failedQp("");
    var poll = CompletableFuture.supplyAsync(() -> rig.cqs.pollCq(Rig.pollRequest(qp, 300)));
    rig.postRecv(qp, recv(1));
    assertThat(outcomes(poll.join().getCompletionsList())).containsExactly("1:WR_FLUSH_ERR");
    refused("INVALID_TIMEOUT", "EINVAL", () -> rig.cqs.pollCq(Rig.pollRequest(qp, 301)));
  }

  @Test
  void aCallerThatHasGoneTakesNothing() {
    Qp qp = failedQp("");
    refused(
        "DEADLINE_EXCEEDED",
        "",
        () -> rig.cqs.withDeadlineAfter(Duration.ofSeconds(1)).pollCq(Rig.pollRequest(qp, 300)));
    Rig.waitFor(
        () ->
            rig.kit.meters().find("weft.rpc").tags("method", "PollCq", "code", "CANCELLED").timer()
                != null);
    rig.postRecv(qp, recv(1));
    rig.expect(qp, "1:WR_FLUSH_ERR");
  }

  @Test
  void aRecalledPollTakesNothingAndSaysWhyItEnded() {
    Qp qp = failedQp("");
    var gateway = new Recaller();
    var call = rig.channel.newCall(CqServiceGrpc.getPollCqMethod(), CallOptions.DEFAULT);
    var poll =
        ClientCalls.futureUnaryCall(gateway.track(call, rig.channel), Rig.pollRequest(qp, 300));

    Rig.waitFor(() -> !gateway.recall());

    assertThat(ApiException.from(catchThrowable(poll::get)).reason()).isEqualTo("SHUTTING_DOWN");
    rig.postRecv(qp, recv(1));
    rig.expect(qp, "1:WR_FLUSH_ERR");
  }

  @Test
  void aQueueThatOverflowsGivesWhatItHeldAndStaysBroken() {
    Cq cq = rig.cqs.createCq(CreateCqRequest.newBuilder().setParent(a.getName()).setCqe(2).build());
    Qp qp = failedQp(cq.getName());
    rig.postRecv(qp, recv(1), recv(2), recv(3));
    assertThat(list()).containsExactly(cq.toBuilder().setPending(2).setOverrun(true).build());
    rig.expect(qp, "1:WR_FLUSH_ERR", "2:WR_FLUSH_ERR");
    rig.postRecv(qp, recv(4));
    refused("CQ_OVERRUN", "EOVERFLOW", () -> rig.poll(qp, 1));
  }

  @Test
  void aQpsOwnQueueGoesWithItsLastUserAndEndsItsPolls() {
    Qp owner = rig.qp(a);
    Qp guest = failedQp(owner.getSendCq());
    var delete = DeleteCqRequest.newBuilder().setName(owner.getSendCq());
    refused("CQ_IN_USE", "EBUSY", () -> rig.cqs.deleteCq(delete.build()));
    rig.delete(owner, false);
    assertThat(list()).hasSize(1);
    var poll =
        CompletableFuture.runAsync(() -> refused("CQ_NOT_FOUND", "", () -> rig.poll(guest, 1)));

    rig.cqs.deleteCq(delete.setForce(true).build());

    poll.join();
    assertThat(list()).isEmpty();
    assertThat(rig.qpsOf(a)).isEmpty();
  }

  /** Each receive posted on it completes at once. */
  private Qp failedQp(String cq) {
    return rig.modify(rig.qps.createQp(Rig.qpRequest(a).setSendCq(cq).build()), Qp.State.ERR);
  }

  private List<Cq> list() {
    return rig.cqs.listCqs(ListCqsRequest.newBuilder().setParent(a.getName()).build()).getCqsList();
  }
}
