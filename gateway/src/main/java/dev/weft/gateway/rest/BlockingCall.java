package dev.weft.gateway.rest;

import com.google.protobuf.Message;
import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A gRPC call that an HTTP request's thread drives, and gives up if the HTTP client leaves. */
final class BlockingCall implements AutoCloseable {
  private static final long CHECK_CLIENT_MILLIS = 100;

  private final ClientCall<Message, Message> call;
  private final ClientSocket client;
  private final Queue<Message> answers = new ConcurrentLinkedQueue<>();
  private final Semaphore wake = new Semaphore(0);
  private volatile @Nullable End end;

  private record End(Status status, Metadata trailers) {}

  BlockingCall(ClientCall<Message, Message> call, Metadata headers, ClientSocket client) {
    this.call = call;
    this.client = client;
    call.start(new Events(), headers);
    call.request(2);
  }

  void send(Message request) {
    call.sendMessage(request);
  }

  /** Waits until the owner has room for more of a stream. False if it has ended the call. */
  boolean awaitRoom() {
    while (end == null && !call.isReady()) {
      var _ = awaitEvent();
    }
    return end == null;
  }

  void finishSending() {
    call.halfClose();
  }

  /** Returns the next answer, or null after the last. Throws the call's error. */
  @Nullable Message next() {
    while (true) {
      End ended = end; // Read first: every answer is queued before the end is set.
      Message answer = answers.poll();
      if (answer != null) {
        if (ended == null) {
          call.request(1);
        }
        return answer;
      }
      if (ended != null) {
        if (ended.status().isOk()) {
          return null;
        }
        throw ApiException.from(ended.status().asRuntimeException(ended.trailers()));
      }
      awaitOwner();
    }
  }

  /** Waits until {@link #next} would not. False if that takes longer than the limit. */
  boolean awaitNext(Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    while (end == null && answers.isEmpty()) {
      if (System.nanoTime() - deadline >= 0) {
        return false;
      }
      awaitOwner();
    }
    return true;
  }

  @Override
  public void close() {
    if (end == null) {
      call.cancel("the HTTP request has ended", null);
    }
  }

  private void awaitOwner() {
    if (!awaitEvent() && client.hasLeft()) {
      throw ApiException.of(Code.CANCELLED, "CANCELLED", "The caller has gone.");
    }
  }

  private boolean awaitEvent() {
    try {
      boolean woken = wake.tryAcquire(CHECK_CLIENT_MILLIS, TimeUnit.MILLISECONDS);
      wake.drainPermits();
      return woken;
    } catch (InterruptedException e) {
      throw Waits.interrupted();
    }
  }

  private final class Events extends ClientCall.Listener<Message> {
    @Override
    public void onMessage(Message answer) {
      answers.add(answer);
      wake.release();
    }

    @Override
    public void onReady() {
      wake.release();
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      end = new End(status, trailers);
      wake.release();
    }
  }
}
