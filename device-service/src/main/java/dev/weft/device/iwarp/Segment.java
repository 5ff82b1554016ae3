package dev.weft.device.iwarp;

import dev.weft.device.carrier.Burst;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ethernet.Ipv4Frame;
import java.util.Arrays;

/**
 * A numbered piece of a stream, as carriers move it. It keeps the fields of IP and TCP that matter
 * here: sourceAddress:32 sourcePort:16 destinationPort:16 sequence:32 ack:32 flags:8. It is given
 * Ethernet's frame check sequence only just before a fault flips a bit, so no other pays for it.
 */
final class Segment {
  static final int HEADER_LENGTH = 17;

  /** Two flags say that there is an FCS, so that no one flipped bit can hide it. */
  private static final int HAS_FCS = 0xC0;

  private static final int IP_AND_TCP_HEADERS = 40;
  private static final int MAC_HEADER_AND_FCS = 18;
  private static final int MIN_FRAME = 64;

  private Segment() {}

  /** The most stream bytes that one segment holds on a path. */
  static int maxPayload(int mtu) {
    return Math.min(
        mtu - IP_AND_TCP_HEADERS, Burst.MAX_PACKET - HEADER_LENGTH - Ipv4Frame.FCS_LENGTH);
  }

  /** Adds a segment whose payload is already in place. It counts as a whole Ethernet frame. */
  static void add(
      Burst out, int address, Ends ends, int flags, long sequence, long ack, int payloadLength) {
    byte[] bytes = out.bytes();
    int start = out.next();
    Bytes.put32(bytes, start, address);
    Bytes.put16(bytes, start + 4, ends.localPort());
    Bytes.put16(bytes, start + 6, ends.peerPort());
    Bytes.put32(bytes, start + 8, (int) sequence);
    Bytes.put32(bytes, start + 12, (int) ack);
    bytes[start + 16] = (byte) flags;
    out.add(
        HEADER_LENGTH + payloadLength,
        Math.max(MIN_FRAME, MAC_HEADER_AND_FCS + IP_AND_TCP_HEADERS + payloadLength));
  }

  /** Adds a SYN. Any MSS option takes the place of a payload, and fits in the smallest frame. */
  static void addSyn(Burst out, int address, Ends ends, int flags, int mss) {
    Bytes.put16(out.bytes(), out.next() + HEADER_LENGTH, mss);
    add(out, address, ends, flags, 0, 0, mss == TcpRules.UNLIMITED ? 0 : Short.BYTES);
  }

  /** The largest IP packet that the sender of a SYN takes. */
  static int announcedMtu(byte[] bytes, int start, int length) {
    int mss =
        length > HEADER_LENGTH ? Bytes.get16(bytes, start + HEADER_LENGTH) : TcpRules.UNLIMITED;
    return mss + IP_AND_TCP_HEADERS;
  }

  /** Returns a copy of a segment that ends with its FCS. */
  static byte[] withFcs(byte[] segment) {
    byte[] frame = Arrays.copyOf(segment, segment.length + Ipv4Frame.FCS_LENGTH);
    frame[16] |= (byte) HAS_FCS;
    Bytes.put32Le(frame, segment.length, Ipv4Frame.fcs(frame, 0, segment.length));
    return frame;
  }

  /** Returns a segment's length without any FCS, or -1 if that is wrong. */
  static int check(byte[] bytes, int start, int length) {
    if ((bytes[start + 16] & HAS_FCS) == 0) {
      return length;
    }
    int covered = length - Ipv4Frame.FCS_LENGTH;
    return Ipv4Frame.fcs(bytes, start, covered) == Bytes.get32Le(bytes, start + covered)
        ? covered
        : -1;
  }

  /** Returns its ends as its receiver sees them. */
  static Ends ends(byte[] bytes, int start) {
    return new Ends(
        Bytes.get32(bytes, start), Bytes.get16(bytes, start + 4), Bytes.get16(bytes, start + 6));
  }

  /** Returns the first 8 bytes, which are the same for every segment that one stream receives. */
  static long flow(byte[] bytes, int start) {
    return Bytes.get64(bytes, start);
  }

  static int sequence(byte[] bytes, int start) {
    return Bytes.get32(bytes, start + 8);
  }

  static int ack(byte[] bytes, int start) {
    return Bytes.get32(bytes, start + 12);
  }

  static int flags(byte[] bytes, int start) {
    return bytes[start + 16] & 0xFF & ~HAS_FCS;
  }
}
