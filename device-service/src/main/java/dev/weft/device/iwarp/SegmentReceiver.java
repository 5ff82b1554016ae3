package dev.weft.device.iwarp;

import java.nio.ByteBuffer;

/**
 * Stands between a link and its stream. It takes data as it arrives, in any order, and owes {@link
 * TcpStream#receive} every byte once and in order.
 */
@FunctionalInterface
public interface SegmentReceiver {
  /**
   * Takes one segment's payload, or what one read of a socket gave. The bytes are only lent.
   *
   * @param position how many bytes of the stream come before them, MPA's start-up frame included
   */
  void onSegment(long position, ByteBuffer bytes, int start, int length);

  /**
   * Sees a segment of an established stream before its link acts on it. If this says yes, the link
   * leaves it alone, and its flags and its ACK too must come back by {@code takeBack}.
   */
  default boolean diverts(
      int flags, long position, long ack, ByteBuffer bytes, int start, int length) {
    return false;
  }

  /** Its stream has ended. */
  default void onClose() {}
}
