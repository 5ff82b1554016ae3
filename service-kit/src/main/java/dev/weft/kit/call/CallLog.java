package dev.weft.kit.call;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Writes one service's line for each call. As an interceptor, it also gives each gRPC call its
 * {@link RequestId}, and returns that to the caller.
 */
public final class CallLog implements ServerInterceptor {
  /** An outage fails every call, and must not fill the disk. */
  private static final int MAX_WARNINGS_PER_SECOND = 10;

  private static final String STOPPING = ApiException.shuttingDown().getMessage();

  private final Logger log;
  private long second;
  private int warnings;

  public CallLog(String service) {
    log = LoggerFactory.getLogger("dev.weft.calls." + service);
  }

  /**
   * Notes the end of a call. Run it in the call's context.
   *
   * @param routine it is Weft's own or a probe's, so that a failure is no news
   */
  public void ended(String call, boolean routine, Code code, String message, long startNanos) {
    Level level = routine || message.equals(STOPPING) ? Level.DEBUG : levelOf(code);
    if (log.isEnabledForLevel(level)) {
      log.atLevel(level)
          .addKeyValue("call", call)
          .addKeyValue("code", code.name())
          .addKeyValue("micros", TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - startNanos))
          .log("{} {}{}", call, code, message.isEmpty() ? "" : ": " + message);
    }
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    var logged = new Logged<>(call, RequestId.givenOrNew(headers.get(RequestId.HEADER)));
    return Contexts.interceptCall(logged.context, logged, headers, next);
  }

  private Level levelOf(Code code) {
    return switch (code) {
      case INTERNAL, UNKNOWN, DATA_LOSS -> Level.ERROR;
      case UNAVAILABLE -> mayWarn() ? Level.WARN : Level.DEBUG;
      default -> Level.DEBUG;
    };
  }

  private synchronized boolean mayWarn() {
    long now = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime());
    if (now != second) {
      second = now;
      warnings = 0;
    }
    return ++warnings <= MAX_WARNINGS_PER_SECOND;
  }

  private final class Logged<Q, R> extends SimpleForwardingServerCall<Q, R> {
    private final long startNanos = System.nanoTime();
    private final String id;
    private final Context context;

    Logged(ServerCall<Q, R> call, String id) {
      super(call);
      this.id = id;
      context = RequestId.context(id);
    }

    @Override
    public void sendHeaders(Metadata headers) {
      headers.put(RequestId.HEADER, id);
      super.sendHeaders(headers);
    }

    @Override
    public void close(Status status, Metadata trailers) {
      if (!status.isOk() || log.isDebugEnabled()) {
        context.run(() -> write(status));
      }
      // An error may come with no headers. One that was relayed has the id already.
      if (!status.isOk() && !trailers.containsKey(RequestId.HEADER)) {
        trailers.put(RequestId.HEADER, id);
      }
      super.close(status, trailers);
    }

    private void write(Status status) {
      var method = getMethodDescriptor();
      boolean internal = !method.getFullMethodName().startsWith("weft.v1.");
      ended(
          String.valueOf(method.getBareMethodName()),
          internal && status.getCode() == Status.Code.UNAVAILABLE,
          Code.valueOf(status.getCode().name()),
          Objects.requireNonNullElse(status.getDescription(), ""),
          startNanos);
    }
  }
}
