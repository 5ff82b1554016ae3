package dev.weft.wire.iwarp;

import dev.weft.wire.bytes.Bytes;

/** The payload of an RDMAP Read Request. The size is unsigned. */
public record ReadRequest(
    int sinkStag, long sinkOffset, int size, int sourceStag, long sourceOffset) {
  public static final int LENGTH = 28;

  public static ReadRequest decode(byte[] bytes, int at) {
    return new ReadRequest(
        Bytes.get32(bytes, at),
        Bytes.get64(bytes, at + 4),
        Bytes.get32(bytes, at + 12),
        Bytes.get32(bytes, at + 16),
        Bytes.get64(bytes, at + 20));
  }

  /** Returns the request for what is left once some bytes have been sent. */
  public ReadRequest after(long sent) {
    return new ReadRequest(
        sinkStag, sinkOffset + sent, size - (int) sent, sourceStag, sourceOffset + sent);
  }

  /** Builds the segment that carries this request. */
  public DdpSegment encode(DdpSegment segment, byte[] bytes, int start, int msn) {
    segment.begin(bytes, start, RdmapOpcode.READ_REQUEST, true, LENGTH).untagged(msn, 0);
    int at = segment.payloadOffset();
    Bytes.put32(bytes, at, sinkStag);
    Bytes.put64(bytes, at + 4, sinkOffset);
    Bytes.put32(bytes, at + 12, size);
    Bytes.put32(bytes, at + 16, sourceStag);
    Bytes.put64(bytes, at + 20, sourceOffset);
    return segment;
  }
}
