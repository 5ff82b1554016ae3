package dev.weft.fabric.faults;

import dev.weft.api.v1.Fault;
import java.util.SplittableRandom;

/**
 * A flap's timetable, in milliseconds from its start. Any moment is looked up directly, so catching
 * up with a million falls costs as much as with one.
 */
record Flapping(long down, long up, long jitter, long seed) {
  static Flapping of(Fault fault) {
    Fault.Flap flap = fault.getFlap();
    return new Flapping(
        Millis.of(flap.getDown()),
        Millis.of(flap.getUp()),
        Millis.of(flap.getJitter()),
        fault.getSeed());
  }

  /** The number of falls up to and including a time. */
  long fallsBy(long time) {
    long cycle = time / (down + up);
    return time >= fall(cycle) ? cycle + 1 : cycle;
  }

  boolean isDownAt(long time) {
    return time < riseAfter(fallsBy(time));
  }

  long nextChangeAfter(long time) {
    long falls = fallsBy(time);
    return time < riseAfter(falls) ? riseAfter(falls) : fall(falls);
  }

  /** When the link comes back from the last of so many falls. */
  long riseAfter(long falls) {
    return fall(falls - 1) + down;
  }

  private long fall(long cycle) {
    long late = cycle == 0 ? 0 : new SplittableRandom(seed + cycle).nextLong(jitter + 1);
    return cycle * (down + up) + late;
  }
}
