package dev.weft.device.api;

import dev.weft.api.v1.ArmCqRequest;
import dev.weft.api.v1.ArmCqResponse;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CompletionBatch;
import dev.weft.api.v1.CqNotifications;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.ListCqsRequest;
import dev.weft.api.v1.ListCqsResponse;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PollCqResponse;
import dev.weft.api.v1.StreamCqRequest;
import dev.weft.api.v1.WaitCqRequest;
import dev.weft.device.verbs.CompletionQueue;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.worker.Adapters;
import dev.weft.device.worker.HostedAdapter;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.rpc.Outflow;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** CqService: completion queues, their long polls and their streams. */
public final class CqApi {
  private static final int DEFAULT_MAX = 16;
  private static final int STREAM_BATCH = 1_024;
  private static final Duration FOR_EVER = Duration.ofNanos(Long.MAX_VALUE);

  private final Adapters adapters;

  public CqApi(Adapters adapters) {
    this.adapters = adapters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(CqServiceGrpc.getServiceDescriptor())
        .change(
            CqServiceGrpc.getCreateCqMethod(),
            (q, change) ->
                adapters.change(
                    q.getParent(),
                    q,
                    change,
                    (verbs, _) -> verbs.createCq(q.getId(), q.getCqe()).view()))
        .query(
            CqServiceGrpc.getGetCqMethod(),
            q -> adapters.call(q.getName(), verbs -> verbs.cqs().require(q.getName()).view()))
        .query(
            CqServiceGrpc.getListCqsMethod(),
            q -> adapters.call(q.getParent(), verbs -> list(verbs, q)))
        .change(
            CqServiceGrpc.getDeleteCqMethod(),
            (q, change) ->
                adapters.delete(
                    q.getName(),
                    q,
                    change,
                    verbs -> verbs.deleteCq(verbs.cqs().require(q.getName()), q.getForce())))
        .action(CqServiceGrpc.getPollCqMethod(), this::poll)
        .action(
            CqServiceGrpc.getArmCqMethod(), q -> adapters.call(q.getName(), verbs -> arm(verbs, q)))
        .action(CqServiceGrpc.getWaitCqMethod(), this::await)
        .feed(CqServiceGrpc.getStreamCompletionsMethod(), this::streamCompletions)
        .feed(CqServiceGrpc.getStreamNotificationsMethod(), this::streamNotifications)
        .build();
  }

  private static ListCqsResponse list(Verbs verbs, ListCqsRequest request) {
    var page = verbs.cqs().page(request.getPageSize(), request.getPageToken());
    return ListCqsResponse.newBuilder()
        .addAllCqs(page.map(CompletionQueue::view))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private PollCqResponse poll(PollCqRequest request) {
    Duration timeout = Waiting.checked("timeout", request.getTimeout());
    int max = request.getMax() == 0 ? DEFAULT_MAX : request.getMax();
    List<Completion> taken =
        find(request.getName()).take((cq, answer) -> cq.poll(max, answer), timeout, List.of());
    return PollCqResponse.newBuilder().addAllCompletions(taken).build();
  }

  private CqNotifications await(WaitCqRequest request) {
    Duration timeout = Waiting.checked("timeout", request.getTimeout());
    return notifications(find(request.getName()), timeout);
  }

  private static ArmCqResponse arm(Verbs verbs, ArmCqRequest request) {
    boolean missed = verbs.cqs().require(request.getName()).arm(request.getSolicitedOnly());
    return ArmCqResponse.newBuilder().setMissedEvents(missed).build();
  }

  /** It takes a batch only when the caller has room, so a slow one leaves the rest in the CQ. */
  private void streamCompletions(StreamCqRequest request, Outflow<CompletionBatch> out)
      throws IOException {
    Found found = find(request.getName());
    List<Completion> batch = List.of();
    while (true) {
      out.send(CompletionBatch.newBuilder().addAllCompletions(batch).build());
      out.awaitRoom();
      batch = found.take((cq, answer) -> cq.poll(STREAM_BATCH, answer), FOR_EVER, List.of());
    }
  }

  private void streamNotifications(StreamCqRequest request, Outflow<CqNotifications> out)
      throws IOException {
    Found found = find(request.getName());
    out.send(CqNotifications.getDefaultInstance());
    while (true) {
      out.awaitRoom();
      out.send(notifications(found, FOR_EVER));
    }
  }

  private static CqNotifications notifications(Found found, Duration timeout) {
    int count = found.take(CompletionQueue::awaitNotifications, timeout, 0);
    return CqNotifications.newBuilder().setNotifications(count).build();
  }

  private Found find(String name) {
    return new Found(adapters.require(name), name);
  }

  /** A CQ as a call's thread sees it. */
  private record Found(HostedAdapter adapter, CompletionQueue cq) {
    Found(HostedAdapter adapter, String name) {
      this(adapter, adapter.<CompletionQueue>call((verbs, _) -> verbs.cqs().require(name)));
    }

    <T> T take(BiConsumer<CompletionQueue, CompletableFuture<T>> ask, Duration timeout, T nothing) {
      T taken = nothing;
      try (var waiting = new Waiting<T>()) {
        var _ =
            adapter.call(
                (_, _) -> {
                  ask.accept(cq, waiting.answer);
                  return true;
                });
        taken = waiting.getOr(timeout, nothing);
        return taken;
      } finally {
        if (taken.equals(nothing)) {
          adapter.execute(cq::forgetWithdrawnCalls);
        }
      }
    }
  }
}
