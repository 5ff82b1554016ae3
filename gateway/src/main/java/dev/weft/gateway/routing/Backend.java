package dev.weft.gateway.routing;

import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.TlsFailures;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The channel to one process. Where gRPC would report a socket, this names the process. */
public final class Backend extends Channel {
  private static final Metadata.Key<byte[]> DETAILS =
      Metadata.Key.of("grpc-status-details-bin", Metadata.BINARY_BYTE_MARSHALLER);
  private static final Duration WAIT_FOR_RESET = Duration.ofSeconds(1);

  private final String title;
  private final ManagedChannel channel;
  private final Supplier<ApiException> unreachable;

  Backend(String title, ManagedChannel channel, Supplier<ApiException> unreachable) {
    this.title = title;
    this.channel = channel;
    this.unreachable = unreachable;
  }

  Backend(String title, ManagedChannel channel, String reason) {
    this(
        title,
        channel,
        () ->
            ApiException.unavailable(
                reason, title + " cannot be reached. Try again when it is back."));
  }

  /** Its name at the start of a sentence. */
  public String title() {
    return title;
  }

  ManagedChannel channel() {
    return channel;
  }

  @Override
  public String authority() {
    return channel.authority();
  }

  @Override
  public <Q, R> ClientCall<Q, R> newCall(MethodDescriptor<Q, R> method, CallOptions options) {
    forgetFailure();
    Context caller = Context.current();
    return new SimpleForwardingClientCall<>(channel.newCall(method, options)) {
      @Override
      public void start(Listener<R> listener, Metadata headers) {
        super.start(explaining(listener, caller), headers);
      }
    };
  }

  /**
   * A channel that has failed refuses calls until its back-off ends, which takes up to two minutes.
   * An idle one connects for the next call, and fails that call only if the attempt fails.
   */
  private void forgetFailure() {
    if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
      var reset = new CompletableFuture<Boolean>();
      channel.notifyWhenStateChanged(
          ConnectivityState.TRANSIENT_FAILURE, () -> reset.complete(true));
      channel.enterIdle();
      var _ = Waits.within(reset, WAIT_FOR_RESET);
    }
  }

  private <R> ClientCall.Listener<R> explaining(ClientCall.Listener<R> listener, Context caller) {
    return new SimpleForwardingClientCallListener<>(listener) {
      @Override
      public void onClose(Status status, Metadata trailers) {
        ApiException better = status.isOk() ? null : explain(status, trailers, caller);
        if (better == null) {
          super.onClose(status, trailers);
        } else {
          better.passTo(super::onClose);
        }
      }
    };
  }

  /** Returns null for an error that is right as it stands. */
  private @Nullable ApiException explain(Status status, Metadata trailers, Context caller) {
    if (status.getCode() == Status.Code.CANCELLED
        && caller.cancellationCause() instanceof ApiException why) {
      return why;
    }
    if (status.getCode() == Status.Code.UNAUTHENTICATED) {
      // The caller's own token has been checked already.
      return ApiException.unavailable(
          "TOKEN_MISMATCH",
          title + " refuses the gateway's token. Give every service the same one.");
    }
    Optional<String> tls = TlsFailures.explain(status);
    if (tls.isPresent()) {
      return ApiException.unavailable(
          "TLS_FAILED", title + " cannot be called: " + tls.get() + ".");
    }
    if (TlsFailures.isSuspected(status)) {
      return ApiException.unavailable(
          unreachable.get().reason(),
          title + " cannot be reached: " + status.getDescription() + ".");
    }
    boolean lost =
        status.getCode() == Status.Code.UNAVAILABLE
            || status.getCode() == Status.Code.CANCELLED
            || status.getCause() instanceof IOException;
    return lost && !trailers.containsKey(DETAILS) && !caller.isCancelled()
        ? unreachable.get()
        : null;
  }
}
