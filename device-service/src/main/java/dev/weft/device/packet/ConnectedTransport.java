package dev.weft.device.packet;

import dev.weft.wire.ib.TransportPacket;

/**
 * One end of an RC or UC connection, from RTR on. Its driver feeds it packets and the time,
 * collects its packets, and calls {@link #expire} at its {@link #deadline}. The defaults are those
 * of a service without acknowledgements.
 */
public interface ConnectedTransport {
  /** The deadline of a timer that is not running. */
  long NEVER = Long.MAX_VALUE;

  /** Starts sending, once the QP has the attributes of RTS. */
  void startSending();

  /** Takes an intact request packet of its service from the peer. */
  void receiveRequest(TransportPacket packet);

  default void receiveResponse(TransportPacket packet, long now) {}

  /** Says whether it may have a request to send now. */
  boolean hasRequests();

  default boolean hasResponses() {
    return false;
  }

  /** Adds requests. Says whether more are ready. */
  boolean transmitRequests(PacketWriter out, long now);

  /** Adds ACKs, NAKs and the answers to reads and atomics. Says whether more are ready. */
  default boolean transmitResponses(PacketWriter out) {
    return false;
  }

  /** Acts as if the retries of the oldest request that has been sent were used up. */
  default void giveUp(String why) {}

  default long deadline() {
    return NEVER;
  }

  /** Acts on its timer, if that has run out. */
  default void expire(long now) {}

  /** Gives back what it holds of its adapter, since its QP has left service. */
  default void stop() {}
}
