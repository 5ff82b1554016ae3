package dev.weft.kit.rpc;

import dev.weft.kit.error.ApiException;
import io.grpc.stub.StreamObserver;

/** Feeds a {@link Receiver} from gRPC, at either end of a stream. */
final class Inbound<T> implements StreamObserver<T> {
  private final Receiver<T> receiver;
  private final Sender<?> sender;
  private boolean closed;

  Inbound(Receiver<T> receiver, Sender<?> sender) {
    this.receiver = receiver;
    this.sender = sender;
  }

  @Override
  public void onNext(T message) {
    if (closed) {
      return;
    }
    try {
      receiver.onMessage(message);
    } catch (RuntimeException e) {
      close(ApiException.from(e));
    }
  }

  @Override
  public void onError(Throwable failure) {
    onCompleted();
  }

  @Override
  public void onCompleted() {
    close(ApiException.unavailable("STREAM_CLOSED", "The stream has closed."));
  }

  private void close(ApiException why) {
    if (!closed) {
      closed = true;
      sender.close(why);
      receiver.onClose();
    }
  }
}
