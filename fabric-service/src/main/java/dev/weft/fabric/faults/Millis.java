package dev.weft.fabric.faults;

import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import dev.weft.kit.resource.Times;
import java.time.Instant;

/** Faults keep time in whole milliseconds. */
public final class Millis {
  /** The end of a fault that lasts until it is lifted. */
  static final long NEVER = Long.MAX_VALUE;

  private static final int NANOS_PER_MILLI = 1_000_000;

  private Millis() {}

  public static long of(Duration duration) {
    return of(duration.getSeconds(), duration.getNanos());
  }

  static long of(Timestamp time) {
    return of(time.getSeconds(), time.getNanos());
  }

  static Timestamp timestamp(long millis) {
    return Times.timestamp(Instant.ofEpochMilli(millis));
  }

  /** What is far past any limit stays so, and cannot overflow. */
  private static long of(long seconds, int nanos) {
    return Math.clamp(seconds, -(1L << 40), 1L << 40) * 1000
        + Math.floorDiv(nanos, NANOS_PER_MILLI);
  }
}
