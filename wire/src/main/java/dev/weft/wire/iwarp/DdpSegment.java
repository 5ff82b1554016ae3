package dev.weft.wire.iwarp;

import dev.weft.wire.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A reusable view that reads or builds one DDP segment with its RDMAP header.
 *
 * <pre>
 * control   tagged:1 last:1 reserved:4 ddpVersion:2 rdmapVersion:2 reserved:2 opcode:4
 * tagged    stag:32 offset:64
 * untagged  reserved:32 queue:32 msn:32 offset:32
 * </pre>
 */
public final class DdpSegment {
  static final int TAGGED_HEADER = 14;
  static final int UNTAGGED_HEADER = 18;

  private static final int TAGGED = 0x8000;
  private static final int LAST = 0x4000;
  private static final int DDP_VERSION = 0x0100;
  private static final int RDMAP_VERSION = 0x0040;
  private static final int LAST_QUEUE = 2;

  private byte[] bytes = {}; // Borrowed until the next parse or begin.
  private int start;
  private int length;
  private RdmapOpcode opcode = RdmapOpcode.SEND;

  /** Views a segment. Its fields may be read only if this returns null. */
  public @Nullable TerminateCause parse(byte[] bytes, int start, int length) {
    this.bytes = bytes;
    this.start = start;
    this.length = length;
    if (!hasWholeHeader()) {
      return TerminateCause.MALFORMED;
    }
    int control = Bytes.get16(bytes, start);
    if ((control & 0x0300) != DDP_VERSION) {
      return isTagged() ? TerminateCause.TAGGED_VERSION : TerminateCause.UNTAGGED_VERSION;
    }
    int queue = isTagged() ? -1 : Bytes.get32(bytes, start + 6);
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
      byte[] bytes, int start, RdmapOpcode opcode, boolean last, int payloadLength) {
    this.bytes = bytes;
    this.start = start;
    this.opcode = opcode;
    this.length = opcode.headerLength() + payloadLength;
    int flags = (opcode.isTagged() ? TAGGED : 0) | (last ? LAST : 0);
    Bytes.put16(bytes, start, flags | DDP_VERSION | RDMAP_VERSION | opcode.code);
    return this;
  }

  public DdpSegment tagged(int stag, long offset) {
    Bytes.put32(bytes, start + 2, stag);
    Bytes.put64(bytes, start + 6, offset);
    return this;
  }

  public DdpSegment untagged(int msn, int messageOffset) {
    Bytes.put32(bytes, start + 2, 0);
    Bytes.put32(bytes, start + 6, opcode.queue);
    Bytes.put32(bytes, start + 10, msn);
    Bytes.put32(bytes, start + 14, messageOffset);
    return this;
  }

  public RdmapOpcode opcode() {
    return opcode;
  }

  public boolean isLast() {
    return (Bytes.get16(bytes, start) & LAST) != 0;
  }

  public int stag() {
    return Bytes.get32(bytes, start + 2);
  }

  public long taggedOffset() {
    return Bytes.get64(bytes, start + 6);
  }

  public int msn() {
    return Bytes.get32(bytes, start + 10);
  }

  public long messageOffset() {
    return Integer.toUnsignedLong(Bytes.get32(bytes, start + 14));
  }

  /** The array that holds the segment. */
  public byte[] bytes() {
    return bytes;
  }

  /** The segment's bytes, header included. */
  public int length() {
    return length;
  }

  /** The payload's index in {@link #bytes}. */
  public int payloadOffset() {
    return start + headerLength();
  }

  public int payloadLength() {
    return length - headerLength();
  }

  boolean hasWholeHeader() {
    return length >= TAGGED_HEADER && length >= headerLength();
  }

  int headerLength() {
    return isTagged() ? TAGGED_HEADER : UNTAGGED_HEADER;
  }

  private boolean isTagged() {
    return bytes[start] < 0;
  }
}
