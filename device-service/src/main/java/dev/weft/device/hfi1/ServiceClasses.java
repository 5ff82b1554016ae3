package dev.weft.device.hfi1;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The table that gives each service level (SL) its service class (SC). */
final class ServiceClasses {
  static final int LEVELS = 32;
  static final int MANAGEMENT = 15;
  private static final int NARROW_LEVELS = 16;

  private final int[] classes;
  private final int[] levels = IntStream.range(0, LEVELS).toArray();

  ServiceClasses(List<Integer> given) {
    classes =
        IntStream.range(0, LEVELS).map(sl -> sl < given.size() ? given.get(sl) : sl).toArray();
    for (int sl = LEVELS - 1; sl >= 0; sl--) {
      levels[classes[sl]] = sl;
    }
  }

  int classOf(int level) {
    return classes[level];
  }

  /** The lowest SL that has a class. */
  int levelOf(int serviceClass) {
    return levels[serviceClass];
  }

  /**
   * The SL itself, unless it leads to management: then the next one that does not, of the 16 that a
   * REQ and a 9B header have room for.
   */
  int forData(int level) {
    for (int tried = 0; tried < NARROW_LEVELS && classes[level] == MANAGEMENT; tried++) {
      level = (level + 1) % NARROW_LEVELS;
    }
    return level;
  }

  List<Integer> view() {
    return Arrays.stream(classes).boxed().toList();
  }
}
