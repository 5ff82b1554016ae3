package dev.weft.fabric.madsocket;

import java.io.IOException;

/** The addresses of a MAD socket on abstract Unix names, which start with IBSIM_SOCKNAME. */
final class LocalTransport implements Transport {
  private final String name;

  LocalTransport(String name) {
    this.name = name;
  }

  @Override
  public Socket openControl() throws IOException {
    return UnixSocket.open(name + ":ctl", null);
  }

  @Override
  public Socket openData(int slot, int clientId) throws IOException {
    return UnixSocket.open(name + ":out" + slot, dataName(clientId));
  }

  @Override
  public boolean isAlive(int clientId) {
    return UnixSocket.exists(dataName(clientId));
  }

  private String dataName(int clientId) {
    return name + ":in" + clientId;
  }
}
