package dev.weft.wire.iwarp;

import org.jspecify.annotations.Nullable;

/** An RDMAP message, and how DDP carries it. */
public enum RdmapOpcode {
  WRITE(0, -1),
  READ_REQUEST(1, 1),
  READ_RESPONSE(2, -1),
  SEND(3, 0),
  TERMINATE(7, 2);

  final int code;

  /** The untagged queue that it goes to, or -1 if it is tagged. */
  final int queue;

  RdmapOpcode(int code, int queue) {
    this.code = code;
    this.queue = queue;
  }

  static @Nullable RdmapOpcode forCode(int code) {
    return switch (code) {
      case 0 -> WRITE;
      case 1 -> READ_REQUEST;
      case 2 -> READ_RESPONSE;
      case 3 -> SEND;
      case 7 -> TERMINATE;
      default -> null;
    };
  }

  public boolean isTagged() {
    return queue < 0;
  }

  /** The bytes of its DDP header. */
  public int headerLength() {
    return isTagged() ? DdpSegment.TAGGED_HEADER : DdpSegment.UNTAGGED_HEADER;
  }
}
