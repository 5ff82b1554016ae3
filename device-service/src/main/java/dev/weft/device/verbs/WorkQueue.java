package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.SendWr;
import dev.weft.device.meters.TransportCounter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A QP's send or receive queue. Requests begin in order and complete in order. */
public final class WorkQueue {
  private final QueuePair qp;
  private final CompletionQueue cq;
  private final int capacity;
  private @Nullable WorkRequest oldest;
  private @Nullable WorkRequest fresh;
  private @Nullable WorkRequest newest;
  private int size;

  /** The reads and atomics that have begun and not completed. */
  private int fetching;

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

  /** Completes the oldest request with success. */
  public void succeed(int byteLength) {
    WorkRequest done = Objects.requireNonNull(oldest);
    if (done.opcode() == SendWr.Opcode.RDMA_READ_WITH_INV) {
      var _ = qp.memory().invalidate(done.sges().key(0)); // It fails only if the key is gone.
    }
    complete(Completion.Status.SUCCESS, byteLength, null);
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

  void add(WorkRequest request) {
    if (size == capacity) {
      throw qp.verbs.hooks.queueFull(
          "The queue holds its limit of %d work requests. Wait for one to complete, or make a QP with a larger maxSendWr or maxRecvWr."
              .formatted(capacity));
    }
    qp.verbs.hooks.posting(qp, this, request);
    if (newest == null) {
      oldest = request;
    } else {
      newest.next = request;
    }
    newest = request;
    if (fresh == null) {
      fresh = request;
    }
    size++;
  }

  void flush(String reason) {
    while (oldest != null) {
      flushOldest(reason);
    }
  }

  /** Forgets every request, with no completions. */
  void discard() {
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
    if (--size == 0) {
      newest = null;
    }
    qp.meters().completed(status);
    if (status != Completion.Status.SUCCESS) {
      if (done.operation == Operation.RECEIVE) {
        qp.count(TransportCounter.RESP_CQE_ERROR);
      } else {
        qp.verbs.counters().sendFailed(status);
      }
    }
    if (done.isSignalled() || status != Completion.Status.SUCCESS) {
      Completion.Builder completion = done.completion(status, byteLength, qp.qpn());
      if (flushReason != null) {
        completion.setFlushReason(flushReason);
      }
      cq.add(completion.build());
    }
  }
}
