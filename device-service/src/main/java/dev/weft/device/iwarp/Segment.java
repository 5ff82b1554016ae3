package dev.weft.device.iwarp;

import dev.weft.device.carrier.Burst;
import dev.weft.wire.bytes.Bytes;

/**
 * A numbered piece of a stream, as carriers move it. It keeps the fields of IP and TCP that matter
 * here: sourceAddress:32 sourcePort:16 destinationPort:16 sequence:32 ack:32 flags:8.
 */
final class Segment {
  static final int HEADER_LENGTH = 17;
  static final int FIN = 0x01;
  static final int SYN = 0x02;
  static final int RST = 0x04;
  static final int ACK = 0x10;

  private static final int IP_AND_TCP_HEADERS = 40;
  private static final int MAC_HEADER_AND_FCS = 18;
  private static final int MIN_FRAME = 64;

  /** The two ends of a stream, as one of them sees it. */
  record Ends(int peerAddress, int peerPort, int localPort) {}

  private Segment() {}

  /** The most stream bytes that one segment holds on a path. */
  static int maxPayload(int mtu) {
    return Math.min(mtu - IP_AND_TCP_HEADERS, Burst.MAX_PACKET - HEADER_LENGTH);
  }

  /** Adds a segment whose payload is already in place. It counts as a whole Ethernet frame. */
  static void add(
      Burst out, int address, Ends ends, int flags, long sequence, long ack, int payloadLength) {
    byte[] bytes = out.bytes();
    int start = out.next();
    Bytes.put32(bytes, start, address);
    Bytes.put16(bytes, start + 4, ends.localPort);
    Bytes.put16(bytes, start + 6, ends.peerPort);
    Bytes.put32(bytes, start + 8, (int) sequence);
    Bytes.put32(bytes, start + 12, (int) ack);
    bytes[start + 16] = (byte) flags;
    out.add(
        HEADER_LENGTH + payloadLength,
        Math.max(MIN_FRAME, MAC_HEADER_AND_FCS + IP_AND_TCP_HEADERS + payloadLength));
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
    return bytes[start + 16];
  }
}
