package dev.weft.device.memory;

import dev.weft.api.v1.Sge;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The local side of a work request: pieces of registered memory, or inline bytes. Immutable. */
public final class SgList {
  private static final long[] NO_ENTRIES = {};

  /** Two words for each: its address, then its key above its length. */
  private final long[] entries;

  final byte @Nullable [] inline;

  private SgList(long[] entries, byte @Nullable [] inline) {
    this.entries = entries;
    this.inline = inline;
  }

  public static SgList of(List<Sge> sges) {
    long[] entries = new long[2 * sges.size()];
    for (int i = 0; i < sges.size(); i++) {
      Sge sge = sges.get(i);
      entries[2 * i] = sge.getAddress();
      entries[2 * i + 1] = pack(sge.getLkey(), sge.getLength());
    }
    return new SgList(entries, null);
  }

  /** One piece of memory. */
  public static SgList of(int key, long address, int length) {
    return new SgList(new long[] {address, pack(key, length)}, null);
  }

  /** Takes over the array. */
  public static SgList inline(byte[] bytes) {
    return new SgList(NO_ENTRIES, bytes);
  }

  /** The number of entries. Inline bytes have none. */
  public int size() {
    return entries.length / 2;
  }

  public long address(int index) {
    return entries[2 * index];
  }

  public int key(int index) {
    return (int) (entries[2 * index + 1] >>> 32);
  }

  public int length(int index) {
    return (int) entries[2 * index + 1];
  }

  public long totalLength() {
    long total = inline == null ? 0 : inline.length;
    for (int i = 0; i < size(); i++) {
      total += Integer.toUnsignedLong(length(i));
    }
    return total;
  }

  /** The bytes of heap that its contents take. */
  public int footprint() {
    return Long.BYTES * entries.length + (inline == null ? 0 : inline.length);
  }

  private static long pack(int key, int length) {
    return ((long) key << 32) | Integer.toUnsignedLong(length);
  }
}
