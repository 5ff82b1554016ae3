package dev.weft.kit.resource;

import com.google.common.net.InetAddresses;
import dev.weft.kit.error.ApiException;

/** IPv4 addresses, held as ints. */
public final class Ipv4 {
  /** 198.18.0.0/15 is reserved for benchmarks, and has more addresses than a fabric has LIDs. */
  public static final int FIRST_MADE_UP = (198 << 24) | (18 << 16) | 1;

  private static final int MADE_UP_MASK = -1 << (32 - 15);

  private Ipv4() {}

  /** Reads a dotted address, or refuses the field that holds it. */
  public static int parse(String field, String text) {
    if (InetAddresses.isInetAddress(text) && !text.contains(":")) {
      return InetAddresses.coerceToInteger(InetAddresses.forString(text));
    }
    throw ApiException.invalidArgument(
        "INVALID_ADDRESS",
        "%s: \"%s\" is not an IPv4 address. Give one such as 127.0.0.1.".formatted(field, text));
  }

  public static String format(int address) {
    return InetAddresses.fromInteger(address).getHostAddress();
  }

  /** Says whether it is of the range from which fabrics give their adapters addresses. */
  public static boolean isMadeUp(int address) {
    return ((address ^ FIRST_MADE_UP) & MADE_UP_MASK) == 0;
  }
}
