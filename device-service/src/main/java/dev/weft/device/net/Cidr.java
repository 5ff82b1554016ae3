package dev.weft.device.net;

import com.google.common.net.InetAddresses;
import dev.weft.kit.resource.Ipv4;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An IPv4 network. */
public record Cidr(int address, int prefixLength) {
  private static final Pattern FORM = Pattern.compile("([0-9.]+)/(3[0-2]|[12]?[0-9])");

  public static final Cidr LOOPBACK = parse("127.0.0.0/8");

  public static Cidr parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches() || !InetAddresses.isInetAddress(parts.group(1))) {
      throw new IllegalArgumentException(
          text + " is not an IPv4 network, such as 192.168.1.0/24 or 10.0.0.5/32");
    }
    return new Cidr(Ipv4.parse("network", parts.group(1)), Integer.parseInt(parts.group(2)));
  }

  boolean contains(int other) {
    return Integer.numberOfLeadingZeros(address ^ other) >= prefixLength;
  }

  @Override
  public String toString() {
    return Ipv4.format(address) + "/" + prefixLength;
  }
}
