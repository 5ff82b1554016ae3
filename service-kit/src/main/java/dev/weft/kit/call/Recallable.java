package dev.weft.kit.call;

import dev.weft.api.internal.v1.RecallRequest;
import dev.weft.api.internal.v1.RecallResponse;
import dev.weft.api.internal.v1.RecallServiceGrpc;
import dev.weft.kit.error.ApiException;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The calls that a {@link Recaller} may end. A handler sees its context cancelled while the call
 * stays open, so an answer that it has already taken still arrives.
 */
public final class Recallable extends RecallServiceGrpc.RecallServiceImplBase
    implements ServerInterceptor {
  static final Metadata.Key<String> CALLER =
      Metadata.Key.of("weft-caller", Metadata.ASCII_STRING_MARSHALLER);

  private final Map<Context.CancellableContext, String> callers = new ConcurrentHashMap<>();

  private Recallable() {}

  /** These services, and RecallService for their calls. */
  public static List<ServerServiceDefinition> services(ServerServiceDefinition... services) {
    var calls = new Recallable();
    return Stream.concat(
            Stream.of(services).map(service -> ServerInterceptors.intercept(service, calls)),
            Stream.of(calls.bindService()))
        .toList();
  }

  @Override
  public void recall(RecallRequest request, StreamObserver<RecallResponse> answer) {
    callers.forEach(
        (call, caller) -> {
          if (caller.equals(request.getCaller())) {
            call.cancel(ApiException.shuttingDown());
          }
        });
    answer.onNext(RecallResponse.getDefaultInstance());
    answer.onCompleted();
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    String caller = headers.get(CALLER);
    if (caller == null) {
      return next.startCall(call, headers);
    }
    // gRPC cancels its parent when the call ends.
    Context.CancellableContext context = Context.current().withCancellation();
    callers.put(context, caller);
    context.addListener(_ -> callers.remove(context), Runnable::run);
    var explained =
        new SimpleForwardingServerCall<>(call) {
          @Override
          public void close(Status status, Metadata trailers) {
            if (status.getCode() == Status.Code.CANCELLED
                && context.cancellationCause() instanceof ApiException why) {
              why.passTo(super::close);
            } else {
              super.close(status, trailers);
            }
          }
        };
    return Contexts.interceptCall(context, explained, headers, next);
  }
}
