package dev.weft.kit.rpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.Semaphore;

/** A stream of answers that is sent no faster than the caller reads it. */
public final class Outflow<T> {
  private final ServerCallStreamObserver<T> call;
  private final Semaphore wake = new Semaphore(0);

  /** Make it in the call's handler, and send from another thread. */
  public Outflow(StreamObserver<T> answers) {
    call = (ServerCallStreamObserver<T>) answers;
    call.setOnReadyHandler(wake::release);
    call.setOnCancelHandler(wake::release);
  }

  /** Waits for room and sends, or throws once the caller has gone. */
  public void send(T answer) throws IOException {
    awaitRoom();
    call.onNext(answer);
  }

  /** Waits until {@link #send} would not, or throws once the caller has gone. */
  public void awaitRoom() throws IOException {
    while (!call.isReady()) {
      if (call.isCancelled()) {
        throw new IOException("the caller has gone");
      }
      try {
        wake.acquire();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
    }
  }
}
