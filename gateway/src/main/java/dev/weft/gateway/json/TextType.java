package dev.weft.gateway.json;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.Message;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import dev.weft.kit.resource.Times;
import java.text.ParseException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The well-known messages that JSON writes as strings. */
public enum TextType {
  DURATION("google-duration", "a number of seconds", "2.5s"),
  TIMESTAMP("date-time", "an RFC 3339 time", "2030-01-02T15:04:05Z");

  private static final Pattern SECONDS = Pattern.compile("-?\\d{1,12}(\\.\\d{1,9})?s");

  private final String format;
  private final String meaning;
  private final String example;

  TextType(String format, String meaning, String example) {
    this.format = format;
    this.meaning = meaning;
    this.example = example;
  }

  /** Returns null for a message that is written as an object. */
  public static @Nullable TextType of(Descriptor type) {
    if (type.equals(Duration.getDescriptor())) {
      return DURATION;
    }
    return type.equals(Timestamp.getDescriptor()) ? TIMESTAMP : null;
  }

  /** Says whether JSON writes a field's values as objects. */
  public static boolean isObject(FieldDescriptor field) {
    return field.getJavaType() == FieldDescriptor.JavaType.MESSAGE
        && of(field.getMessageType()) == null;
  }

  /** Its format in OpenAPI. */
  public String format() {
    return format;
  }

  public String example() {
    return example;
  }

  String expectation() {
    return meaning + " such as \"" + example + "\"";
  }

  String print(Message value) {
    return switch (this) {
      case DURATION -> Durations.toString((Duration) value);
      // Protobuf would make a SimpleDateFormat for each thread, and so for each request.
      case TIMESTAMP -> Times.text(Times.instant((Timestamp) value));
    };
  }

  /** Returns null for bad text. Protobuf's own parsers would take 31 February, or "1.-5s". */
  @Nullable Message parse(String text) {
    try {
      return switch (this) {
        case DURATION -> SECONDS.matcher(text).matches() ? Durations.parse(text) : null;
        case TIMESTAMP -> {
          Instant time = OffsetDateTime.parse(text).toInstant();
          yield Timestamps.checkValid(
              Timestamp.newBuilder().setSeconds(time.getEpochSecond()).setNanos(time.getNano()));
        }
      };
    } catch (ParseException | DateTimeException | IllegalArgumentException e) {
      return null;
    }
  }
}
