package dev.weft.wire.iwarp;

/** The layer, error type and code of a Terminate, from RFC 5040, 5041, 5044 and 6581. */
public enum TerminateCause {
  LOCAL_CATASTROPHIC(0x0000, "RDMAP local catastrophic error"),
  INVALID_STAG(0x0100, "RDMAP remote protection error: invalid STag"),
  OUT_OF_BOUNDS(0x0101, "RDMAP remote protection error: base or bounds violation"),
  NO_RIGHT(0x0102, "RDMAP remote protection error: access rights violation"),
  FOREIGN_STAG(0x0103, "RDMAP remote protection error: STag not of this stream"),
  OFFSET_WRAPS(0x0104, "RDMAP remote protection error: offset wraps"),
  CANNOT_INVALIDATE(0x0109, "RDMAP remote protection error: STag cannot be invalidated"),
  PROTECTION_UNSPECIFIED(0x01FF, "RDMAP remote protection error: unspecified"),
  RDMAP_VERSION(0x0205, "RDMAP remote operation error: invalid version"),
  UNEXPECTED_OPCODE(0x0206, "RDMAP remote operation error: unexpected opcode"),
  STREAM_CATASTROPHIC(0x0207, "RDMAP remote operation error: catastrophic for this stream"),
  GLOBAL_CATASTROPHIC(0x0208, "RDMAP remote operation error: catastrophic for all streams"),
  NOTHING_TO_INVALIDATE(0x0209, "RDMAP remote operation error: STag cannot be invalidated"),
  MALFORMED(0x02FF, "RDMAP remote operation error: unspecified"),
  DDP_CATASTROPHIC(0x1000, "DDP local catastrophic error"),
  TAGGED_INVALID_STAG(0x1100, "DDP tagged buffer error: invalid STag"),
  TAGGED_OUT_OF_BOUNDS(0x1101, "DDP tagged buffer error: base or bounds violation"),
  TAGGED_FOREIGN_STAG(0x1102, "DDP tagged buffer error: STag not of this stream"),
  TAGGED_OFFSET_WRAPS(0x1103, "DDP tagged buffer error: offset wraps"),
  TAGGED_VERSION(0x1104, "DDP tagged buffer error: invalid version"),
  BAD_QUEUE(0x1201, "DDP untagged buffer error: invalid queue number"),
  NO_BUFFER(0x1202, "DDP untagged buffer error: no buffer available"),
  BAD_MSN(0x1203, "DDP untagged buffer error: message number out of range"),
  BAD_MESSAGE_OFFSET(0x1204, "DDP untagged buffer error: invalid message offset"),
  TOO_LONG(0x1205, "DDP untagged buffer error: message too long for the buffer"),
  UNTAGGED_VERSION(0x1206, "DDP untagged buffer error: invalid version"),
  CONNECTION_LOST(0x2001, "MPA error: TCP connection closed or lost"),
  BAD_CRC(0x2002, "MPA error: bad CRC"),
  BAD_MARKER(0x2003, "MPA error: a marker and the length disagree"),
  BAD_STARTUP(0x2004, "MPA error: invalid request or reply"),
  MPA_CATASTROPHIC(0x2005, "MPA error: local catastrophic error"),
  INSUFFICIENT_IRD(0x2006, "MPA error: insufficient IRD"),
  NO_MATCHING_RTR(0x2007, "MPA error: no matching RTR");

  private final int code;

  final String words;

  TerminateCause(int code, String words) {
    this.code = code;
    this.words = words;
  }

  /** layer:4 type:4 code:8. */
  public int code() {
    return code;
  }
}
