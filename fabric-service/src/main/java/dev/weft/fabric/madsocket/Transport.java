package dev.weft.fabric.madsocket;

import java.io.IOException;

/** How a MAD socket's addresses are formed. A client's id is its pid, or over UDP its data port. */
interface Transport {
  Socket openControl() throws IOException;

  /**
   * Opens a slot's data socket, which hears only its client.
   *
   * @throws BindException if that slot's address is taken
   */
  Socket openData(int slot, int clientId) throws IOException;

  /** Says whether a client still has its data socket. It is sent nothing. */
  boolean isAlive(int clientId);
}
