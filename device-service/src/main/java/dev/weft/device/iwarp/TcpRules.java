package dev.weft.device.iwarp;

/** Where a model's TCP differs from the plain one, for one stream. */
public interface TcpRules {
  /** In place of a segment size: only the path sets a limit. */
  int UNLIMITED = 0xFFFF;

  TcpRules PLAIN = new TcpRules() {};

  /** The MSS that its SYN announces across the fabric. */
  default int announcedMss() {
    return UNLIMITED;
  }

  /** The handshake is done. The MTU is the path's, or less if the peer announced an MSS. */
  default void onEstablished(int mtu) {}

  /** The most stream bytes in a segment that it sends. */
  default int segmentSize() {
    return UNLIMITED;
  }

  /** While this is false, nothing that it sends across the fabric arrives. */
  default boolean reachesPeer() {
    return true;
  }

  /** It has waited for its peer long enough to retransmit. */
  default void onStall() {}

  /** Says whether the peer is told of an abort. */
  default boolean sendsReset() {
    return true;
  }
}
