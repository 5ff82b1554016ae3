package dev.weft.wire.iwarp;

/**
 * The payload of RFC 7306's Atomic Response: the request's id:32, and the value that it found:64.
 */
public record AtomicResponse(int id, long original) {
  public static final int LENGTH = 12;

  public static AtomicResponse decode(DdpSegment segment) {
    int at = segment.payloadOffset();
    return new AtomicResponse(segment.fields().getInt(at), segment.fields().getLong(at + 4));
  }

  /** Builds the segment that carries this response. */
  public void encode(DdpSegment segment, StreamBuffer out, int start, int msn) {
    segment.begin(out, start, RdmapOpcode.ATOMIC_RESPONSE, true, LENGTH).untagged(msn, 0);
    int at = segment.payloadOffset();
    out.fields.putInt(at, id).putLong(at + 4, original);
  }
}
