package dev.weft.gateway.system;

import dev.weft.gateway.api.Api;
import dev.weft.kit.error.ApiException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.time.Duration;

/** gRPC's health protocol. The whole and each public service have the status of /healthz. */
public final class HealthService extends HealthGrpc.HealthImplBase {
  private static final Duration WATCH_INTERVAL = Duration.ofMillis(500);

  private final Api api;
  private final Readiness readiness;

  public HealthService(Api api, Readiness readiness) {
    this.api = api;
    this.readiness = readiness;
  }

  @Override
  public void check(HealthCheckRequest request, StreamObserver<HealthCheckResponse> out) {
    ServingStatus status = status(request.getService());
    if (status == ServingStatus.SERVICE_UNKNOWN) {
      String message = "There is no service \"" + request.getService() + "\". Leave it empty.";
      out.onError(ApiException.notFound("NO_SUCH_SERVICE", message).toGrpc());
    } else {
      out.onNext(HealthCheckResponse.newBuilder().setStatus(status).build());
      out.onCompleted();
    }
  }

  @Override
  public void watch(HealthCheckRequest request, StreamObserver<HealthCheckResponse> out) {
    Thread watcher = Thread.ofVirtual().unstarted(() -> sendChanges(request.getService(), out));
    ((ServerCallStreamObserver<HealthCheckResponse>) out).setOnCancelHandler(watcher::interrupt);
    watcher.start();
  }

  private void sendChanges(String service, StreamObserver<HealthCheckResponse> out) {
    try {
      for (ServingStatus sent = ServingStatus.UNKNOWN; ; Thread.sleep(WATCH_INTERVAL)) {
        ServingStatus status = status(service);
        if (status != sent) {
          out.onNext(HealthCheckResponse.newBuilder().setStatus(status).build());
          sent = status;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // The watcher has left.
    }
  }

  private ServingStatus status(String service) {
    if (!service.isEmpty()
        && api.services().stream().noneMatch(known -> known.grpc().getName().equals(service))) {
      return ServingStatus.SERVICE_UNKNOWN;
    }
    try {
      readiness.check();
      return ServingStatus.SERVING;
    } catch (ApiException e) {
      return ServingStatus.NOT_SERVING;
    }
  }
}
