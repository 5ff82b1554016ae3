package dev.weft.wire.iwarp;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A reusable view that reads or builds one DDP segment with its RDMAP header.
 *
 * <pre>
 * control   tagged:1 last:1 reserved:4 ddpVersion:2 rdmapVersion:2 reserved:2 opcode:4
 * tagged    stag:32 offset:64
 * untagged  stagToInvalidate:32 queue:32 msn:32 offset:32
 * </pre>
 */
public final class DdpSegment {
  static final int TAGGED_HEADER = 14;
  static final int UNTAGGED_HEADER = 18;

  private static final int TAGGED = 0x8000;
  private static final int LAST = 0x4000;
  private static final int DDP_VERSION = 0x0100;
  private static final int RDMAP_VERSION = 0x0040;
  private static final int LAST_QUEUE = 3;

  private StreamBuffer bytes = StreamBuffer.EMPTY; // Borrowed until the next parse or begin.
  private int start;
  private int length;
  private RdmapOpcode opcode = RdmapOpcode.SEND;

  /** Views a segment. Its fields may be read only if this returns null. */
  public @Nullable TerminateCause parse(StreamBuffer bytes, int start, int length) {
    this.bytes = bytes;
    this.start = start;
    this.length = length;
    if (!hasWholeHeader()) {
      return TerminateCause.MALFORMED;
    }
    int control = bytes.fields.getChar(start);
    if ((control & 0x0300) != DDP_VERSION) {
      return isTagged() ? TerminateCause.TAGGED_VERSION : TerminateCause.UNTAGGED_VERSION;
    }
    int queue = isTagged() ? -1 : bytes.fields.getInt(start + 6);
    if (!isTagged() && Integer.compareUnsigned(queue, LAST_QUEUE) > 0) {
      return TerminateCause.BAD_QUEUE;
    }
    if ((control & 0x00C0) != RDMAP_VERSION) {
      return TerminateCause.RDMAP_VERSION;
    }
    RdmapOpcode known = RdmapOpcode.forCode(control & 0x0F);
    if (known == null || known.queue != queue) {
      return TerminateCause.UNEXPECTED_OPCODE;
    }
    opcode = known;
    return null;
  }

  /** Starts a segment. Call {@link #tagged} or {@link #untagged}, and put the payload in place. */
  public DdpSegment begin(
      StreamBuffer bytes, int start, RdmapOpcode opcode, boolean last, int payloadLength) {
    this.bytes = bytes;
    this.start = start;
    this.opcode = opcode;
    this.length = opcode.headerLength() + payloadLength;
    int flags = (opcode.isTagged() ? TAGGED : 0) | (last ? LAST : 0);
    bytes.fields.putChar(start, (char) (flags | DDP_VERSION | RDMAP_VERSION | opcode.code));
    return this;
  }

  public DdpSegment tagged(int stag, long offset) {
    bytes.fields.putInt(start + 2, stag);
    bytes.fields.putLong(start + 6, offset);
    return this;
  }

  public DdpSegment untagged(int msn, int messageOffset) {
    bytes.fields.putInt(start + 2, 0);
    bytes.fields.putInt(start + 6, opcode.queue);
    bytes.fields.putInt(start + 10, msn);
    bytes.fields.putInt(start + 14, messageOffset);
    return this;
  }

  /** Names the STag of a Send with Invalidate, after {@link #untagged}. */
  public void invalidating(int stag) {
    bytes.fields.putInt(start + 2, stag);
  }

  public RdmapOpcode opcode() {
    return opcode;
  }

  public boolean isLast() {
    return (bytes.fields.getChar(start) & LAST) != 0;
  }

  public int stag() {
    return bytes.fields.getInt(start + 2);
  }

  public long taggedOffset() {
    return bytes.fields.getLong(start + 6);
  }

  public int msn() {
    return bytes.fields.getInt(start + 10);
  }

  public long messageOffset() {
    return Integer.toUnsignedLong(bytes.fields.getInt(start + 14));
  }

  /** The memory that holds the segment. */
  public MemorySegment memory() {
    return bytes.memory();
  }

  /** The segment's bytes, header included. */
  public int length() {
    return length;
  }

  /** The payload's index in {@link #memory}. */
  public int payloadOffset() {
    return start + headerLength();
  }

  public int payloadLength() {
    return length - headerLength();
  }

  ByteBuffer fields() {
    return bytes.fields;
  }

  boolean hasWholeHeader() {
    return length >= TAGGED_HEADER && length >= headerLength();
  }

  int headerLength() {
    return isTagged() ? TAGGED_HEADER : UNTAGGED_HEADER;
  }

  private boolean isTagged() {
    return bytes.fields.get(start) < 0;
  }
}
