package dev.weft.kit.rpc;

import com.google.common.primitives.Longs;
import dev.weft.kit.error.ApiException;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import java.util.Objects;

/** The term of a lease, as calls between services carry it. */
public final class Terms {
  private static final Metadata.Key<String> HEADER =
      Metadata.Key.of("weft-term", Metadata.ASCII_STRING_MARSHALLER);

  private Terms() {}

  /** The term that a call names, or 0. */
  public static long of(Metadata headers) {
    String text = headers.get(HEADER);
    return text == null ? 0 : Objects.requireNonNullElse(Longs.tryParse(text), 0L);
  }

  static Metadata header(long term) {
    var headers = new Metadata();
    headers.put(HEADER, Long.toString(term));
    return headers;
  }

  /** Guards a stream that a lease's holder opens: once one has, no earlier holder may. */
  public static ServerInterceptor newestOnly() {
    return new ServerInterceptor() {
      private long newest;

      @Override
      public synchronized <Q, R> ServerCall.Listener<Q> interceptCall(
          ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        long term = of(headers);
        if (term < newest) {
          return ApiException.unavailable("DEPOSED", "A newer instance has taken over.")
              .refuse(call);
        }
        newest = term;
        return next.startCall(call, headers);
      }
    };
  }

  /** The error for a call that was under way when its instance was lost. */
  public static ApiException outcomeUnknown() {
    return ApiException.unavailable(
        "OUTCOME_UNKNOWN",
        "The service's active instance was lost during this call, so a change may or may not last."
            + " Repeat the call, with the same Idempotency-Key if it had one.");
  }
}
