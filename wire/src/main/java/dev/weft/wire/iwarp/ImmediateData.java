package dev.weft.wire.iwarp;

/** The payload of RFC 7306's Immediate Data message. */
public final class ImmediateData {
  public static final int LENGTH = 8;

  private ImmediateData() {}

  public static long decode(DdpSegment segment) {
    return segment.fields().getLong(segment.payloadOffset());
  }

  /** Builds the segment that carries the data. */
  public static void encode(
      DdpSegment segment, StreamBuffer out, int start, int msn, long data, boolean solicited) {
    RdmapOpcode opcode = solicited ? RdmapOpcode.IMMEDIATE_SOLICITED : RdmapOpcode.IMMEDIATE;
    segment.begin(out, start, opcode, true, LENGTH).untagged(msn, 0);
    out.fields.putLong(segment.payloadOffset(), data);
  }
}
