package dev.weft.fabric.counters;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** The times of a {@link CounterBank}: microseconds since 1970. */
public final class Micros {
  /** The end of what does not end. It is stored as null. */
  public static final long NEVER = Long.MAX_VALUE;

  private Micros() {}

  public static long of(Instant time) {
    return ChronoUnit.MICROS.between(Instant.EPOCH, time);
  }

  static Instant instant(long time) {
    return Instant.EPOCH.plus(time, ChronoUnit.MICROS);
  }

  public static @Nullable Instant stored(long time) {
    return time == NEVER ? null : instant(time);
  }

  public static long read(ResultSet row, String column) throws SQLException {
    Timestamp time = row.getTimestamp(column);
    return time == null ? NEVER : of(time.toInstant());
  }
}
