package dev.weft.wire.ib;

import dev.weft.wire.bytes.Bytes;

/** The variant CRC: CRC-16 with the polynomial x^16 + x^12 + x^3 + x + 1, low bits first. */
final class Vcrc {
  private static final int REFLECTED_POLYNOMIAL = 0xD008;
  private static final int TAIL_BYTES = 4 * Long.BYTES;

  // Row r holds the CRC of each byte followed by r zeros.
  private static final char[] TABLE = table();

  private Vcrc() {}

  /**
   * The JDK has no fast CRC-16, so most of a packet is folded instead of looked up. Over GF(2),
   * p(x)^16 is p(x^16): a word may be dropped if it is added to the bits that come 64, 208, 240 and
   * 256 later. What is owed to the next four words stays in registers, and only the last four go
   * through the table.
   */
  static int of(byte[] bytes, int start, int length) {
    int end = start + length;
    int at = start;
    int crc = 0xFFFF;
    for (int odd = length < TAIL_BYTES ? length : length % Long.BYTES; odd > 0; odd--) {
      crc = (crc >>> 8) ^ TABLE[(crc ^ bytes[at++]) & 0xFF];
    }
    if (at == end) {
      return crc ^ 0xFFFF;
    }
    long first = crc;
    long second = 0;
    long third = 0;
    long fourth = 0;
    for (; at < end - TAIL_BYTES; at += Long.BYTES) {
      long word = Bytes.get64Le(bytes, at) ^ first;
      first = second ^ word;
      second = third;
      third = fourth ^ (word << 16) ^ (word << 48);
      fourth = word ^ (word >>> 16) ^ (word >>> 48);
    }
    return lookUp(Bytes.get64Le(bytes, at) ^ first, 24)
        ^ lookUp(Bytes.get64Le(bytes, at + 8) ^ second, 16)
        ^ lookUp(Bytes.get64Le(bytes, at + 16) ^ third, 8)
        ^ lookUp(Bytes.get64Le(bytes, at + 24) ^ fourth, 0)
        ^ 0xFFFF;
  }

  /** The CRC of a word followed by some zero bytes. */
  private static int lookUp(long word, int zeros) {
    int crc = 0;
    for (int i = 0; i < Long.BYTES; i++) {
      crc ^= TABLE[((zeros + Long.BYTES - 1 - i) << 8) + ((int) (word >>> (8 * i)) & 0xFF)];
    }
    return crc;
  }

  private static char[] table() {
    char[] table = new char[TAIL_BYTES << 8];
    for (int i = 0; i < table.length; i++) {
      int crc = i < 256 ? i : table[i - 256];
      for (int bit = 0; bit < 8; bit++) {
        crc = (crc >>> 1) ^ (-(crc & 1) & REFLECTED_POLYNOMIAL);
      }
      table[i] = (char) crc;
    }
    return table;
  }
}
