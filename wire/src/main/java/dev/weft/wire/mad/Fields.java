package dev.weft.wire.mad;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** The big-endian bit fields of part of a MAD, addressed as its specification's tables do. */
final class Fields {
  private final ByteBuffer mad;
  private final int start;

  Fields(byte[] mad, int start) {
    this.mad = ByteBuffer.wrap(mad);
    this.start = start;
  }

  Fields from(int offset) {
    return new Fields(mad.array(), start + offset);
  }

  /** Reads a field of up to 32 bits, which starts {@code bit} bits below a byte's high end. */
  int get(int offset, int bit, int width) {
    return new MadField(start + offset, bit, width).get(mad.array());
  }

  /** Writes a field, or refuses a value that is too wide for it. */
  Fields put(int offset, int bit, int width, int value) {
    var field = new MadField(start + offset, bit, width);
    if (Integer.toUnsignedLong(value) > field.max()) {
      throw new IllegalArgumentException(value + " does not fit in " + width + " bits");
    }
    field.set(mad.array(), value);
    return this;
  }

  boolean isSet(int offset, int bit) {
    return get(offset, bit, 1) == 1;
  }

  Fields put(int offset, int bit, boolean flag) {
    return put(offset, bit, 1, flag ? 1 : 0);
  }

  byte[] getBytes(int offset, int length) {
    return Arrays.copyOfRange(mad.array(), start + offset, start + offset + length);
  }

  Fields putBytes(int offset, byte[] bytes) {
    mad.put(start + offset, bytes);
    return this;
  }

  long getLong(int offset) {
    return mad.getLong(start + offset);
  }

  Fields putLong(int offset, long value) {
    mad.putLong(start + offset, value);
    return this;
  }

  /** Reads the private data, which always runs to the end of the datagram. */
  byte[] getTail(int length) {
    return Arrays.copyOfRange(mad.array(), mad.capacity() - length, mad.capacity());
  }

  void putTail(int length, byte[] data) {
    if (data.length > length) {
      throw new IllegalArgumentException(data.length + " bytes do not fit in " + length);
    }
    mad.put(mad.capacity() - length, data);
  }
}
