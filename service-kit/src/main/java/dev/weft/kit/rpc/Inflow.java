package dev.weft.kit.rpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/** A stream of requests that is read no faster than its handler takes them. */
public final class Inflow<T> implements StreamObserver<T> {
  private static final int READ_AHEAD = 2;

  private final ServerCallStreamObserver<?> call;
  private final BlockingQueue<Optional<T>> arrived = new LinkedBlockingQueue<>();
  private volatile boolean broken;

  Inflow(StreamObserver<?> answers) {
    call = (ServerCallStreamObserver<?>) answers;
    call.disableAutoRequest();
    call.request(READ_AHEAD);
  }

  /** Waits for the next request. Returns null after the last, or throws once the call has ended. */
  public @Nullable T next() throws IOException {
    try {
      Optional<T> request = arrived.take();
      if (broken) {
        throw new IOException("the call has ended");
      }
      call.request(1);
      return request.orElse(null);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  @Override
  public void onNext(T request) {
    arrived.add(Optional.of(request));
  }

  @Override
  public void onError(Throwable failure) {
    end();
  }

  @Override
  public void onCompleted() {
    arrived.add(Optional.empty());
  }

  void end() {
    broken = true;
    arrived.add(Optional.empty());
  }
}
