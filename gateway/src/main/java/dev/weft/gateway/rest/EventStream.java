package dev.weft.gateway.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.gateway.api.Endpoint;
import dev.weft.gateway.json.JsonWriter;
import dev.weft.kit.error.ApiException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;

/**
 * Writes a stream of messages as server-sent events. A message's {@code cursor} is the id and its
 * {@code type} the event's name. One with only a cursor moves the client's id, and is no event.
 */
final class EventStream {
  private static final Duration KEEP_ALIVE = Duration.ofSeconds(5);
  private static final CharMatcher LINE_ENDS = CharMatcher.anyOf("\r\n");
  private static final byte[] DATA = "data: ".getBytes(UTF_8);
  private static final byte[] COMMENT = ": keep-alive\n\n".getBytes(UTF_8);

  private EventStream() {}

  /** The headers wait for the first message, so a refusal is an ordinary error. */
  static void serve(BlockingCall call, HttpServletRequest http, HttpServletResponse response)
      throws IOException {
    Message message = call.next();
    setHeaders(response);
    OutputStream out = response.getOutputStream();
    if (http.getMethod().equals("HEAD")) {
      return;
    }
    try {
      for (; message != null; message = call.next()) {
        write(message, out);
        if (!call.awaitNext(Duration.ZERO)) {
          out.flush();
        }
        while (!call.awaitNext(KEEP_ALIVE)) {
          out.write(COMMENT);
          out.flush();
        }
      }
    } catch (ApiException e) {
      // As a comment, so that no client takes it for one of the stream's messages.
      String cause = LINE_ENDS.replaceFrom(String.valueOf(e.getMessage()), ' ');
      out.write((": error: " + cause + "\n\n").getBytes(UTF_8));
      out.flush();
      if (!e.reason()
          .equals("SHUTTING_DOWN")) { // A stream has no end of its own to be cut short of.
        ClientSocket.of(http).abort();
      }
      throw e;
    }
  }

  private static void setHeaders(HttpServletResponse response) {
    Answers.setType(response, "text/event-stream");
    response.setHeader("Cache-Control", "no-store");
    response.setHeader("X-Accel-Buffering", "no"); // Or nginx would hold events back.
  }

  private static void write(Message message, OutputStream out) throws IOException {
    boolean hasId = writeField("id", message, Endpoint.CURSOR, out);
    if (!hasId || message.getAllFields().size() > 1) {
      var _ = writeField("event", message, "type", out);
      out.write(DATA);
      out.write(JsonWriter.line(message));
    }
    out.write('\n');
  }

  private static boolean writeField(String label, Message message, String name, OutputStream out)
      throws IOException {
    FieldDescriptor field = message.getDescriptorForType().findFieldByName(name);
    if (field == null || !message.hasField(field)) {
      return false;
    }
    String value = LINE_ENDS.removeFrom(message.getField(field).toString());
    out.write((label + ": " + value + "\n").getBytes(UTF_8));
    return true;
  }
}
