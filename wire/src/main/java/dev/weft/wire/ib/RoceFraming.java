package dev.weft.wire.ib;

import static dev.weft.wire.ethernet.Ipv4Frame.IP;

import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ethernet.Ipv4Frame;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * RoCEv2 over IPv4. A GID is an IPv4-mapped address, and the IP header stands in for the GRH.
 *
 * <pre>
 * Ethernet:14 bytes, IPv4:20, UDP:8 to port 4791, BTH to padding, ICRC:4
 * </pre>
 */
public final class RoceFraming implements Framing {
  public static final int UDP_PORT = 4791;

  /** Where the UDP payload, and so the BTH, starts in a frame. */
  public static final int BTH = Ipv4Frame.PAYLOAD + 8;

  /** No UDP payload is longer: the largest MTU, with the longest headers and the ICRC. */
  public static final int MAX_DATAGRAM = 4_096 + 44;

  private static final int UDP = Ipv4Frame.PAYLOAD;
  private static final int PROTOCOL_UDP = 17;
  private static final int ICRC_LENGTH = 4;
  private static final int MIN_DATAGRAM = TransportPacket.BTH_LENGTH + ICRC_LENGTH;
  private static final int FIRST_FLOW_PORT = 0xC000;
  private static final int MIN_MTU = 256;
  private static final int MAX_MTU = 4_096;

  /** What Linux keeps of a link's MTU for headers. */
  private static final int HEADROOM = 96;

  /** The ICRC starts with ones where InfiniBand has its LRH. */
  private static final int ABSENT_LRH = IP - Long.BYTES;

  private final boolean fixedSourcePort;
  private final CRC32 crc32 = new CRC32();
  private int parsedAt;

  /** Sends from {@link #UDP_PORT}, as one socket must, or else from a port for each flow. */
  public RoceFraming(boolean fixedSourcePort) {
    this.fixedSourcePort = fixedSourcePort;
  }

  /** The largest path MTU on a link that carries IP packets of this size. */
  public static int pathMtu(int linkMtu) {
    return Integer.highestOneBit(Math.clamp(linkMtu - HEADROOM, MIN_MTU, MAX_MTU));
  }

  /** Says whether a UDP payload of this length can be a packet. */
  public static boolean isDatagramLength(int length) {
    return length >= MIN_DATAGRAM && length <= MAX_DATAGRAM && length % 4 == 0;
  }

  /** Says whether a frame that was sealed has come through with its headers unharmed. */
  public static boolean isIntact(byte[] bytes, int start, int length) {
    return Ipv4Frame.holds(bytes, start, PROTOCOL_UDP) && !Ipv4Frame.failsFcs(bytes, start, length);
  }

  @Override
  public int headerLength(Envelope envelope) {
    return BTH;
  }

  @Override
  public int seal(int start, Envelope envelope, TransportPacket packet) {
    byte[] bytes = packet.bytes();
    int covered = packet.pad() - start;
    int flow = envelope.flowLabel == 0 ? packet.destQp() : envelope.flowLabel;
    int port = fixedSourcePort ? UDP_PORT : FIRST_FLOW_PORT | ((flow ^ (flow >>> 14)) & 0x3FFF);
    int datagram = covered + ICRC_LENGTH - BTH;
    int length =
        putHeaders(bytes, start, envelope.sgid.ipv4(), port, envelope.dgid.ipv4(), datagram);
    bytes[start + Ipv4Frame.TOS] = (byte) envelope.trafficClass;
    bytes[start + Ipv4Frame.TTL] = (byte) envelope.hopLimit;
    Ipv4Frame.sum(bytes, start);
    Bytes.put32Le(bytes, start + covered, icrc(bytes, start, covered));
    return length;
  }

  /**
   * Puts back the headers that a socket took off the datagram at {@link #BTH}, whose length has
   * passed {@link #isDatagramLength}. The ICRC covers the IP identification, which a socket does
   * not show, so that is worked out from the ICRC. If none fits, {@link #parse} will refuse the
   * frame: 16 of the ICRC's bits are still a check.
   *
   * @return the frame's length
   */
  public int restore(
      byte[] bytes, int start, int source, int sourcePort, int destination, int datagram) {
    int length = putHeaders(bytes, start, source, sourcePort, destination, datagram);
    int covered = BTH + datagram - ICRC_LENGTH;
    int difference = icrc(bytes, start, covered) ^ Bytes.get32Le(bytes, start + covered);
    int change = CrcRewind.changeBehind(difference, covered - Ipv4Frame.IDENTIFICATION);
    if (change >>> 16 == 0) {
      Bytes.put16Le(bytes, start + Ipv4Frame.IDENTIFICATION, change);
    }
    Ipv4Frame.sum(bytes, start);
    return length;
  }

  @Override
  public int countedOctets(int length) {
    return length + Ipv4Frame.FCS_LENGTH;
  }

  @Override
  public @Nullable Flaw parse(
      byte[] bytes, int start, int length, Envelope envelope, TransportPacket packet) {
    if (length < BTH + MIN_DATAGRAM) {
      return Flaw.BAD_LENGTH;
    }
    if (!Ipv4Frame.holds(bytes, start, PROTOCOL_UDP)
        || Bytes.get16(bytes, start + UDP + 2) != UDP_PORT) {
      return Flaw.UNSUPPORTED;
    }
    int end = Ipv4Frame.end(bytes, start);
    if (end > length
        || !isDatagramLength(end - BTH)
        || Bytes.get16(bytes, start + UDP + 4) != end - UDP) {
      return Flaw.BAD_LENGTH;
    }
    int covered = end - ICRC_LENGTH;
    if (icrc(bytes, start, covered) != Bytes.get32Le(bytes, start + covered)) {
      return Flaw.BAD_ICRC;
    }
    parsedAt = start;
    envelope.global = true;
    envelope.sgid = envelope.sgid.orThatOfIpv4(Bytes.get32(bytes, start + Ipv4Frame.SOURCE));
    envelope.dgid = envelope.dgid.orThatOfIpv4(Bytes.get32(bytes, start + Ipv4Frame.DESTINATION));
    envelope.trafficClass = bytes[start + Ipv4Frame.TOS] & 0xFF;
    envelope.hopLimit = bytes[start + Ipv4Frame.TTL] & 0xFF;
    return packet.parse(bytes, start + BTH, start + covered);
  }

  /** The IP header fills the last 20 of the 40 bytes. */
  @Override
  public void copyGrh(TransportPacket packet, byte[] into) {
    int header = UDP - IP;
    Arrays.fill(into, 0, GRH_LENGTH - header, (byte) 0);
    System.arraycopy(packet.bytes(), parsedAt + IP, into, GRH_LENGTH - header, header);
  }

  private static int putHeaders(
      byte[] bytes, int start, int source, int sourcePort, int destination, int datagram) {
    int udpLength = BTH - UDP + datagram;
    Bytes.put32(bytes, start + UDP, sourcePort << 16 | UDP_PORT);
    Bytes.put32(bytes, start + UDP + 4, udpLength << 16); // With no checksum.
    return Ipv4Frame.put(bytes, start, source, destination, PROTOCOL_UDP, udpLength);
  }

  /** What a router may change is read as ones. It is set in place, for one call to the CRC. */
  private int icrc(byte[] bytes, int start, int covered) {
    int variant = start + BTH + TransportPacket.VARIANT_BYTE;
    long beforeIp = Bytes.get64(bytes, start + ABSENT_LRH);
    byte tos = bytes[start + Ipv4Frame.TOS];
    int ttlToChecksum = Bytes.get32(bytes, start + Ipv4Frame.TTL);
    int udpChecksum = Bytes.get16(bytes, start + UDP + 6);
    byte flags = bytes[variant];
    Bytes.put64(bytes, start + ABSENT_LRH, -1);
    bytes[start + Ipv4Frame.TOS] = -1;
    Bytes.put32(bytes, start + Ipv4Frame.TTL, ttlToChecksum | 0xFF00_FFFF);
    Bytes.put16(bytes, start + UDP + 6, -1);
    bytes[variant] = -1;
    crc32.reset();
    crc32.update(bytes, start + ABSENT_LRH, covered - ABSENT_LRH);
    Bytes.put64(bytes, start + ABSENT_LRH, beforeIp);
    bytes[start + Ipv4Frame.TOS] = tos;
    Bytes.put32(bytes, start + Ipv4Frame.TTL, ttlToChecksum);
    Bytes.put16(bytes, start + UDP + 6, udpChecksum);
    bytes[variant] = flags;
    return (int) crc32.getValue();
  }
}
