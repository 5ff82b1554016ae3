package dev.weft.wire.ib;

import dev.weft.wire.bytes.Bytes;
import java.net.Inet6Address;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The global address of a port or a multicast group. */
public record Gid(long prefix, long guid) {
  public static final Gid ZERO = new Gid(0, 0);

  /** The prefix that a subnet has unless its manager sets another. */
  public static final long LINK_LOCAL_PREFIX = 0xFE80L << 48;

  /** The GID of a port in a subnet that has the default prefix. */
  public static Gid linkLocal(long portGuid) {
    return new Gid(LINK_LOCAL_PREFIX, portGuid);
  }

  /** The GID of a RoCEv2 port: {@code ::ffff:a.b.c.d}. */
  public static Gid ofIpv4(int address) {
    return new Gid(0, 0xFFFFL << 32 | Integer.toUnsignedLong(address));
  }

  /**
   * Reads IPv6's notation.
   *
   * @throws IllegalArgumentException if the text is not in it
   */
  public static Gid parse(String text) {
    byte[] bytes = Inet6Address.ofLiteral(text).getAddress();
    return bytes.length == Integer.BYTES // The JDK unwraps an IPv4-mapped address.
        ? ofIpv4(Bytes.get32(bytes, 0))
        : ZERO.orThatAt(bytes, 0);
  }

  /** Like {@link #parse}, and also refuses a GID that is not a group's. */
  public static Gid parseMulticast(String text) {
    Gid gid = parse(text);
    if (!gid.isMulticast()) {
      throw new IllegalArgumentException("not a multicast GID: " + gid);
    }
    return gid;
  }

  /** Returns the GID at an index: this one if they are equal, so that most reads make none. */
  public Gid orThatAt(byte[] bytes, int at) {
    long high = Bytes.get64(bytes, at);
    long low = Bytes.get64(bytes, at + Long.BYTES);
    return high == prefix && low == guid ? this : new Gid(high, low);
  }

  /** Like {@link #orThatAt}, for an IPv4 address. */
  public Gid orThatOfIpv4(int address) {
    return isIpv4() && ipv4() == address ? this : ofIpv4(address);
  }

  public boolean isIpv4() {
    return prefix == 0 && guid >>> 32 == 0xFFFF;
  }

  /** Says whether it holds an address in 224.0.0.0/4. */
  public boolean isIpv4Multicast() {
    return isIpv4() && ipv4() >>> 28 == 0xE;
  }

  /** The address in a GID that {@link #isIpv4}. */
  public int ipv4() {
    return (int) guid;
  }

  public void put(byte[] bytes, int at) {
    Bytes.put64(bytes, at, prefix);
    Bytes.put64(bytes, at + Long.BYTES, guid);
  }

  public boolean isMulticast() {
    return prefix >>> 56 == 0xFF;
  }

  /** All eight groups, as Linux's {@code gids} files have them. */
  @Override
  public String toString() {
    return IntStream.range(0, 8)
        .mapToObj(i -> "%04x".formatted(((i < 4 ? prefix : guid) >>> (48 - 16 * (i % 4))) & 0xFFFF))
        .collect(Collectors.joining(":"));
  }
}
