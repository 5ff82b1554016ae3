package dev.weft.gateway.rest;

import dev.weft.kit.call.Drain;
import dev.weft.kit.call.RequestId;
import dev.weft.kit.error.ApiException;
import io.grpc.Context;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Runs an HTTP request's thread in a gRPC context, until it is closed. The calls made meanwhile
 * carry the request's id, and end with the request or with the drain.
 */
public final class HttpCall implements AutoCloseable {
  private final HttpServletResponse response;
  private final Drain drain;
  private final Context.CancellableContext context;
  private final Context before;
  private Drain.@Nullable Pass pass;

  public HttpCall(HttpServletRequest request, HttpServletResponse response, Drain drain) {
    this.response = response;
    this.drain = drain;
    String id = RequestId.givenOrNew(request.getHeader(RequestId.HTTP_HEADER));
    response.setHeader(RequestId.HTTP_HEADER, id);
    context = RequestId.context(id).withCancellation();
    before = context.attach();
  }

  /** Counts the request as in flight, or throws UNAVAILABLE if the process is stopping. */
  public Drain.Pass admit() {
    try {
      pass = drain.admit(context::cancel);
      return pass;
    } catch (ApiException stopping) {
      response.setHeader("Connection", "close"); // So that a retry can reach another gateway.
      throw stopping;
    }
  }

  @Override
  public void close() throws IOException {
    context.detachAndCancel(before, null);
    if (pass != null) {
      try (var _ = pass) {
        if (drain.hasBegun()) {
          response.getOutputStream().close(); // Tomcat would send it too late.
        }
      }
    }
  }
}
