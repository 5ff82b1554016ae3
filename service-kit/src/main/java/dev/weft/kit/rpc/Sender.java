package dev.weft.kit.rpc;

import dev.weft.kit.error.ApiException;
import io.grpc.stub.StreamObserver;

/** The outbound half of a stream between services. Any thread may use it, and it never blocks. */
public final class Sender<T> {
  private final StreamObserver<T> stream;
  private boolean closed;

  public Sender(StreamObserver<T> stream) {
    this.stream = stream;
  }

  /** Sends a message, or drops it if the stream has closed. */
  public synchronized void send(T message) {
    if (!closed) {
      stream.onNext(message);
    }
  }

  /** Ends the stream. */
  public synchronized void close(ApiException why) {
    if (!closed) {
      closed = true;
      stream.onError(why.toGrpc());
    }
  }
}
