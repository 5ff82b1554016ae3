package dev.weft.gateway.system;

import com.google.rpc.Code;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.api.internal.v1.TelemetryServiceGrpc.TelemetryServiceBlockingStub;
import dev.weft.gateway.routing.Backend;
import dev.weft.kit.call.RequestId;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Asks a service about itself, in the background and for a limited time. */
final class Telemetry {
  private static final Duration LIMIT = Duration.ofSeconds(2);

  private Telemetry() {}

  /** The future fails with an {@link ApiException} whose message names the service. */
  static <T> CompletableFuture<T> ask(
      Backend service, Function<TelemetryServiceBlockingStub, T> question) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return question.apply(
                TelemetryServiceGrpc.newBlockingStub(service).withDeadlineAfter(LIMIT));
          } catch (StatusRuntimeException e) {
            throw named(service, ApiException.from(e));
          }
        },
        RequestId.carriedTo(Channels.VIRTUAL_THREADS));
  }

  private static ApiException named(Backend service, ApiException error) {
    if (error.code() == Code.DEADLINE_EXCEEDED) {
      return ApiException.unavailable(
          "NOT_READY",
          "%s did not answer within %d seconds.".formatted(service.title(), LIMIT.toSeconds()));
    }
    return error.getMessage().startsWith(service.title())
        ? error
        : error.prefixed(service.title() + " is not ready: ");
  }
}
