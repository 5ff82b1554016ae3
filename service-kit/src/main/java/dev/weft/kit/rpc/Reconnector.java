package dev.weft.kit.rpc;

import dev.weft.kit.error.ApiException;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptor;
import io.grpc.ClientInterceptors;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one stream open to another service, opening it again whenever it closes. */
public final class Reconnector<O, I> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Reconnector.class);
  private static final Duration RETRY_INTERVAL = Duration.ofMillis(100);

  private final ManagedChannel channel;
  private final Channel calls;
  private final MethodDescriptor<O, I> method;
  private final Function<Sender<O>, Receiver<I>> onOpen;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread thread;
  private volatile @Nullable Sender<O> current;
  private Status.Code lastEnd = Status.Code.OK;

  /**
   * Starts connecting in the background.
   *
   * @param onOpen called for each stream, after the previous one's {@link Receiver#onClose}
   */
  public Reconnector(
      ManagedChannel channel,
      MethodDescriptor<O, I> method,
      Function<Sender<O>, Receiver<I>> onOpen) {
    this(channel, channel, method, onOpen);
  }

  /** Opens each stream in the name of a lease's term, for {@link Terms#newestOnly} to check. */
  public static <O, I> Reconnector<O, I> inTerm(
      long term,
      ManagedChannel channel,
      MethodDescriptor<O, I> method,
      Function<Sender<O>, Receiver<I>> onOpen) {
    ClientInterceptor header = MetadataUtils.newAttachHeadersInterceptor(Terms.header(term));
    return new Reconnector<>(
        channel, ClientInterceptors.intercept(channel, header), method, onOpen);
  }

  private Reconnector(
      ManagedChannel channel,
      Channel calls,
      MethodDescriptor<O, I> method,
      Function<Sender<O>, Receiver<I>> onOpen) {
    this.calls = calls;
    this.channel = channel;
    this.method = method;
    this.onOpen = onOpen;
    thread = Thread.ofVirtual().name(method.getFullMethodName()).unstarted(this::run);
    thread.start();
  }

  /** Ends the stream. Its receiver's {@code onClose} follows on another thread. */
  @Override
  public void close() {
    closed.countDown();
    closeCurrent();
  }

  private void run() {
    try {
      while (closed.getCount() > 0 && !channel.isShutdown()) {
        ConnectivityState state = channel.getState(true);
        if (state == ConnectivityState.READY) {
          runStream();
          var _ = closed.await(RETRY_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        } else {
          var changed = new CountDownLatch(1);
          channel.notifyWhenStateChanged(state, changed::countDown);
          while (!changed.await(RETRY_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)
              && closed.getCount() > 0) {
            channel.resetConnectBackoff(); // gRPC's own wait grows to two minutes.
          }
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void runStream() {
    var inbound = new CompletableFuture<Inbound<I>>();
    var ended = new CompletableFuture<Status>();
    var sender =
        new Sender<>(
            ClientCalls.asyncBidiStreamingCall(
                calls.newCall(method, CallOptions.DEFAULT),
                new StreamObserver<I>() {
                  @Override
                  public void onNext(I message) {
                    inbound.join().onNext(message);
                  }

                  @Override
                  public void onError(Throwable failure) {
                    end(Status.fromThrowable(failure));
                  }

                  @Override
                  public void onCompleted() {
                    end(Status.OK);
                  }

                  private void end(Status status) {
                    try {
                      inbound.join().onCompleted();
                    } finally {
                      ended.complete(status);
                    }
                  }
                }));
    current = sender;
    try {
      inbound.complete(new Inbound<>(onOpen.apply(sender), sender));
    } catch (RuntimeException e) {
      inbound.complete(new Inbound<>(_ -> {}, sender));
      sender.close(ApiException.from(e));
    }
    if (closed.getCount() == 0) {
      closeCurrent();
    }
    Status end = ended.join();
    if (closed.getCount() > 0 && end.getCode() != lastEnd) {
      LOG.warn("{} closed; opening it again: {}", thread.getName(), end.getDescription());
    }
    lastEnd = end.getCode();
  }

  private void closeCurrent() {
    Sender<O> sender = current;
    if (sender != null) {
      sender.close(ApiException.shuttingDown());
    }
  }
}
