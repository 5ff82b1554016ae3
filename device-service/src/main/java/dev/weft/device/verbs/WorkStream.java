package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.StreamWorkRequest;
import dev.weft.kit.error.ApiException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The loop's side of a stream of work on one QP. It posts a batch as room allows, and holds the
 * completions until the caller takes them. Once it has closed, they go to the QP's CQs.
 */
public final class WorkStream implements Poster {
  /** With this many completions untaken, it posts no more. */
  private static final int MAX_UNTAKEN = 4_096;

  private final QueuePair qp;
  private final Consumer<WorkRequest> checkSend;
  private final Runnable checkReceive;
  private final Completions done = new Completions();
  private final Runnable turnTask = this::turn;
  private StreamWorkRequest batch = StreamWorkRequest.getDefaultInstance();
  private int postedOfBatch;
  private long posted;
  private int sending;
  private int receiving;
  private CompletableFuture<Boolean> batchPosted = CompletableFuture.completedFuture(true);
  private @Nullable CompletableFuture<List<Completion>> taker;
  private @Nullable ApiException failure;
  private boolean finishing;
  private boolean closed;
  private boolean turnQueued;

  /** The checks refuse work that the QP cannot take in its present state. */
  public WorkStream(QueuePair qp, Consumer<WorkRequest> checkSend, Runnable checkReceive) {
    this.qp = qp;
    this.checkSend = checkSend;
    this.checkReceive = checkReceive;
  }

  /** Takes a batch once the last is posted. The future says whether all of this one was. */
  public void offer(StreamWorkRequest next, CompletableFuture<Boolean> whenPosted) {
    batch = next;
    postedOfBatch = 0;
    batchPosted = whenPosted;
    turn();
  }

  /** Says that no more batches come, and why if that is an error. */
  public void finish(@Nullable ApiException why) {
    finishing = true;
    if (why != null) {
      fail(why);
    }
    turn();
  }

  /** Answers as soon as there are completions, or with none once all the work is over. */
  public void take(CompletableFuture<List<Completion>> answer) {
    taker = answer;
    turn();
  }

  public void close() {
    closed = true;
    batchPosted.complete(false);
    while (!done.isEmpty()) {
      WorkRequest untaken = done.remove();
      untaken.queue().report(untaken);
    }
  }

  @Override
  public void completed(WorkRequest request) {
    count(request, -1);
    if (closed || !request.isReported()) {
      request.queue().report(request);
    } else {
      done.add(request);
    }
    turnSoon();
  }

  @Override
  public void discarded(WorkRequest request) {
    fail(Errors.wrongState(qp.name() + " was reset or deleted, and its work is gone."));
    turnSoon();
  }

  private void turnSoon() {
    if (!turnQueued && !closed) {
      turnQueued = true;
      qp.verbs.loop.execute(turnTask);
    }
  }

  private void turn() {
    turnQueued = false;
    if (taker != null && !done.isEmpty()) {
      done.handOver(MAX_UNTAKEN, taker);
      taker = null;
    }
    try {
      if (!closed && failure == null && !batchPosted.isDone() && postBatch()) {
        batchPosted.complete(true);
      }
    } catch (ApiException e) {
      fail(e.prefixed("Request " + posted + " of the stream: "));
    }
    if (closed || failure != null) {
      batchPosted.complete(false);
    }
    if (taker != null && done.isEmpty()) {
      if (failure != null) {
        taker.completeExceptionally(failure);
      } else if (finishing && sending + receiving == 0) {
        taker.complete(List.of());
      }
    }
  }

  /** Says whether it reached the batch's end. */
  private boolean postBatch() {
    if (qp.deleted) {
      throw qp.verbs.qps().missing(qp.shape.id());
    }
    int receives = batch.getReceivesCount();
    for (; postedOfBatch < receives + batch.getSendsCount(); postedOfBatch++, posted++) {
      boolean isReceive = postedOfBatch < receives;
      WorkQueue queue = isReceive ? qp.receives() : qp.sends();
      // It waits only for room that its own work will make.
      boolean roomComes = (isReceive ? receiving : sending) > 0 || !done.isEmpty();
      if (awaitsReader(queue) || (queue.isFull() && roomComes)) {
        return false;
      }
      WorkRequest request =
          isReceive
              ? checked(batch.getReceives(postedOfBatch))
              : checked(batch.getSends(postedOfBatch - receives));
      request.poster = this;
      qp.post(queue, request);
      count(request, 1);
    }
    return true;
  }

  /** What a caller leaves behind goes to the CQ, so what it has not read must not overflow that. */
  private boolean awaitsReader(WorkQueue queue) {
    return done.size() >= MAX_UNTAKEN
        || (!done.isEmpty() && done.size() + sending + receiving >= queue.cq().capacity());
  }

  private WorkRequest checked(RecvWr wr) {
    checkReceive.run();
    return qp.prepare(wr);
  }

  private WorkRequest checked(SendWr wr) {
    WorkRequest request = qp.prepare(wr);
    checkSend.accept(request);
    return request;
  }

  private void count(WorkRequest request, int change) {
    if (request.operation == Operation.RECEIVE) {
      receiving += change;
    } else {
      sending += change;
    }
  }

  private void fail(ApiException why) {
    if (failure == null) {
      failure = why.with("posted", Long.toString(posted));
    }
  }
}
