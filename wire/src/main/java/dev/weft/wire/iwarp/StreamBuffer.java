package dev.weft.wire.iwarp;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.Checksum;

/**
 * The whole of an array or of a heap or direct buffer, in the forms that fields, CRCs and copies
 * each need. Making one allocates, so keep it for as long as its storage is in use.
 */
public final class StreamBuffer {
  public static final StreamBuffer EMPTY = new StreamBuffer(new byte[0]);

  /** For absolute gets and puts only. */
  final ByteBuffer fields;

  private final Object storage;
  private final ByteBuffer run;
  private final MemorySegment memory;

  public StreamBuffer(byte[] array) {
    this(array, ByteBuffer.wrap(array));
  }

  private StreamBuffer(Object storage, ByteBuffer whole) {
    this.storage = storage;
    fields = whole;
    run = whole.duplicate();
    memory = MemorySegment.ofBuffer(whole);
  }

  /** Returns this one if it already views the buffer, or else a new one. */
  @SuppressWarnings("ReferenceEquality")
  public StreamBuffer over(ByteBuffer buffer) {
    return storage == buffer ? this : new StreamBuffer(buffer, buffer.duplicate().clear());
  }

  public MemorySegment memory() {
    return memory;
  }

  /** The two ranges may overlap. */
  void copyTo(int from, StreamBuffer target, int to, int length) {
    MemorySegment.copy(memory, from, target.memory, to, length);
  }

  void addTo(Checksum checksum, int start, int length) {
    checksum.update(run.limit(start + length).position(start));
  }
}
