package dev.weft.gateway.system;

import dev.weft.kit.error.ApiException;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.List;

/** gRPC's health protocol. The whole and each service have the status of /healthz. */
public final class HealthService {
  /** The protocol has no field for a reason, so a check's trailers carry it. */
  public static final Metadata.Key<String> REASON =
      Metadata.Key.of("weft-not-ready", Metadata.ASCII_STRING_MARSHALLER);

  private static final Duration WATCH_INTERVAL = Duration.ofMillis(250);

  private final List<String> services;
  private final Health health;

  public HealthService(List<String> services, Health health) {
    this.services = services;
    this.health = health;
  }

  public ServerServiceDefinition definition() {
    return ServerServiceDefinition.builder(HealthGrpc.getServiceDescriptor())
        .addMethod(
            HealthGrpc.getCheckMethod(),
            (call, _) -> {
              call.request(1);
              return new ServerCall.Listener<>() {
                @Override
                public void onMessage(HealthCheckRequest request) {
                  check(request.getService(), call);
                }
              };
            })
        .addMethod(HealthGrpc.getWatchMethod(), ServerCalls.asyncServerStreamingCall(this::watch))
        .build();
  }

  private void check(String service, ServerCall<?, HealthCheckResponse> call) {
    var trailers = new Metadata();
    ServingStatus status = status(service, trailers);
    if (status == ServingStatus.SERVICE_UNKNOWN) {
      String message = "There is no service \"" + service + "\". Leave it empty.";
      ApiException.notFound("NO_SUCH_SERVICE", message).passTo(call::close);
    } else {
      call.sendHeaders(new Metadata());
      call.sendMessage(HealthCheckResponse.newBuilder().setStatus(status).build());
      call.close(Status.OK, trailers);
    }
  }

  private void watch(HealthCheckRequest request, StreamObserver<HealthCheckResponse> out) {
    Thread watcher = Thread.ofVirtual().unstarted(() -> sendChanges(request.getService(), out));
    ((ServerCallStreamObserver<HealthCheckResponse>) out).setOnCancelHandler(watcher::interrupt);
    watcher.start();
  }

  private void sendChanges(String service, StreamObserver<HealthCheckResponse> out) {
    try {
      for (ServingStatus sent = ServingStatus.UNKNOWN; ; Thread.sleep(WATCH_INTERVAL)) {
        ServingStatus status = status(service, new Metadata());
        if (status != sent) {
          out.onNext(HealthCheckResponse.newBuilder().setStatus(status).build());
          sent = status;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // The watcher has left.
    }
  }

  private ServingStatus status(String service, Metadata trailers) {
    if (!service.isEmpty() && !services.contains(service)) {
      return ServingStatus.SERVICE_UNKNOWN;
    }
    try {
      var _ = health.checkServing();
      return ServingStatus.SERVING;
    } catch (ApiException e) {
      trailers.put(REASON, e.getMessage().replaceAll("[^ -~]", "?"));
      return ServingStatus.NOT_SERVING;
    }
  }
}
