package dev.weft.kit.resource;

import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.time.Instant;

/** A resource's times, as its messages hold them. */
public final class Times {
  private Times() {}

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
