package dev.weft.wire.ethernet;

import java.util.List;

/** The Chelsio T3's MTU table. Its messages name an MTU by a 4-bit index. */
public final class T3Mtus {
  public static final List<Integer> TABLE =
      List.of(
          88, 88, 256, 512, 576, 1024, 1280, 1492, 1500, 2002, 2048, 4096, 4352, 8192, 9000, 9600);

  private static final int IP_AND_TCP_HEADERS = 40;
  private static final int TIMESTAMPS = 12;
  private static final int MIN_SEGMENT = 128;

  private T3Mtus() {}

  /** The highest index whose MTU fits a path, or 0 if none does. */
  public static int indexFor(int pathMtu) {
    int index = 0;
    while (index + 1 < TABLE.size() && TABLE.get(index + 1) <= pathMtu) {
      index++;
    }
    return index;
  }

  /** The most stream bytes in a segment. */
  public static int segmentSize(int index, boolean timestamps) {
    return Math.max(
        MIN_SEGMENT, TABLE.get(index) - IP_AND_TCP_HEADERS - (timestamps ? TIMESTAMPS : 0));
  }
}
