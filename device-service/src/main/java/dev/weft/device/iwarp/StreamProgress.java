package dev.weft.device.iwarp;

/** What a tap that comes late needs to know of a stream. */
public interface StreamProgress {
  static StreamProgress of(Link link) {
    return link.stream;
  }

  /** Says whether the peer opened it. */
  boolean isPassive();

  /** As much of one direction's MPA frame as its link has carried. */
  byte[] startupFrame(boolean outbound);

  /** How many of the peer's bytes it has acted on. An FPDU starts there. */
  long taken();

  /** Where the next FPDU that it builds will start. Faults may hold earlier bytes back. */
  long built();

  /** Says whether its link shows real segments. A socket shows only reads and writes. */
  boolean hasSegments();

  boolean isClosed();
}
