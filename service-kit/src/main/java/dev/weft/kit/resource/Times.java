package dev.weft.kit.resource;

import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.time.Instant;

/** A resource's times, as its messages hold them. */
public final class Times {
  /** A second's text, without its zone. */
  private record Second(long epoch, String text) {
    static Second of(long epoch) {
      return new Second(epoch, Instant.ofEpochSecond(epoch).toString().replace("Z", ""));
    }
  }

  private static volatile Second latest = Second.of(0);

  private Times() {}

  /** Gives what {@link Instant#toString} does, and much sooner for times that share a second. */
  public static String text(Instant time) {
    Second second = latest;
    if (second.epoch != time.getEpochSecond()) {
      second = Second.of(time.getEpochSecond());
      latest = second;
    }
    int fraction = 1_000_000_000 + time.getNano(); // The leading 1 keeps the zeros that follow it.
    while (fraction % 1_000 == 0) {
      fraction /= 1_000;
    }
    return fraction == 1
        ? second.text + "Z"
        : second.text + "." + Integer.toString(fraction).substring(1) + "Z";
  }

  /** Keeps microseconds, as PostgreSQL does, so that a restart changes no answer. */
  public static Timestamp timestamp(Instant time) {
    return Timestamp.newBuilder()
        .setSeconds(time.getEpochSecond())
        .setNanos(time.getNano() / 1_000 * 1_000)
        .build();
  }

  public static Instant instant(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
  }

  public static com.google.protobuf.Duration ofMillis(long millis) {
    return com.google.protobuf.Duration.newBuilder()
        .setSeconds(millis / 1_000)
        .setNanos((int) (millis % 1_000) * 1_000_000)
        .build();
  }

  public static Duration duration(com.google.protobuf.Duration span) {
    return Duration.ofSeconds(span.getSeconds(), span.getNanos());
  }
}
