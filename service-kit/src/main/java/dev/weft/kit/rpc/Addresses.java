package dev.weft.kit.rpc;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;

/** Reads and resolves a list of {@code host:port}. */
final class Addresses {
  /** Gives the addresses that a name has now. */
  @FunctionalInterface
  interface Resolver {
    InetAddress[] resolve(String host) throws UnknownHostException;
  }

  private Addresses() {}

  static List<HostAndPort> parse(String list) {
    return Splitter.on(',').trimResults().splitToStream(list).map(Addresses::one).toList();
  }

  /** Gives a name's addresses in numbers, or none while it does not resolve. */
  static List<HostAndPort> resolve(HostAndPort name, Resolver resolver) {
    try {
      return Arrays.stream(resolver.resolve(name.getHost()))
          .map(address -> HostAndPort.fromParts(address.getHostAddress(), name.getPort()))
          .toList();
    } catch (UnknownHostException e) {
      return List.of();
    }
  }

  private static HostAndPort one(String text) {
    HostAndPort address = HostAndPort.fromString(text);
    if (!address.hasPort() || address.getHost().isEmpty()) {
      throw new IllegalArgumentException(
          "\"" + text + "\" is not HOST:PORT; give one or more, such as a:8471,b:8471");
    }
    return address;
  }
}
