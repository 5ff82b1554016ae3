package dev.weft.wire.iwarp;

import org.jspecify.annotations.Nullable;

/** An RDMAP message of RFC 5040 or 7306, and how DDP carries it. Its ordinal is its opcode. */
@SuppressWarnings("EnumOrdinal")
public enum RdmapOpcode {
  WRITE(-1),
  READ_REQUEST(1),
  READ_RESPONSE(-1),
  SEND(0),
  SEND_INVALIDATE(0),
  SEND_SOLICITED(0),
  SEND_SOLICITED_INVALIDATE(0),
  TERMINATE(2),
  IMMEDIATE(0),
  IMMEDIATE_SOLICITED(0),
  ATOMIC_REQUEST(1),
  ATOMIC_RESPONSE(3);

  private static final RdmapOpcode[] ALL = values();

  final int code = ordinal();

  /** The untagged queue that it goes to, or -1 if it is tagged. */
  final int queue;

  RdmapOpcode(int queue) {
    this.queue = queue;
  }

  public static RdmapOpcode send(boolean solicited, boolean invalidates) {
    return ALL[SEND.code + (solicited ? 2 : 0) + (invalidates ? 1 : 0)];
  }

  static @Nullable RdmapOpcode forCode(int code) {
    return code < ALL.length ? ALL[code] : null;
  }

  public boolean isTagged() {
    return queue < 0;
  }

  public boolean isSolicited() {
    return this == SEND_SOLICITED
        || this == SEND_SOLICITED_INVALIDATE
        || this == IMMEDIATE_SOLICITED;
  }

  public boolean invalidates() {
    return this == SEND_INVALIDATE || this == SEND_SOLICITED_INVALIDATE;
  }

  /** Says whether it is one of RFC 7306's, which a peer need not know. */
  public boolean isExtension() {
    return code > TERMINATE.code;
  }

  /** The bytes of its DDP header. */
  public int headerLength() {
    return isTagged() ? DdpSegment.TAGGED_HEADER : DdpSegment.UNTAGGED_HEADER;
  }
}
