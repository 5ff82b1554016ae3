package dev.weft.wire.ib;

import dev.weft.wire.bytes.Bytes;

/** The variant CRC: CRC-16 with the polynomial x^16 + x^12 + x^3 + x + 1, low bits first. */
final class Vcrc {
  private static final int REFLECTED_POLYNOMIAL = 0xD008;
  private static final int DEGREE = 16;
  // Row r holds the CRC of each byte followed by r zeros.
  private static final char[] TABLE = table();

  private long[] folded = new long[0];

  /**
   * The JDK has no fast CRC-16, so most of a packet is folded instead of looked up. Over GF(2),
   * p(x)^64 is p(x^64): a 64-bit word may be dropped if it is added to those 4, 13, 15 and 16 words
   * later. Only the last 16 words then go through the table.
   */
  int of(byte[] bytes, int start, int length) {
    int words = length / Long.BYTES;
    int dropped = Math.max(0, words - DEGREE);
    if (folded.length < DEGREE + words) {
      folded = new long[DEGREE + words];
    }
    long[] history = folded; // Word i is at DEGREE + i, after zeros.
    long initial = 0xFFFF;
    for (int i = 0; i < dropped; i++) {
      history[DEGREE + i] =
          fold(history, i, Bytes.get64Le(bytes, start + Long.BYTES * i) ^ initial);
      initial = 0;
    }
    int crc = (int) initial;
    for (int i = dropped; i < words; i++) {
      history[DEGREE + i] = 0;
      long word = fold(history, i, Bytes.get64Le(bytes, start + Long.BYTES * i)) ^ crc;
      crc = 0;
      for (int row = Long.BYTES - 1; row >= 0; row--, word >>>= 8) {
        crc ^= TABLE[(row << 8) | ((int) word & 0xFF)];
      }
    }
    for (int i = words * Long.BYTES; i < length; i++) {
      crc = (crc >>> 8) ^ TABLE[(crc ^ bytes[start + i]) & 0xFF];
    }
    return crc ^ 0xFFFF;
  }

  private static long fold(long[] history, int i, long word) {
    return word ^ history[i] ^ history[i + 1] ^ history[i + 3] ^ history[i + 12];
  }

  private static char[] table() {
    char[] table = new char[Long.BYTES << 8];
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
