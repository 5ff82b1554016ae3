package dev.weft.kit.limit;

import com.google.protobuf.Message;
import dev.weft.kit.error.ApiException;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.Objects;

/** Admits users' calls to a gRPC port. Health checks and the services' own calls always pass. */
public final class GrpcLimits extends ServerStreamTracer.Factory implements ServerInterceptor {
  // A message is held in direct memory, parsed into larger objects, and copied by its handler.
  private static final int COPIES_OF_REQUEST = 6;
  private static final int COPIES_OF_ANSWER = 2;
  private static final ServerStreamTracer UNCOUNTED = new ServerStreamTracer() {};

  private GrpcLimits() {}

  public static void install(ServerBuilder<?> server) {
    var limits = new GrpcLimits();
    server.addStreamTracerFactory(limits);
    server.intercept(limits);
  }

  @Override
  public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
    return isExempt(method) ? UNCOUNTED : new Bytes();
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    if (isExempt(call.getMethodDescriptor().getFullMethodName())) {
      return next.startCall(call, headers);
    }
    Admission admission;
    try {
      admission = new Admission();
    } catch (ApiException refusal) {
      refuse(call, refusal);
      return new ServerCall.Listener<>() {};
    }
    try {
      if (!call.getMethodDescriptor().getType().serverSendsOneMessage()) {
        admission.stay();
      }
      return new Admitted<>(call, next.startCall(call, headers), admission);
    } catch (RuntimeException e) {
      admission.close();
      refuse(call, ApiException.from(e));
      return new ServerCall.Listener<>() {};
    }
  }

  private static boolean isExempt(String method) {
    return method.startsWith("weft.internal.") || method.equals("grpc.health.v1.Health/Check");
  }

  private static void refuse(ServerCall<?, ?> call, ApiException refusal) {
    StatusRuntimeException error = refusal.toGrpc();
    call.close(error.getStatus(), Objects.requireNonNull(error.getTrailers()));
  }

  private static final class Admitted<Q> extends SimpleForwardingServerCallListener<Q> {
    private final ServerCall<Q, ?> call;
    private final Admission admission;
    private boolean refused;

    Admitted(ServerCall<Q, ?> call, ServerCall.Listener<Q> handler, Admission admission) {
      super(handler);
      this.call = call;
      this.admission = admission;
    }

    @Override
    public void onMessage(Q request) {
      try {
        if (!refused
            && call.getMethodDescriptor().getType().serverSendsOneMessage()
            && request instanceof Message message
            && Admission.waits(message)) {
          admission.stay();
        }
      } catch (ApiException refusal) {
        refused = true;
        refuse(call, refusal);
      }
      if (!refused) {
        super.onMessage(request);
      }
    }

    @Override
    public void onHalfClose() {
      if (!refused) {
        super.onHalfClose();
      }
    }

    @Override
    public void onComplete() {
      admission.close();
      super.onComplete();
    }

    @Override
    public void onCancel() {
      admission.close();
      super.onCancel();
    }
  }

  /**
   * Holds room for a call's largest message each way. Only a tracer sees a message's bytes as they
   * arrive, before they have all been buffered.
   */
  private static final class Bytes extends ServerStreamTracer {
    private final Hold bodies = Share.BODIES.hold();
    private long arriving;
    private long largestIn = Admission.SMALL_BYTES;
    private long largestOut = Admission.SMALL_BYTES;

    @Override
    public void inboundMessage(int number) {
      arriving = 0;
    }

    @Override
    public void inboundWireSize(long bytes) {
      arriving += bytes;
      if (arriving > largestIn) {
        try {
          bodies.take((arriving - largestIn) * COPIES_OF_REQUEST);
        } catch (ApiException refusal) {
          // The transport sends no details from here, so the reason goes in the message.
          throw refusal.prefixed(refusal.reason() + ": ").toGrpc();
        }
        largestIn = arriving;
      }
    }

    @Override
    public void outboundMessageSent(int number, long wireBytes, long plainBytes) {
      if (wireBytes > largestOut) {
        bodies.add((wireBytes - largestOut) * COPIES_OF_ANSWER);
        largestOut = wireBytes;
      }
    }

    @Override
    public void streamClosed(Status status) {
      bodies.close();
    }
  }
}
