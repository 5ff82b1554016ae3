package dev.weft.wire.ib;

/** Packet sequence numbers, which have 24 bits and wrap. */
public final class Psn {
  public static final int MASK = 0xFF_FFFF;

  private Psn() {}

  /** Returns the count nearest to {@code near} whose low 24 bits are this PSN. */
  public static long unwrap(int psn, long near) {
    return near + (((psn - (int) near) << 8) >> 8);
  }

  /** Returns how many packets, and so PSNs, a message takes. An empty one takes one. */
  public static int packets(int messageLength, int mtu) {
    return Math.max(1, Math.ceilDiv(messageLength, mtu));
  }
}
