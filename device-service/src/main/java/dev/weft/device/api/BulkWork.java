package dev.weft.device.api;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CompletionBatch;
import dev.weft.api.v1.RepeatRequest;
import dev.weft.api.v1.RepeatResponse;
import dev.weft.api.v1.StreamWorkRequest;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Repeater;
import dev.weft.device.verbs.WorkStream;
import dev.weft.device.worker.Adapters;
import dev.weft.device.worker.HostedAdapter;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Inflow;
import dev.weft.kit.rpc.Outflow;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The calls that keep a QP busy for as long as they last. */
final class BulkWork {
  private static final Duration DEFAULT_DURATION = Duration.ofSeconds(60);
  private static final Duration TIME_TO_DRAIN = Duration.ofSeconds(1);

  private final Adapters adapters;

  BulkWork(Adapters adapters) {
    this.adapters = adapters;
  }

  RepeatResponse repeat(RepeatRequest request) {
    Duration duration =
        request.hasDuration()
            ? Waiting.checked("duration", request.getDuration())
            : DEFAULT_DURATION;
    HostedAdapter adapter = adapters.require(request.getName());
    Repeater run =
        adapter.call(
            (verbs, engine) -> {
              QueuePair qp = verbs.qps().require(request.getName());
              return new Repeater(qp, request, send -> engine.checkSend(qp, send));
            });
    try (var waiting = new Waiting<>(run.outcome())) {
      try {
        var _ = Waits.within(waiting.answer, duration);
      } finally {
        adapter.execute(run::stop);
      }
      return Waits.within(waiting.answer, TIME_TO_DRAIN)
          ? waiting.get()
          : adapter.call((_, _) -> run.report());
    }
  }

  void stream(Inflow<StreamWorkRequest> batches, Outflow<CompletionBatch> out) throws IOException {
    StreamWorkRequest first = batches.next();
    if (first == null || first.getName().isEmpty()) {
      throw Errors.invalid("INVALID_FIELD", "name: the first message must name a QP.");
    }
    HostedAdapter adapter = adapters.require(first.getName());
    WorkStream work =
        adapter.call(
            (verbs, engine) -> {
              QueuePair qp = verbs.qps().require(first.getName());
              return new WorkStream(
                  qp, send -> engine.checkSend(qp, send), () -> engine.checkReceive(qp));
            });
    Thread.startVirtualThread(() -> feed(adapter, work, first, batches));
    try {
      while (true) {
        out.awaitRoom();
        try (var waiting = new Waiting<List<Completion>>()) {
          adapter.execute(() -> work.take(waiting.answer));
          if (waiting.get().isEmpty()) {
            return;
          }
          out.send(CompletionBatch.newBuilder().addAllCompletions(waiting.get()).build());
        }
      }
    } finally {
      adapter.execute(work::close);
    }
  }

  private static void feed(
      HostedAdapter adapter,
      WorkStream work,
      StreamWorkRequest first,
      Inflow<StreamWorkRequest> rest) {
    try {
      for (StreamWorkRequest next = first; next != null; next = rest.next()) {
        StreamWorkRequest batch = next;
        if (!batch.getName().isEmpty() && !batch.getName().equals(first.getName())) {
          throw Errors.invalid(
              "INVALID_FIELD", "name: a stream serves one QP. Open another for the next.");
        }
        var posted = new CompletableFuture<Boolean>();
        adapter.execute(() -> work.offer(batch, posted));
        if (!Waits.get(posted)) {
          return;
        }
      }
      adapter.execute(() -> work.finish(null));
    } catch (ApiException refusal) {
      adapter.execute(() -> work.finish(refusal));
    } catch (IOException callEnded) {
      adapter.execute(work::close);
    }
  }
}
