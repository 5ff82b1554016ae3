package dev.weft.wire.iwarp;

import java.nio.ByteBuffer;

/** The payload of an RDMAP Read Request. The size is unsigned. */
public record ReadRequest(
    int sinkStag, long sinkOffset, int size, int sourceStag, long sourceOffset) {
  public static final int LENGTH = 28;

  public static ReadRequest decode(DdpSegment segment) {
    ByteBuffer bytes = segment.fields();
    int at = segment.payloadOffset();
    return new ReadRequest(
        bytes.getInt(at),
        bytes.getLong(at + 4),
        bytes.getInt(at + 12),
        bytes.getInt(at + 16),
        bytes.getLong(at + 20));
  }

  /** Builds the segment that carries this request. */
  public DdpSegment encode(DdpSegment segment, StreamBuffer out, int start, int msn) {
    segment.begin(out, start, RdmapOpcode.READ_REQUEST, true, LENGTH).untagged(msn, 0);
    ByteBuffer bytes = segment.fields();
    int at = segment.payloadOffset();
    bytes.putInt(at, sinkStag);
    bytes.putLong(at + 4, sinkOffset);
    bytes.putInt(at + 12, size);
    bytes.putInt(at + 16, sourceStag);
    bytes.putLong(at + 20, sourceOffset);
    return segment;
  }
}
