package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.SendWr;
import dev.weft.device.meters.TransportCounter;
import dev.weft.kit.error.ApiException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A QP's send or receive queue. Requests begin in order and complete in order. */
public final class WorkQueue {
  final QueuePair qp;
  private final CompletionQueue cq;
  private final int capacity;
  private @Nullable WorkRequest oldest;
  private @Nullable WorkRequest fresh;
  private @Nullable WorkRequest newest;

  /** The requests that it holds, except hidden ones. */
  private int size;

  private long posted;

  /** The reads and atomics that have begun and not completed. */
  private int fetching;

  /** The slots of completed requests, on a model that frees them only at a poll. */
  private int held;

  /** Those of the held slots that the next completion will free. */
  private int unreported;

  WorkQueue(QueuePair qp, CompletionQueue cq, int capacity) {
    this.qp = qp;
    this.cq = cq;
    this.capacity = capacity;
  }

  /** The request that completes next. */
  public @Nullable WorkRequest oldest() {
    return oldest;
  }

  /** The request that completes next, if the transport has begun it. */
  public @Nullable WorkRequest oldestBegun() {
    return oldest != null && oldest.begun ? oldest : null;
  }

  /** The first request that the transport has not begun. */
  public @Nullable WorkRequest fresh() {
    return fresh;
  }

  /** Marks {@link #fresh} as begun. */
  public void begin() {
    WorkRequest begun = Objects.requireNonNull(fresh);
    begun.begun = true;
    fetching += begun.fetches() ? 1 : 0;
    fresh = begun.next;
  }

  /** The serial of the last request that it took. */
  public long posted() {
    return posted;
  }

  /** Queues a transport's own compare-and-swap, in a reserved slot. No user ever sees it. */
  public void addHidden(long remoteAddress, long compare) {
    append(WorkRequest.hidden(remoteAddress, compare, qp.verbs.limits()));
  }

  /** Completes the oldest request with success. */
  public void succeed(int byteLength) {
    WorkRequest done = Objects.requireNonNull(oldest);
    if (done.opcode() == SendWr.Opcode.RDMA_READ_WITH_INV) {
      var _ = qp.memory().invalidate(done.sges().key(0)); // It fails only if the key is gone.
    }
    if (done.refills > 0) {
      done.refill();
      qp.meters().completed(Completion.Status.SUCCESS);
    } else {
      complete(Completion.Status.SUCCESS, byteLength, null);
    }
  }

  /** Completes a request with an error. Those before it are flushed, to keep the order. */
  public void fail(WorkRequest faulty, Completion.Status status) {
    while (!faulty.equals(oldest)) {
      flushOldest("Its " + faulty.describe() + " failed with " + status + ".");
    }
    complete(status, 0, null);
  }

  public CompletionQueue cq() {
    return cq;
  }

  public int capacity() {
    return capacity;
  }

  /** Says whether a request waits behind a fence. */
  boolean holdsBack(WorkRequest request) {
    return request.isFenced() && fetching > 0;
  }

  /** The slots that are in use. */
  public int occupied() {
    return size + held;
  }

  int size() {
    return size;
  }

  boolean isFull() {
    return occupied() >= capacity;
  }

  ApiException refusalAsFull() {
    return qp.verbs.hooks.queueFull(
        "The queue holds its limit of %d work requests. Wait for one to complete, or make a QP with a larger maxSendWr or maxRecvWr."
            .formatted(capacity));
  }

  /** Queues a new request, and charges it to the worker's budget. */
  void admit(WorkRequest request) {
    if (isFull()) {
      throw refusalAsFull();
    }
    request.queue = this;
    qp.verbs.budget.take(request.footprint());
    request.charge = request.footprint();
    try {
      add(request);
    } catch (ApiException refusal) {
      request.retire();
      throw refusal;
    }
  }

  /** Queues a request for which there is room. */
  void add(WorkRequest request) {
    qp.verbs.hooks.posting(qp, this, request);
    append(request);
  }

  void release(int slots, int budgetBytes) {
    held -= slots;
    if (budgetBytes != 0) {
      qp.verbs.budget.give(budgetBytes);
    }
  }

  /** Queues a request that was posted elsewhere. */
  void append(WorkRequest request) {
    request.enqueue(this);
    if (newest == null) {
      oldest = request;
    } else {
      newest.next = request;
    }
    newest = request;
    if (fresh == null) {
      fresh = request;
    }
    request.serial = ++posted;
    size += request.isHidden() ? 0 : 1;
  }

  void flush(String reason) {
    while (oldest != null) {
      flushOldest(reason);
    }
  }

  /** Forgets every request, with no completions. */
  void discard() {
    for (WorkRequest lost = oldest; lost != null; lost = lost.next) {
      lost.retire();
      if (lost.poster != null) {
        lost.poster.discarded(lost);
      }
    }
    held -= unreported;
    unreported = 0;
    oldest = null;
    fresh = null;
    newest = null;
    size = 0;
    fetching = 0;
  }

  private void flushOldest(String reason) {
    complete(Completion.Status.WR_FLUSH_ERR, 0, reason);
  }

  private void complete(Completion.Status status, int byteLength, @Nullable String flushReason) {
    WorkRequest done = Objects.requireNonNull(oldest);
    oldest = done.next;
    if (!done.begun) {
      fresh = oldest;
    } else if (done.fetches()) {
      fetching--;
    }
    if (oldest == null) {
      newest = null;
    }
    if (done.isHidden()) {
      return;
    }
    size--;
    qp.meters().completed(status);
    if (status != Completion.Status.SUCCESS) {
      if (done.operation == Operation.RECEIVE) {
        qp.count(TransportCounter.RESP_CQE_ERROR);
      } else {
        qp.verbs.counters().sendFailed(status);
      }
    }
    done.status = status;
    done.byteLength = byteLength;
    done.flushReason = flushReason;
    if (qp.verbs.hooks.freesSlotsOnPoll()) {
      held++;
      unreported++;
      if (done.isReported()) {
        done.heldSlots = unreported;
        unreported = 0;
      }
    }
    if (done.poster != null) {
      done.poster.completed(done);
    } else {
      report(done);
    }
  }

  /** Hands a completed request to the CQ, if a user is to see it. */
  void report(WorkRequest done) {
    if (done.isReported()) {
      cq.add(done);
    } else {
      done.retire();
    }
  }
}
