package dev.weft.wire.ib;

/** A width of packet sequence numbers, which wrap. */
public enum Psn {
  BITS_24(24),
  BITS_31(31);

  /** The bits of a starting PSN, whatever the width. */
  public static final int MASK = 0xFF_FFFF;

  private final int spareBits;

  Psn(int bits) {
    spareBits = Integer.SIZE - bits;
  }

  /** Returns what the wire carries of a count. */
  public int wrap(long count) {
    return (int) count << spareBits >>> spareBits;
  }

  /** Returns the count nearest to {@code near} whose low bits are this PSN's. */
  public long unwrap(int psn, long near) {
    return near + (((psn - (int) near) << spareBits) >> spareBits);
  }

  /** Returns how many packets, and so PSNs, a message takes. An empty one takes one. */
  public static int packets(int messageLength, int mtu) {
    return messageLength <= mtu ? 1 : Math.ceilDiv(messageLength, mtu);
  }
}
