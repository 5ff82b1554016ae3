package dev.weft.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CompletionBatch;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PollCqResponse;
import dev.weft.api.v1.StreamCqRequest;
import io.grpc.Metadata;
import io.grpc.Status;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DrainingTest {
  private static final String CQ = "adapters/a/cqs/c";
  private static final Completion LAST = Completion.newBuilder().setWrId(77).build();

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void whatAWorkerHandsOverAsItsCallIsEndedStillArrives() throws Exception {
    rig.worker.onRequest = call -> call.context().addListener(_ -> handOver(call), Runnable::run);
    var rest =
        rig.http.sendAsync(
            rig.request("/v1/" + CQ + ":poll").POST(BodyPublishers.ofString("{}")).build(),
            BodyHandlers.ofString());
    var grpc =
        CqServiceGrpc.newFutureStub(rig.channel())
            .pollCq(PollCqRequest.newBuilder().setName(CQ).build());
    var stream =
        CqServiceGrpc.newBlockingStub(rig.channel())
            .streamCompletions(StreamCqRequest.newBuilder().setName(CQ).build());
    await().atMost(Duration.ofMinutes(1)).until(() -> rig.worker.calls.size() == 3);

    assertThat(rig.gateway.drain().run(Duration.ofMinutes(1))).isZero();

    assertThat(rest.get().body()).containsPattern("\"wrId\": ?\"77\"");
    assertThat(grpc.get().getCompletionsList()).containsExactly(LAST);
    assertThat(stream.next().getCompletionsList()).containsExactly(LAST);
    assertThatThrownBy(stream::next).hasMessage("UNAVAILABLE: Weft is shutting down.");
  }

  private static void handOver(StandIn.Call call) {
    if (call.request() instanceof PollCqRequest) {
      call.answer(PollCqResponse.newBuilder().addCompletions(LAST).build());
    } else {
      call.grpc().sendMessage(CompletionBatch.newBuilder().addCompletions(LAST).build());
      call.grpc().close(Status.CANCELLED, new Metadata());
    }
  }
}
