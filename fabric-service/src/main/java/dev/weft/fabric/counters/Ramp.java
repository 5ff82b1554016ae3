package dev.weft.fabric.counters;

/**
 * A counter's rise at a steady rate, between two times of its bank's clock.
 *
 * @param source the resource that causes it
 * @param millionths how much it rises in a million seconds
 */
record Ramp(String source, int port, PortCounter counter, long millionths, long start, long end) {
  long at(long time) {
    return (long) (millionths * (double) Math.max(0, Math.min(time, end) - start) / 1e12);
  }

  Ramp from(long time) {
    return new Ramp(source, port, counter, millionths, Math.max(start, time), end);
  }
}
