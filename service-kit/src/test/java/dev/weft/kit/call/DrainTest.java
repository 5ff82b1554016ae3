package dev.weft.kit.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.api.internal.v1.LeaseServiceGrpc;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.api.internal.v1.WorkerServiceGrpc;
import dev.weft.api.v1.Amso1100ServiceGrpc;
import dev.weft.api.v1.Cq;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.GetCqRequest;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PollCqResponse;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import io.grpc.Server;
import io.grpc.ServerInterceptors;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DrainTest {
  private static final String TARGET = Channels.IN_PROCESS + "drained";

  private final Drain drain = new Drain();
  private final BlockingQueue<StreamObserver<Cq>> gets = new LinkedBlockingQueue<>();
  private final Channels channels = new Channels(Token.NONE);
  private final Server server =
      Channels.serveInProcess(TARGET, List.of(ServerInterceptors.intercept(new Slow(), drain)));
  private final CqServiceGrpc.CqServiceFutureStub cqs =
      CqServiceGrpc.newFutureStub(channels.to(TARGET));

  /** It answers only when the test does. */
  private final class Slow extends CqServiceGrpc.CqServiceImplBase {
    @Override
    public void getCq(GetCqRequest request, StreamObserver<Cq> answer) {
      gets.add(answer);
    }

    @Override
    public void pollCq(PollCqRequest request, StreamObserver<PollCqResponse> answer) {}
  }

  @AfterEach
  void stop() {
    channels.close();
    server.shutdownNow();
  }

  private static void assertEnds(Future<?> call, String reason) {
    assertThatThrownBy(call::get)
        .satisfies(failure -> assertThat(ApiException.from(failure).reason()).isEqualTo(reason));
  }

  @Test
  void aCallInFlightFinishesWhileALongPollEndsAndANewCallIsRefused() throws Exception {
    var get = cqs.getCq(GetCqRequest.getDefaultInstance());
    var poll = cqs.pollCq(PollCqRequest.getDefaultInstance());
    await().until(() -> drain.inFlight() == 2);

    var cut = new FutureTask<>(() -> drain.run(Duration.ofMinutes(5)));
    Thread.startVirtualThread(cut);

    assertEnds(poll, "SHUTTING_DOWN");
    assertEnds(cqs.getCq(GetCqRequest.getDefaultInstance()), "SHUTTING_DOWN");
    assertThat(cut).isNotDone();
    StreamObserver<Cq> answer = gets.take();
    answer.onNext(Cq.newBuilder().setName("late").build());
    answer.onCompleted();
    assertThat(get.get().getName()).isEqualTo("late");
    assertThat(cut.get()).isZero();
    assertThat(gets).isEmpty();
  }

  @Test
  void aCallThatOutlastsTheLimitHasAnUnknownOutcomeAndItsAnswerIsDropped() throws Exception {
    var get = cqs.getCq(GetCqRequest.getDefaultInstance());
    StreamObserver<Cq> answer = gets.take();

    assertThat(drain.run(Duration.ofMillis(50))).isOne();

    answer.onNext(Cq.getDefaultInstance());
    answer.onCompleted();
    assertEnds(get, "OUTCOME_UNKNOWN");
  }

  @Test
  void aCallerThatLeftIsNotWaitedFor() throws Exception {
    var get = cqs.getCq(GetCqRequest.getDefaultInstance());
    var _ = gets.take();
    get.cancel(true);

    assertThat(drain.run(Duration.ofMinutes(5))).isZero();
  }

  @Test
  void aFileIsWaitedForAndAnEndlessStreamIsNot() {
    assertThat(CallKind.of(FabricServiceGrpc.getImportFabricMethod())).isEqualTo(CallKind.FINITE);
    assertThat(CallKind.of(TelemetryServiceGrpc.getScrapeMethod())).isEqualTo(CallKind.FINITE);
    assertThat(
            List.of(
                CqServiceGrpc.getStreamCompletionsMethod(),
                CqServiceGrpc.getWaitCqMethod(),
                Amso1100ServiceGrpc.getReceiveAmso1100FramesMethod()))
        .map(CallKind::of)
        .containsOnly(CallKind.OPEN_ENDED);
    assertThat(
            List.of(
                WorkerServiceGrpc.getJoinMethod(),
                WorkerServiceGrpc.getGetPathMethod(),
                TelemetryServiceGrpc.getReadEventsMethod(),
                LeaseServiceGrpc.getGetTermMethod()))
        .map(CallKind::of)
        .containsOnly(CallKind.EXEMPT);
  }
}
