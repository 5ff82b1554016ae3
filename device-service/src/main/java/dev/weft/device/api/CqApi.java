package dev.weft.device.api;

import com.google.rpc.Code;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.ListCqsRequest;
import dev.weft.api.v1.ListCqsResponse;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PollCqResponse;
import dev.weft.device.verbs.CompletionQueue;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.verbs.VerbsHooks.Verb;
import dev.weft.device.worker.Adapters;
import dev.weft.device.worker.HostedAdapter;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import io.grpc.Context;
import io.grpc.ServerServiceDefinition;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** CqService: completion queues and their long poll. */
public final class CqApi {
  private static final int DEFAULT_MAX = 16;
  private static final Duration MAX_TIMEOUT = Duration.ofMinutes(5);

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
                    Verb.CREATE_CQ,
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
                    Verb.DESTROY_CQ,
                    change,
                    verbs -> verbs.deleteCq(verbs.cqs().require(q.getName()), q.getForce())))
        .action(CqServiceGrpc.getPollCqMethod(), this::poll)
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
    Duration timeout = timeoutOf(request);
    HostedAdapter adapter = adapters.require(request.getName());
    var answer = new CompletableFuture<List<Completion>>();
    // A caller that goes withdraws its poll, which leaves the completions for the next one.
    Context call = Context.current();
    Context.CancellationListener withdraw =
        _ ->
            answer.completeExceptionally(
                ApiException.of(Code.CANCELLED, "CANCELLED", "The caller has gone."));
    call.addListener(withdraw, Runnable::run);
    CompletionQueue cq =
        adapter.call(
            (verbs, _) -> {
              CompletionQueue found = verbs.cqs().require(request.getName());
              found.poll(request.getMax() == 0 ? DEFAULT_MAX : request.getMax(), answer);
              return found;
            });
    List<Completion> taken = List.of();
    try {
      if (!Waits.within(answer, timeout)) {
        answer.complete(taken);
      }
      taken = Waits.get(answer);
      return PollCqResponse.newBuilder().addAllCompletions(taken).build();
    } finally {
      call.removeListener(withdraw);
      if (taken.isEmpty()) {
        adapter.execute(cq::forgetWithdrawnPolls);
      }
    }
  }

  private static Duration timeoutOf(PollCqRequest request) {
    long seconds = Math.clamp(request.getTimeout().getSeconds(), -1, Integer.MAX_VALUE);
    Duration timeout = Duration.ofSeconds(seconds, request.getTimeout().getNanos());
    if (timeout.isNegative() || timeout.compareTo(MAX_TIMEOUT) > 0) {
      throw Errors.invalid("INVALID_TIMEOUT", "timeout must be from 0s to 300s.");
    }
    return timeout;
  }
}
