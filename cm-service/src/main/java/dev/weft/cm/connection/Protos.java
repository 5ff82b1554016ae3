package dev.weft.cm.connection;

import com.google.common.net.InetAddresses;

/** Addresses in the form that the API's messages hold. */
public final class Protos {
  private Protos() {}

  public static String address(int ipv4) {
    return InetAddresses.fromInteger(ipv4).getHostAddress();
  }
}
