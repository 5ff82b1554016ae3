package dev.weft.gateway.rest;

import com.google.protobuf.Message;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** A gRPC call that an HTTP request's thread drives, and gives up if the HTTP client leaves. */
final class BlockingCall implements AutoCloseable {
  private static final Duration CHECK_CLIENT_INTERVAL = Duration.ofMillis(100);

  private final ClientCall<Message, Message> call;
  private final boolean oneAnswer;
  private final ClientSocket client;
  private final Queue<Message> answers = new ConcurrentLinkedQueue<>();
  private volatile CompletableFuture<Boolean> event = new CompletableFuture<>();
  private volatile @Nullable End end;

  private record End(Status status, Metadata trailers) {}

  BlockingCall(
      ClientCall<Message, Message> call, boolean oneAnswer, Metadata headers, ClientSocket client) {
    this.oneAnswer = oneAnswer;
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
      throw ApiException.callerGone();
    }
  }

  private boolean awaitEvent() {
    boolean woken = Waits.within(event, CHECK_CLIENT_INTERVAL);
    if (woken) {
      event = new CompletableFuture<>(); // Each caller looks again at what it waits for.
    }
    return woken;
  }

  private final class Events extends ClientCall.Listener<Message> {
    @Override
    public void onMessage(Message answer) {
      answers.add(answer);
      if (!oneAnswer) { // Otherwise the end follows at once, and one wake-up serves both.
        event.complete(true);
      }
    }

    @Override
    public void onReady() {
      event.complete(true);
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      end = new End(status, trailers);
      event.complete(true);
    }
  }
}
