package dev.weft.kit.limit;

import com.google.protobuf.Message;
import dev.weft.kit.call.EndableCall;
import dev.weft.kit.error.ApiException;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerStreamTracer;
import io.grpc.ServiceDescriptor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Admits users' calls to a gRPC port. Health checks and the services' own calls always pass. */
public final class GrpcLimits extends ServerStreamTracer.Factory implements ServerInterceptor {
  private static final int HANDSHAKE_SECONDS = 20;
  private static final ServerStreamTracer UNCOUNTED = new ServerStreamTracer() {};

  private GrpcLimits() {}

  public static void install(ServerBuilder<?> server) {
    var limits = new GrpcLimits();
    server.addStreamTracerFactory(limits);
    server.intercept(limits);
    server.addTransportFilter(new GrpcConnections());
    server.handshakeTimeout(HANDSHAKE_SECONDS, TimeUnit.SECONDS);
  }

  /** Makes a service on such a port find room for each request before it parses it. */
  public static ServerServiceDefinition guard(ServerServiceDefinition service) {
    ServiceDescriptor plain = service.getServiceDescriptor();
    var descriptor =
        ServiceDescriptor.newBuilder(plain.getName())
            .setSchemaDescriptor(plain.getSchemaDescriptor());
    List<ServerMethodDefinition<?, ?>> methods = new ArrayList<>();
    service.getMethods().forEach(method -> methods.add(guard(method)));
    methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
    var guarded = ServerServiceDefinition.builder(descriptor.build());
    methods.forEach(guarded::addMethod);
    return guarded.build();
  }

  private static <Q, R> ServerMethodDefinition<Q, R> guard(ServerMethodDefinition<Q, R> method) {
    MethodDescriptor<Q, R> plain = method.getMethodDescriptor();
    if (isExempt(plain.getFullMethodName())) {
      return method;
    }
    var requests = new GrpcBytes.Requests<>((PrototypeMarshaller<Q>) plain.getRequestMarshaller());
    return ServerMethodDefinition.create(
        plain.toBuilder().setRequestMarshaller(requests).build(), method.getServerCallHandler());
  }

  @Override
  public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
    return isExempt(method) ? UNCOUNTED : new GrpcBytes();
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
      return refusal.refuse(call);
    }
    try {
      if (!call.getMethodDescriptor().getType().serverSendsOneMessage()) {
        admission.stay();
      }
      var endable =
          new EndableCall<Q, R>(call) {
            @Override
            public boolean isCancelled() { // Or a refused handler would wait for room to send.
              return wasEnded() || super.isCancelled();
            }
          };
      return new Admitted<>(endable, next.startCall(endable, headers), admission);
    } catch (RuntimeException e) {
      admission.close();
      return ApiException.from(e).refuse(call);
    }
  }

  private static boolean isExempt(String method) {
    return method.startsWith("weft.internal.") || method.equals("grpc.health.v1.Health/Check");
  }

  private static final class Admitted<Q> extends SimpleForwardingServerCallListener<Q> {
    private final EndableCall<Q, ?> call;
    private final Admission admission;

    Admitted(EndableCall<Q, ?> call, ServerCall.Listener<Q> handler, Admission admission) {
      super(handler);
      this.call = call;
      this.admission = admission;
    }

    @Override
    public void onMessage(Q request) {
      if (call.wasEnded()) {
        return;
      }
      try {
        GrpcBytes.checkRequest();
        if (call.getMethodDescriptor().getType().serverSendsOneMessage()
            && request instanceof Message message
            && Admission.waits(message)) {
          admission.stay();
        }
      } catch (ApiException refusal) {
        call.end(refusal);
        return;
      }
      super.onMessage(request);
    }

    @Override
    public void onHalfClose() {
      if (!call.wasEnded()) {
        super.onHalfClose();
      }
    }

    @Override
    public void onComplete() {
      admission.close();
      if (call.wasEnded()) {
        super.onCancel();
      } else {
        super.onComplete();
      }
    }

    @Override
    public void onCancel() {
      admission.close();
      super.onCancel();
    }
  }
}
