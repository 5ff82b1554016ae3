package dev.weft.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.weft.api.internal.v1.CheckReadyRequest;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Token;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RoutingTest {
  private static final String POLL =
      "POST /v1/adapters/a/cqs/1:poll HTTP/1.1\r\nHost: localhost\r\n";

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aMissingAdapterOrWorkerIsNamed() throws Exception {
    assertThat(rig.get("/v1/adapters/x/qps").refusal(404, "ADAPTER_NOT_FOUND"))
        .contains("adapters/x");
    assertThat(rig.get("/v1/adapters/stranded/qps").refusal(503, "WORKER_ABSENT"))
        .contains("workers/w1");
    assertThat(refusal("adapters/x/cqs/1").reason()).isEqualTo("ADAPTER_NOT_FOUND");
    assertThat(refusal("").getMessage()).isEqualTo("name: value is required.");
    rig.worker.stop();
    assertThat(refusal("adapters/a/cqs/1").getMessage()).contains("adapters/a is on workers/w0");
  }

  @Test
  void aServiceIsNamedWhileDownAndUsedAsSoonAsItIsBack() throws Exception {
    for (int round = 0; round < 5; round++) {
      rig.cm.stop();
      for (int i = 0; i < 3; i++) {
        assertThat(rig.get("/v1/listeners").refusal(503, "CM_SERVICE_UNAVAILABLE"))
            .startsWith("The connection manager cannot be reached");
      }
      rig.cm.start(Token.NONE);
      assertThat(rig.get("/v1/listeners").status()).isEqualTo(200);
    }
  }

  @Test
  void workersAreReachedWhileTheFabricServiceIsDown() throws Exception {
    rig.fabric.stop();
    rig.get("/v1/fabrics").refusal(503, "FABRIC_SERVICE_UNAVAILABLE");
    assertThat(rig.get("/v1/adapters/a/qps").status()).isEqualTo(200);
  }

  @Test
  void aServiceWithAnotherTokenIsNotBlamedOnTheCaller() throws Exception {
    rig.cm.stop();
    rig.get("/v1/listeners").refusal(503, "CM_SERVICE_UNAVAILABLE");
    rig.cm.start(Token.of("another-token-0123456789"));
    rig.get("/v1/listeners").refusal(503, "TOKEN_MISMATCH");
  }

  @Test
  void grpcPassesOnErrorDetailsDeadlinesAndCancellation() {
    rig.worker.onRequest =
        call -> call.refuse(ApiException.unavailable("BUSY", "No.").withErrno("EBUSY"));
    assertThat(refusal("adapters/a/cqs/1").metadata("errno")).isEqualTo("EBUSY");

    rig.worker.onRequest = _ -> {};
    var answer =
        CqServiceGrpc.newFutureStub(rig.channel())
            .withDeadlineAfter(Duration.ofHours(1))
            .pollCq(PollCqRequest.newBuilder().setName("adapters/a/cqs/1").build());
    await().until(() -> rig.worker.calls.size() == 2);
    var context = rig.worker.calls.getLast().context();
    assertThat(context.getDeadline().timeRemaining(TimeUnit.MINUTES)).isBetween(55L, 60L);
    assertThat(context.isCancelled()).isFalse();
    answer.cancel(true);
    await().until(context::isCancelled);
  }

  @Test
  void anHttpClientThatLeavesCancelsItsCall() throws Exception {
    rig.worker.onRequest = _ -> {};
    for (String rest : new String[] {"\r\n", "Content-Length: 2\r\n\r\n{}"}) {
      rig.worker.calls.clear();
      try (Socket _ = rig.open(POLL + rest)) {
        await().until(() -> rig.worker.calls.size() == 1);
        assertStillRunning();
      }
      await().until(rig.worker.calls.getFirst().context()::isCancelled);
    }
  }

  @Test
  void aPipelinedRequestIsNotTakenForALeavingClient() throws Exception {
    rig.worker.onRequest = _ -> {};
    try (Socket socket = rig.open(POLL + "\r\n")) {
      await().until(() -> rig.worker.calls.size() == 1);
      String next = "GET /v1/nothing HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
      socket.getOutputStream().write(next.getBytes(StandardCharsets.UTF_8));
      assertStillRunning();
      StandIn.Call poll = rig.worker.calls.getFirst();
      poll.answer(StandIn.emptyAnswer(poll.rpc()));
      assertThat(socket.getInputStream())
          .asString(StandardCharsets.UTF_8)
          .containsSubsequence("HTTP/1.1 200", "HTTP/1.1 404", "/v1/nothing");
    }
  }

  @Test
  void internalServicesAreNotExposed() {
    var stub = TelemetryServiceGrpc.newBlockingStub(rig.channel());
    assertThatThrownBy(() -> stub.checkReady(CheckReadyRequest.getDefaultInstance()))
        .hasMessageStartingWith("UNIMPLEMENTED");
  }

  private void assertStillRunning() {
    await()
        .during(Duration.ofMillis(400))
        .until(() -> !rig.worker.calls.getFirst().context().isCancelled());
  }

  private ApiException refusal(String cq) {
    var stub = CqServiceGrpc.newBlockingStub(rig.channel());
    return ApiException.from(
        catchThrowable(() -> stub.pollCq(PollCqRequest.newBuilder().setName(cq).build())));
  }
}
