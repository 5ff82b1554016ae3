package dev.weft.wire.ethernet;

import java.util.HexFormat;

/** MAC addresses, in the low 48 bits of a long. */
public final class Mac {
  private static final HexFormat COLONS = HexFormat.ofDelimiter(":");
  private static final int LENGTH = 6;

  private Mac() {}

  /** The locally administered address of the port that has an IPv4 address: 02:00, then that. */
  public static long ofIp(int address) {
    return 0x0200L << 32 | Integer.toUnsignedLong(address);
  }

  public static String format(long mac) {
    return COLONS.formatHex(HexFormat.of().parseHex(HexFormat.of().toHexDigits(mac, 2 * LENGTH)));
  }

  /** Reads six pairs of hexadecimal digits with colons between them. */
  public static long parse(String text) {
    return HexFormat.fromHexDigitsToLong(text.replace(":", ""));
  }
}
