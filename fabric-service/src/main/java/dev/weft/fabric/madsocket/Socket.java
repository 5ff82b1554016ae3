package dev.weft.fabric.madsocket;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A bound datagram socket. One thread receives; any may send or close. */
interface Socket extends AutoCloseable {
  /**
   * Waits for a datagram, and leaves it between 0 and the buffer's limit, cut to fit.
   *
   * @param into a direct buffer
   * @return false once the socket is closed
   */
  boolean receive(ByteBuffer into) throws IOException;

  /** Sends a direct buffer's remaining bytes to the peer, or if it has none, to the last sender. */
  void send(ByteBuffer datagram) throws IOException;

  /** A value that is equal for datagrams from the same address as the last one. */
  Object sender();

  @Override
  void close();
}
