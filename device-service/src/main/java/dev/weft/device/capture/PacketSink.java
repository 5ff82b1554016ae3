package dev.weft.device.capture;

/** Takes packets that have their link type's headers, on their adapter's loop. */
interface PacketSink {
  long epochMicros();

  /**
   * Takes one packet. The bytes are only lent.
   *
   * @param known how many of its {@code length} bytes are given
   * @param comment what a reader should know of it, or an empty string
   */
  void add(boolean outbound, byte[] packet, int known, int length, String comment);
}
