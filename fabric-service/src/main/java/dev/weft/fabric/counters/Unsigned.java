package dev.weft.fabric.counters;

/** Unsigned 64-bit arithmetic that stops at the top, as a counter does. */
final class Unsigned {
  private static final long MAX = -1;

  private Unsigned() {}

  static long plus(long a, long b) {
    return Long.compareUnsigned(a + b, a) < 0 ? MAX : a + b;
  }

  static long times(long a, long b) {
    return Math.unsignedMultiplyHigh(a, b) == 0 ? a * b : MAX;
  }

  static long min(long a, long b) {
    return Long.compareUnsigned(a, b) < 0 ? a : b;
  }
}
