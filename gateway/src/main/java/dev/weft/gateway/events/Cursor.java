package dev.weft.gateway.events;

import com.google.common.hash.Hashing;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.Timestamps;
import dev.weft.api.internal.v1.EventCursor;
import dev.weft.api.internal.v1.LogPosition;
import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.v1.Event;
import dev.weft.kit.error.ApiException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

/**
 * How far one reader has come in each source's log. A source that it has not yet heard from, being
 * new or away, begins at the time when the reader did.
 */
final class Cursor {
  private final EventCursor start;
  private final Map<String, LogPosition> positions;

  private Cursor(EventCursor start) {
    this.start = start.toBuilder().clearPositions().build();
    positions = new HashMap<>(start.getPositionsMap());
  }

  static Cursor oldest() {
    return new Cursor(EventCursor.getDefaultInstance());
  }

  static Cursor now() {
    var now = Timestamps.fromMillis(System.currentTimeMillis());
    return new Cursor(EventCursor.newBuilder().setSince(now).build());
  }

  /** Reads what {@link #text} wrote. */
  static Cursor parse(String text, String reason, String field) {
    try {
      byte[] bytes = Base64.getUrlDecoder().decode(text);
      int length = bytes.length - Integer.BYTES;
      if (length > 0 && ByteBuffer.wrap(bytes).getInt(length) == checksum(bytes, length)) {
        EventCursor parsed = EventCursor.parser().parseFrom(bytes, 0, length);
        if (Timestamps.isValid(parsed.getSince())) {
          return new Cursor(parsed);
        }
      }
    } catch (IllegalArgumentException | InvalidProtocolBufferException e) {
      throw malformed(reason, field);
    }
    throw malformed(reason, field);
  }

  /** Makes a request begin where this reader is in a source. */
  ReadEventsRequest.Builder place(String source, ReadEventsRequest.Builder request) {
    LogPosition position = positions.get(source);
    if (position != null) {
      return request.setAfter(position);
    }
    return start.hasSince() ? request.setSince(start.getSince()) : request;
  }

  /** Moves on in one source. False if that is no move. */
  boolean move(String source, LogPosition to) {
    return to.getLog() != 0 && !to.equals(positions.put(source, to));
  }

  /** Moves past an event of a batch. */
  void skip(Sources.Batch batch, Event event) {
    var position = batch.answer().getPosition().toBuilder().setSequence(event.getSequence());
    var _ = move(batch.source(), position.build());
  }

  /** The same, and returns the event with its cursor. */
  Event pass(Sources.Batch batch, Event event) {
    skip(batch, event);
    return event.toBuilder().setCursor(text()).build();
  }

  String text() {
    // Empty logs are left out, to keep it short. The fabric's stays, to tell the database.
    EventCursor.Builder cursor = start.toBuilder();
    positions.forEach(
        (source, position) -> {
          if (position.getSequence() != 0 || source.equals(Sources.FABRIC)) {
            cursor.putPositions(source, position);
          }
        });
    byte[] body = cursor.build().toByteArray();
    var bytes = ByteBuffer.allocate(body.length + Integer.BYTES);
    bytes.put(body).putInt(checksum(body, body.length));
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes.array());
  }

  /** A cursor that was cut short could otherwise pass for one with fewer sources. */
  private static int checksum(byte[] bytes, int length) {
    return Hashing.crc32c().hashBytes(bytes, 0, length).asInt();
  }

  private static ApiException malformed(String reason, String field) {
    return ApiException.invalidArgument(
        reason, field + " is not one that Weft gave out. Pass it back unchanged, or leave it out.");
  }
}
