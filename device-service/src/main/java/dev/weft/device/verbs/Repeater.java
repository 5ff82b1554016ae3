package dev.weft.device.verbs;

import com.google.protobuf.Duration;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.RepeatRequest;
import dev.weft.api.v1.RepeatResponse;
import dev.weft.kit.error.ApiException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * One run of {@code :repeat}. It posts the same few requests again as they complete, a batch in
 * each of its turns on the loop, so it allocates nothing for each and holds nobody up.
 */
public final class Repeater implements Poster {
  private static final int DEFAULT_DEPTH = 128;
  private static final int SIGNIFICANT_DIGITS = 2;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private final QueuePair qp;
  private final WorkRequest pattern;
  private final Consumer<WorkRequest> check;
  private final long budgetBytes;
  private final Completions idle = new Completions();
  private final Completions done = new Completions();
  private final Histogram latencies = new Histogram(SIGNIFICANT_DIGITS);
  private final CompletableFuture<RepeatResponse> outcome = new CompletableFuture<>();
  private final Runnable turnTask = this::turn;
  private final long startNanos;
  private long lastSuccessNanos;
  private long toPost;
  private int outstanding;
  private boolean turnQueued;
  private Completion.Status status = Completion.Status.SUCCESS;
  private String failure = "";
  private @Nullable ApiException refusal;

  /**
   * Checks a request and starts on it.
   *
   * @param check refuses work that the QP cannot take in its present state
   */
  public Repeater(QueuePair qp, RepeatRequest request, Consumer<WorkRequest> check) {
    this.qp = qp;
    this.check = check;
    int room = qp.sends().capacity();
    if (request.getDepth() > room) {
      throw Errors.invalid(
          "LIMIT_EXCEEDED",
          "depth is %d, but the QP's maxSendWr is %d.".formatted(request.getDepth(), room));
    }
    pattern = qp.prepare(request.getRequest());
    if (qp.state() != Qp.State.RTS) {
      throw notReady();
    }
    check.accept(pattern);
    pattern.copyInline(qp.memory());
    pattern.poster = this;
    toPost = request.getCount();
    int depth = request.getDepth() == 0 ? Math.min(DEFAULT_DEPTH, room) : request.getDepth();
    budgetBytes = (long) depth * pattern.footprint();
    qp.verbs.budget.take(budgetBytes);
    for (int i = 0; i < depth; i++) {
      idle.add(pattern.copy(true));
    }
    startNanos = System.nanoTime();
    lastSuccessNanos = startNanos;
    turn();
  }

  /** Completes once nothing is outstanding. Any thread may wait for it. */
  public CompletableFuture<RepeatResponse> outcome() {
    return outcome;
  }

  /** Posts no more. What is outstanding goes on. */
  public void stop() {
    toPost = 0;
  }

  /** Says how it has fared so far. */
  public RepeatResponse report() {
    long completed = latencies.getTotalCount();
    long elapsed = lastSuccessNanos - startNanos;
    double rate = elapsed == 0 ? 0 : (double) completed * NANOS_PER_SECOND / elapsed;
    return RepeatResponse.newBuilder()
        .setCompleted(completed)
        .setElapsed(nanos(elapsed))
        .setRequestsPerSecond(rate)
        .setBytesPerSecond(rate * pattern.length())
        .setLatency(
            RepeatResponse.Latency.newBuilder()
                .setMin(percentile(0))
                .setP50(percentile(50))
                .setP90(percentile(90))
                .setP99(percentile(99))
                .setP999(percentile(99.9))
                .setMax(percentile(100)))
        .setStatus(status)
        .setFailure(failure)
        .setOutstanding(outstanding)
        .build();
  }

  @Override
  public void completed(WorkRequest request) {
    done.add(request);
    if (!turnQueued) {
      turnQueued = true;
      qp.verbs.loop.execute(turnTask);
    }
  }

  @Override
  public void discarded(WorkRequest request) {
    request.status = Completion.Status.WR_FLUSH_ERR;
    request.flushReason = "Its QP was reset or deleted.";
    completed(request);
  }

  private void turn() {
    turnQueued = false;
    long now = System.nanoTime();
    while (!done.isEmpty()) {
      reap(done.remove(), now);
    }
    try {
      if (toPost > 0) {
        post(now);
      }
    } catch (ApiException e) {
      refusal = e;
      stop();
    }
    if (outstanding == 0) {
      qp.verbs.budget.give(budgetBytes);
      if (refusal == null) {
        outcome.complete(report());
      } else {
        outcome.completeExceptionally(
            refusal.with("completed", Long.toString(latencies.getTotalCount())));
      }
    }
  }

  private void reap(WorkRequest request, long now) {
    outstanding--;
    request.retire();
    idle.add(request);
    if (request.status == Completion.Status.SUCCESS) {
      latencies.recordValue(now - request.postedAtNanos);
      lastSuccessNanos = now;
    } else if (status == Completion.Status.SUCCESS) {
      status = request.status;
      failure = request.flushReason != null ? request.flushReason : qp.stateReason;
      stop();
    }
  }

  private void post(long now) {
    WorkQueue sends = qp.sends();
    if (qp.isIdle() || qp.deleted) {
      throw notReady();
    }
    if (qp.state() != Qp.State.ERR) { // There, the flush says what went wrong.
      check.accept(pattern);
    }
    if (outstanding == 0 && sends.isFull()) {
      throw sends.refusalAsFull();
    }
    try {
      for (; toPost > 0 && !idle.isEmpty() && !sends.isFull(); toPost--) {
        WorkRequest request = idle.remove();
        request.postedAtNanos = now;
        sends.add(request);
        outstanding++;
      }
    } finally {
      qp.ring(sends);
    }
  }

  private ApiException notReady() {
    return Errors.wrongState(qp.name() + " is not in RTS, which :repeat needs. Connect it first.");
  }

  private Duration percentile(double percent) {
    return nanos(latencies.getValueAtPercentile(percent));
  }

  private static Duration nanos(long nanos) {
    return Duration.newBuilder()
        .setSeconds(nanos / NANOS_PER_SECOND)
        .setNanos((int) (nanos % NANOS_PER_SECOND))
        .build();
  }
}
