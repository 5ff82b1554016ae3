package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import dev.weft.device.meters.ModelMeters;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A QP's send or receive queue. Requests begin in order and complete in order. */
public final class WorkQueue {
  private final int qpn;
  private final CompletionQueue cq;
  private final int capacity;
  private final ModelMeters meters;
  private final Consumer<Completion.Status> onError;
  private @Nullable WorkRequest oldest;
  private @Nullable WorkRequest fresh;
  private @Nullable WorkRequest newest;
  private int size;

  WorkQueue(
      int qpn,
      CompletionQueue cq,
      int capacity,
      ModelMeters meters,
      Consumer<Completion.Status> onError) {
    this.qpn = qpn;
    this.cq = cq;
    this.capacity = capacity;
    this.meters = meters;
    this.onError = onError;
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
    fresh = begun.next;
  }

  /** Completes the oldest request with success. */
  public void succeed(int byteLength) {
    complete(Completion.Status.SUCCESS, byteLength, null);
  }

  /** Completes a request with an error. Those before it are flushed, to keep the order. */
  public void fail(WorkRequest faulty, Completion.Status status) {
    while (!faulty.equals(oldest)) {
      flushOldest("Its " + faulty.describe() + " failed with " + status + ".");
    }
    complete(status, 0, null);
  }

  CompletionQueue cq() {
    return cq;
  }

  int capacity() {
    return capacity;
  }

  void add(WorkRequest request) {
    if (size == capacity) {
      throw Errors.full(
          "QUEUE_FULL",
          "The queue holds its limit of %d work requests. Wait for one to complete, or make a QP with a larger maxSendWr or maxRecvWr."
              .formatted(capacity));
    }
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
  }

  private void flushOldest(String reason) {
    complete(Completion.Status.WR_FLUSH_ERR, 0, reason);
  }

  private void complete(Completion.Status status, int byteLength, @Nullable String flushReason) {
    WorkRequest done = Objects.requireNonNull(oldest);
    oldest = done.next;
    if (!done.begun) {
      fresh = oldest;
    }
    if (--size == 0) {
      newest = null;
    }
    meters.completed(status);
    if (status != Completion.Status.SUCCESS) {
      onError.accept(status);
    }
    if (done.isSignalled() || status != Completion.Status.SUCCESS) {
      Completion.Builder completion = done.completion(status, byteLength, qpn);
      if (flushReason != null) {
        completion.setFlushReason(flushReason);
      }
      cq.add(completion.build());
    }
  }
}
