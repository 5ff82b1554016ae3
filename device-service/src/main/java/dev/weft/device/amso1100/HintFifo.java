package dev.weft.device.amso1100;

import dev.weft.api.v1.Amso1100;

/** Hints on their way to one side, each a word of status:1 queueIndex:15 count:16. */
final class HintFifo {
  /** What a read gives when there is no hint. */
  static final int EMPTY = 0x8000_0000;

  private static final int DEPTH = 64;

  private final int[] words = new int[DEPTH];
  private long written;
  private long taken;

  static int pack(int queueIndex, int count) {
    return (queueIndex << 16) | (count & 0xFFFF);
  }

  /** Adds a hint. Its reader is prompt, so the FIFO is never full. */
  void write(int word) {
    words[(int) (written++ % DEPTH)] = word;
  }

  int read() {
    return taken == written ? EMPTY : words[(int) (taken++ % DEPTH)];
  }

  Amso1100.Hints view() {
    var view = Amso1100.Hints.newBuilder().setTotal((char) written);
    for (long i = Math.max(0, written - DEPTH); i < written; i++) {
      view.addRecent("0x%08x".formatted(words[(int) (i % DEPTH)]));
    }
    return view.build();
  }
}
