package dev.weft.device;

import static dev.weft.device.Rig.refused;
import static dev.weft.device.Work.randomBytes;
import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Completion.Status;
import dev.weft.api.v1.GetTransportCountersRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.RepeatRequest;
import dev.weft.api.v1.RepeatResponse;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.TransportCounters;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.resource.Times;
import io.grpc.Context;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RepeatTest extends WithWorker {
  private static final long ENDLESS = Long.MAX_VALUE;

  @ParameterizedTest
  @EnumSource(names = {"IB", "IWARP"})
  void everyRequestIsCarriedOutAndNoneReachesTheCq(AdapterModel model) {
    Rig.Link link = rig.link(model);
    byte[] data = randomBytes(1, 5_000);
    Mr source = rig.mr(link.a(), data);
    Mr target = rig.mr(link.b(), data.length);
    Mr back = rig.mr(link.a(), data.length);

    RepeatResponse writes = run(link.qa(), write(1, target, 0, sge(source, 0, 5_000)), 3_000);
    RepeatResponse reads = run(link.qa(), read(1, target, 0, sge(back, 0, 5_000)), 500);

    assertThat(List.of(writes.getCompleted(), reads.getCompleted())).containsExactly(3_000L, 500L);
    assertThat(writes.getStatus()).isEqualTo(Status.SUCCESS);
    assertThat(counters(link.b()).getRxWriteRequests()).isBetween(3_000L, 3_001L); // iWARP's RTR
    assertThat(rig.read(back)).isEqualTo(data);
    assertThat(writes.getBytesPerSecond()).isEqualTo(writes.getRequestsPerSecond() * 5_000);
    RepeatResponse.Latency latency = writes.getLatency();
    assertThat(
            Stream.of(latency.getMin(), latency.getP50(), latency.getP99(), latency.getMax())
                .map(Times::duration))
        .isSorted()
        .allMatch(span -> span.isPositive());
    rig.expect(link.qa());
  }

  @ParameterizedTest
  @EnumSource(names = {"IB", "IWARP"})
  void oneReceiveTakesAsManySendsAsItsTimes(AdapterModel model) {
    Rig.Link link = rig.link(model);
    Mr source = rig.mr(link.a(), 64);
    Mr inbox = rig.mr(link.b(), 64);
    rig.postRecv(link.qb(), recv(7, sge(inbox, 0, 64)).toBuilder().setTimes(2_000).build());

    assertThat(run(link.qa(), send(1, sge(source, 0, 64)), 1_999).getCompleted()).isEqualTo(1_999);
    rig.expect(link.qb());
    rig.post(link.qa(), send(2, sge(source, 0, 64)));

    rig.expect(link.qb(), "7:SUCCESS");
  }

  @Test
  void theFirstFailureEndsItAndIsNamed() {
    Rig.Link link = rig.link(AdapterModel.IB);
    Mr source = rig.mr(link.a(), 8);
    Mr target = rig.mr(link.b(), 4);

    RepeatResponse run = run(link.qa(), write(1, target, 0, sge(source, 0, 8)), 1_000);

    assertThat(run.getCompleted()).isZero();
    assertThat(run.getStatus()).isEqualTo(Status.REM_ACCESS_ERR);
    assertThat(run.getFailure()).contains("rkey");
    rig.expect(link.qa());
    refused("WRONG_QP_STATE", "EINVAL", () -> run(link.qa(), send(1), 1));
  }

  @Test
  void theUsersOwnWorkGoesOnBesideItAndItStopsWhenItsCallerLeaves() throws Exception {
    Rig.Link link = rig.link(AdapterModel.IB);
    Mr target = rig.mr(link.b(), 8);
    SendWr.Builder write = write(1, target, 0, sge(rig.mr(link.a(), 8), 0, 8));
    try (var call = Context.current().withCancellation()) {
      var _ =
          CompletableFuture.runAsync(
              call.wrap(
                  () -> {
                    var _ = run(link.qa(), write, ENDLESS);
                  }));
      Rig.waitFor(() -> counters(link.b()).getRxWriteRequests() > 0);
      rig.post(link.qa(), write.clone().setWrId(5));
      rig.expect(link.qa(), "5:SUCCESS");
    }
    Rig.waitFor(
        () -> {
          long before = counters(link.b()).getRxWriteRequests();
          rig.post(link.qa(), write.clone().setWrId(6));
          rig.expect(link.qa(), "6:SUCCESS");
          return counters(link.b()).getRxWriteRequests() == before + 1;
        });
  }

  @Test
  void itsDurationBoundsItEvenIfNothingCompletes() {
    Rig.Link link = rig.link(AdapterModel.IB);
    var request = request(link.qa(), send(1), ENDLESS).setDepth(3);
    request.getDurationBuilder().setNanos(1_000_000);

    assertThat(rig.qps.repeat(request.build()).getOutstanding()).isEqualTo(3);

    refused("LIMIT_EXCEEDED", "EINVAL", () -> rig.qps.repeat(request.setDepth(1_025).build()));
    request.getDurationBuilder().setSeconds(301);
    refused("INVALID_TIMEOUT", "EINVAL", () -> rig.qps.repeat(request.build()));
  }

  @Test
  void deletingItsQpEndsIt() {
    Rig.Link link = rig.link(AdapterModel.IB);
    var run = CompletableFuture.supplyAsync(() -> run(link.qa(), send(1), 10));
    Rig.waitFor(() -> counters(link.b()).getOutOfBuffer() > 0);

    rig.delete(link.qa(), true);

    assertThat(run.join().getFailure()).isEqualTo("Its QP was reset or deleted.");
  }

  private static RepeatResponse run(Qp qp, SendWr.Builder request, long count) {
    return rig.qps.repeat(request(qp, request, count).build());
  }

  private static RepeatRequest.Builder request(Qp qp, SendWr.Builder request, long count) {
    return RepeatRequest.newBuilder().setName(qp.getName()).setRequest(request).setCount(count);
  }

  private static TransportCounters counters(AdapterEntry adapter) {
    return rig.qps.getTransportCounters(
        GetTransportCountersRequest.newBuilder()
            .setName(adapter.getName() + "/transportCounters")
            .build());
  }
}
