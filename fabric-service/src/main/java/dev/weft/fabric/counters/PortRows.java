package dev.weft.fabric.counters;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A row of longs for each port, never changed. Ports that have counted nothing share one row, and a
 * changed copy shares the pages that it did not touch.
 *
 * <p>A row has each counter's base, then the octets short of a word for the two data counters, then
 * for each counter that background traffic moves, what the odometer read at its last clear.
 */
final class PortRows {
  static final int SPARE_OCTETS = PortCounter.ALL.size();
  static final int MARKS = SPARE_OCTETS + 2;
  static final int LENGTH = MARKS + PortCounter.BACKGROUND.size();
  static final PortRows EMPTY = new PortRows(new long[0][][]);

  private static final int PAGE = 256;
  private static final long[] ZEROS = new long[LENGTH];
  private static final long[][] BLANK_PAGE =
      IntStream.range(0, PAGE).mapToObj(_ -> ZEROS).toArray(long[][]::new);
  private static final int[] MARK_OF_COUNTER =
      PortCounter.ALL.stream().mapToInt(c -> MARKS + PortCounter.BACKGROUND.indexOf(c)).toArray();

  private final long[][][] pages;

  private PortRows(long[][][] pages) {
    this.pages = pages;
  }

  /** Where a counter's mark is. Below {@link #MARKS} if it has none. */
  static int mark(PortCounter counter) {
    return MARK_OF_COUNTER[counter.index()];
  }

  static boolean isBlank(long[] row) {
    return Arrays.equals(row, ZEROS);
  }

  long[] of(int port) {
    return port / PAGE < pages.length ? pages[port / PAGE][port % PAGE] : ZEROS;
  }

  PortRows with(Map<Integer, long[]> changed) {
    int needed = changed.keySet().stream().mapToInt(port -> port / PAGE + 1).max().orElse(0);
    long[][][] next = Arrays.copyOf(pages, Math.max(pages.length, needed));
    Arrays.fill(next, pages.length, next.length, BLANK_PAGE);
    boolean[] copied = new boolean[next.length];
    changed.forEach(
        (port, row) -> {
          int page = port / PAGE;
          if (!copied[page]) {
            next[page] = next[page].clone();
            copied[page] = true;
          }
          next[page][port % PAGE] = isBlank(row) ? ZEROS : row;
        });
    return new PortRows(next);
  }
}
