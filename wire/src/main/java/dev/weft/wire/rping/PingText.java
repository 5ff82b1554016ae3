package dev.weft.wire.rping;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;

/** The text of a ping: its number, a run of letters, and a NUL. */
public final class PingText {
  /** The range of rping's {@code -S}. */
  public static final int MIN_SIZE = 26;

  public static final int MAX_SIZE = 65_535;

  private static final int LETTERS = 'z' - 'A' + 1;

  private PingText() {}

  public static byte[] of(int ping, int size) {
    byte[] label = ("rdma-ping-" + ping + ": ").getBytes(US_ASCII);
    byte[] text = Arrays.copyOf(label, size);
    for (int i = 0; label.length + i < size - 1; i++) {
      text[label.length + i] = (byte) ('A' + (ping % LETTERS + i) % LETTERS);
    }
    return text;
  }

  /** How much the server writes back: up to and including the first NUL, or else all. */
  public static int echoLength(byte[] text) {
    for (int i = 0; i < text.length; i++) {
      if (text[i] == 0) {
        return i + 1;
      }
    }
    return text.length;
  }
}
