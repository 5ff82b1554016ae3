package dev.weft.cm.ib;

import java.time.Duration;

/** The CM's timeout codes. */
final class Timeouts {
  private static final int SHORTEST = 8; // About a millisecond.
  private static final int LONGEST = 24; // About 69 seconds: no peer makes an end wait for hours.

  private Timeouts() {}

  static Duration of(int code) {
    return Duration.ofNanos(4_096L << Math.clamp(code, SHORTEST, LONGEST));
  }
}
