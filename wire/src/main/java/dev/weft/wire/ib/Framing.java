package dev.weft.wire.ib;

import org.jspecify.annotations.Nullable;

/** The headers and CRCs that a link puts around a {@link TransportPacket}. One thread uses it. */
public interface Framing {
  /** The bytes that a datagram's receive keeps for its GRH. */
  int GRH_LENGTH = 40;

  /** The bytes before the BTH of a packet with these addresses. */
  int headerLength(Envelope envelope);

  /**
   * Frames a packet that was begun {@link #headerLength} bytes after {@code start}.
   *
   * @return the length of the whole
   */
  int seal(int start, Envelope envelope, TransportPacket packet);

  /** How many of a sealed packet's bytes a port counts. */
  int countedOctets(int length);

  /** Checks a packet, and fills in the two views. They may be read only if this returns null. */
  @Nullable Flaw parse(
      byte[] bytes, int start, int length, Envelope envelope, TransportPacket packet);

  /** Copies the GRH of the packet parsed last, which has one, as a datagram's receive gets it. */
  void copyGrh(TransportPacket packet, byte[] into);
}
