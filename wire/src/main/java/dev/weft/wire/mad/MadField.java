package dev.weft.wire.mad;

import dev.weft.wire.bytes.Bytes;

/**
 * A big-endian bit field of a whole MAD, read and written in place.
 *
 * @param offset the byte in which it starts
 * @param bit how far below that byte's high end it starts
 */
public record MadField(int offset, int bit, int width) {
  /** Reads a field of up to 32 bits. */
  public int get(byte[] mad) {
    return (int) getLong(mad);
  }

  public long getLong(byte[] mad) {
    return Bytes.get64(mad, offset) << bit >>> (Long.SIZE - width);
  }

  /** Writes as many of a value's low bits as the field holds. */
  public void set(byte[] mad, long value) {
    int shift = Long.SIZE - width - bit;
    long mask = max() << shift;
    Bytes.put64(mad, offset, (Bytes.get64(mad, offset) & ~mask) | ((value << shift) & mask));
  }

  /** The highest value that it holds, unsigned. */
  public long max() {
    return -1L >>> (Long.SIZE - width);
  }
}
