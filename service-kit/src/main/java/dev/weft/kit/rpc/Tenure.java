package dev.weft.kit.rpc;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.net.ConnectException;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The calls to one instance in one term. Once it has ended, none of their answers is passed on. */
final class Tenure {
  private final long term;
  private final ManagedChannel channel;
  private final Metadata header;
  private volatile boolean ended;

  Tenure(Contender.Seen seen) {
    term = seen.term();
    channel = seen.channel();
    header = Terms.header(term);
  }

  boolean isOf(Contender.Seen seen) {
    return term == seen.term() && channel.equals(seen.channel());
  }

  /** Fails the calls that are under way. Its {@link Contender} then dials again. */
  void end(Tenure successor) {
    ended = true;
    if (!channel.equals(successor.channel)) {
      channel.shutdownNow();
    }
  }

  <Q, R> ClientCall<Q, R> newCall(MethodDescriptor<Q, R> method, CallOptions options) {
    return new SimpleForwardingClientCall<>(channel.newCall(method, options)) {
      @Override
      public void start(Listener<R> listener, Metadata headers) {
        headers.merge(header);
        super.start(new Answers<>(listener), headers);
      }
    };
  }

  /** A call that fails as it starts. */
  static <Q, R> ClientCall<Q, R> failedCall(Status status, CallOptions options) {
    Executor executor = Objects.requireNonNullElse(options.getExecutor(), Channels.VIRTUAL_THREADS);
    return new ClientCall<>() {
      @Override
      public void start(Listener<R> listener, Metadata headers) {
        executor.execute(() -> listener.onClose(status, new Metadata()));
      }

      @Override
      public void request(int messages) {}

      @Override
      public void cancel(@Nullable String message, @Nullable Throwable cause) {}

      @Override
      public void halfClose() {}

      @Override
      public void sendMessage(Q message) {}
    };
  }

  private final class Answers<R> extends SimpleForwardingClientCallListener<R> {
    Answers(ClientCall.Listener<R> listener) {
      super(listener);
    }

    @Override
    public void onMessage(R message) {
      if (!ended) {
        super.onMessage(message);
      }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      // The service's own refusals come with trailers, and a refused connection carried nothing.
      boolean broken =
          status.getCode() == Status.Code.UNAVAILABLE
              && trailers.keys().isEmpty()
              && !(status.getCause() instanceof ConnectException);
      if (ended || broken) {
        Terms.outcomeUnknown().passTo(super::onClose);
      } else {
        super.onClose(status, trailers);
      }
    }
  }
}
