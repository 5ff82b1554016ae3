package dev.weft.gateway.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.gateway.api.Endpoint;
import dev.weft.gateway.api.PathTemplate;
import dev.weft.gateway.json.Fields;
import dev.weft.gateway.json.JsonReader;
import dev.weft.gateway.system.SystemService;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Admission;
import dev.weft.kit.rpc.IdempotencyKeys;
import io.grpc.Metadata;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/** Makes a gRPC request from the path, query, headers and body of an HTTP one. */
final class Requests {
  private static final int MAX_JSON_BYTES = 32 << 20;

  private Requests() {}

  /** Reads the request. The body of an upload is left unread. */
  static Message message(
      Endpoint endpoint, List<String> segments, HttpServletRequest http, Admission admission) {
    Message.Builder request = endpoint.rpc().request().newBuilderForType();
    String query = http.getQueryString();
    FieldDescriptor upload = endpoint.upload();
    if (endpoint.takesJson()) {
      if (query != null) {
        refuseAny(query);
      }
      byte[] body = json(http, admission);
      admission.values(body);
      JsonReader.read(body, request);
    } else {
      if (query != null) {
        Query.read(query, request);
      }
      if (upload == null) {
        refuseBody(json(http, admission));
      } else if (request.hasField(upload)) {
        throw ApiException.invalidArgument(
            "UNKNOWN_FIELD", upload.getJsonName() + ": is the body, not a query parameter.");
      }
    }
    for (PathTemplate.Variable variable : endpoint.path().variables()) {
      String value = String.join("/", segments.subList(variable.start(), variable.end()));
      bind(request, variable.field(), value);
    }
    FieldDescriptor cursor = endpoint.cursor();
    String lastEventId = http.getHeader("Last-Event-ID");
    if (cursor != null && lastEventId != null && !lastEventId.isEmpty()) {
      request.setField(cursor, lastEventId); // A browser reconnects to the URL that it began with.
    }
    return request.build();
  }

  static Metadata headers(HttpServletRequest http) {
    var headers = new Metadata();
    String key = http.getHeader(IdempotencyKeys.HEADER.name());
    if (key != null) {
      // gRPC would turn other characters into question marks, and so two keys into one.
      if (!key.chars().allMatch(c -> c >= ' ' && c <= '~')) {
        throw ApiException.invalidArgument(
            "INVALID_IDEMPOTENCY_KEY", "An Idempotency-Key has only printable ASCII characters.");
      }
      headers.put(IdempotencyKeys.HEADER, key);
    }
    headers.put(SystemService.HTTP_ADDRESS, http.getServerName() + ":" + http.getServerPort());
    return headers;
  }

  /** Reads the body's next bytes: as many as asked for, unless it ends. */
  static byte[] read(HttpServletRequest http, int count) {
    try {
      return http.getInputStream().readNBytes(count);
    } catch (IOException e) {
      throw ApiException.invalidArgument(
          "INCOMPLETE_BODY", "The body broke off before its end. Send it again.");
    }
  }

  private static byte[] json(HttpServletRequest http, Admission admission) {
    long declared = http.getContentLengthLong();
    if (declared < 0 && http.getHeader("Transfer-Encoding") == null) {
      return new byte[0];
    }
    if (declared <= MAX_JSON_BYTES) {
      admission.text(declared);
      byte[] body =
          declared < 0
              ? admission.readText(count -> read(http, count), MAX_JSON_BYTES)
              : read(http, (int) declared);
      if (body.length <= MAX_JSON_BYTES) {
        return body;
      }
    }
    throw ApiException.invalidArgument(
        "BODY_TOO_LARGE",
        "The body is over the limit of %d MiB. Split it into several calls."
            .formatted(MAX_JSON_BYTES >> 20));
  }

  private static void refuseAny(String query) {
    var parameters = Query.parameters(query);
    if (!parameters.isEmpty()) {
      throw ApiException.invalidArgument(
          "UNKNOWN_FIELD",
          "There is no query parameter \"%s\". This call takes its fields in a JSON body."
              .formatted(parameters.getFirst().getKey()));
    }
  }

  /** A field sent in the body of a DELETE must not be dropped in silence. */
  private static void refuseBody(byte[] given) {
    String body = new String(given, UTF_8).strip();
    if (!body.isEmpty() && !body.equals("{}")) {
      throw ApiException.invalidArgument(
          "UNEXPECTED_BODY", "This call takes no body. Give its fields as query parameters.");
    }
  }

  private static void bind(Message.Builder request, FieldDescriptor field, String value) {
    String given = request.hasField(field) ? Objects.toString(request.getField(field)) : value;
    if (!given.equals(value) && !value.endsWith("/" + given)) {
      throw ApiException.invalidArgument(
          "INVALID_FIELD",
          "%s: \"%s\" contradicts the path, which says \"%s\". Leave the field out."
              .formatted(field.getJsonName(), given, value));
    }
    request.setField(field, Fields.parse(field, field.getJsonName(), value));
  }
}
