package dev.weft.wire.iwarp;

import java.nio.ByteBuffer;

/**
 * The payload of RFC 7306's Atomic Request: reserved:28 operation:4 id:32 stag:32 offset:64 data:64
 * mask:64 compareData:64 compareMask:64.
 *
 * @param data what is added or swapped in
 */
public record AtomicRequest(
    int operation,
    int id,
    int stag,
    long offset,
    long data,
    long mask,
    long compareData,
    long compareMask) {
  public static final int LENGTH = 52;
  public static final int FETCH_ADD = 0;
  public static final int COMPARE_SWAP = 2;

  public static AtomicRequest decode(DdpSegment segment) {
    ByteBuffer bytes = segment.fields();
    int at = segment.payloadOffset();
    return new AtomicRequest(
        bytes.getInt(at) & 0x0F,
        bytes.getInt(at + 4),
        bytes.getInt(at + 8),
        bytes.getLong(at + 12),
        bytes.getLong(at + 20),
        bytes.getLong(at + 28),
        bytes.getLong(at + 36),
        bytes.getLong(at + 44));
  }

  /** Builds the segment that carries this request. */
  public void encode(DdpSegment segment, StreamBuffer out, int start, int msn) {
    segment.begin(out, start, RdmapOpcode.ATOMIC_REQUEST, true, LENGTH).untagged(msn, 0);
    int at = segment.payloadOffset();
    out.fields.putInt(at, operation).putInt(at + 4, id).putInt(at + 8, stag);
    out.fields.putLong(at + 12, offset).putLong(at + 20, data).putLong(at + 28, mask);
    out.fields.putLong(at + 36, compareData).putLong(at + 44, compareMask);
  }
}
