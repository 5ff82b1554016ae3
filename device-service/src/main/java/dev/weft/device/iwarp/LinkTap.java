package dev.weft.device.iwarp;

import java.nio.ByteBuffer;

/** Sees all that an adapter's links send and receive, as TCP segments. */
public interface LinkTap {
  /**
   * Takes one segment. The bytes are only lent.
   *
   * @param flags TCP's, such as {@link Link#SYN}
   * @param position how many bytes come before it in its direction. SYN and FIN count for none.
   * @param ack how many bytes of the other direction its sender has taken
   */
  void onSegment(
      Link link,
      boolean outbound,
      int flags,
      long position,
      long ack,
      ByteBuffer bytes,
      int start,
      int length);

  /** Takes a raw Ethernet frame, without its FCS. */
  void onFrame(boolean outbound, byte[] bytes, int start, int length);

  /** Takes the header of a segment that belongs to no link. */
  void onStray(Ends ends, boolean outbound, int flags, int sequence, int ack, int length);
}
