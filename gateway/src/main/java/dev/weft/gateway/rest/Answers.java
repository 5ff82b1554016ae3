package dev.weft.gateway.rest;

import static dev.weft.gateway.json.JsonWriter.object;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.rpc.Code;
import com.google.rpc.ErrorInfo;
import dev.weft.gateway.json.JsonWriter;
import dev.weft.kit.call.RequestId;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Budget;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Writes whole answers: JSON, errors and pages. */
public final class Answers {
  static final String JSON = "application/json";

  private Answers() {}

  static void json(HttpServletResponse response, Object value) throws IOException {
    send(response, JSON, JsonWriter.write(value));
  }

  public static void error(HttpServletResponse response, int status, ApiException error)
      throws IOException {
    response.setStatus(status);
    if (error.code() == Code.UNAUTHENTICATED) {
      response.setHeader("WWW-Authenticate", "Bearer realm=\"weft\"");
    }
    advise(response, error);
    send(response, JSON, errorBody(response, status, error));
  }

  /** Says when to try again, if waiting may help. */
  public static void advise(HttpServletResponse response, ApiException error) {
    String seconds = error.metadata(Budget.RETRY_AFTER);
    if (!seconds.isEmpty()) {
      response.setHeader("Retry-After", seconds);
      response.setHeader("Connection", "close"); // Makes way for others, such as a health check.
    } else if (error.code() == Code.UNAVAILABLE) {
      response.setHeader("Retry-After", "1");
    }
  }

  /** It also sets the header with the request's id, which a reset of the answer has cleared. */
  static byte[] errorBody(HttpServletResponse response, int status, ApiException error) {
    String id = RequestId.givenOrNew(RequestId.current());
    response.setHeader(RequestId.HTTP_HEADER, id);
    List<Map<String, Object>> details =
        error.toStatus().getDetailsList().stream().map(Answers::detail).toList();
    Map<String, Object> body = object("code", status, "status", error.code().name());
    body.put("message", error.getMessage());
    body.put("details", details);
    body.put("requestId", id);
    return JsonWriter.write(object("error", body));
  }

  /** The HTTP status that AIP-193 gives a code. */
  public static int status(Code code) {
    return switch (code) {
      case OK -> 200;
      case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE -> 400;
      case UNAUTHENTICATED -> 401;
      case PERMISSION_DENIED -> 403;
      case NOT_FOUND -> 404;
      case ALREADY_EXISTS, ABORTED -> 409;
      case RESOURCE_EXHAUSTED -> 429;
      case CANCELLED -> 499;
      case UNKNOWN, INTERNAL, DATA_LOSS, UNRECOGNIZED -> 500;
      case UNIMPLEMENTED -> 501;
      case UNAVAILABLE -> 503;
      case DEADLINE_EXCEEDED -> 504;
    };
  }

  static void send(HttpServletResponse response, String type, byte[] body) throws IOException {
    setType(response, type);
    response.setContentLength(body.length);
    response.getOutputStream().write(body);
  }

  /** Answers quote users' text, which a browser must never take for a page. */
  public static void setType(HttpServletResponse response, String type) {
    response.setContentType(type);
    response.setHeader("X-Content-Type-Options", "nosniff");
  }

  private static Map<String, Object> detail(Any packed) {
    try {
      ErrorInfo info = packed.unpack(ErrorInfo.class);
      return object(
          "@type", packed.getTypeUrl(),
          "reason", info.getReason(),
          "domain", info.getDomain(),
          "metadata", info.getMetadataMap());
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException(e);
    }
  }
}
