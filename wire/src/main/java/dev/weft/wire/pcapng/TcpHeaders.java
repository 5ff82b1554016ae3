package dev.weft.wire.pcapng;

import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ethernet.Mac;
import java.util.Arrays;

/** The Ethernet, IPv4 and TCP headers of one direction of a stream. */
public record TcpHeaders(int source, int sourcePort, int destination, int destinationPort) {
  /** Where the payload starts. */
  public static final int LENGTH = 54;

  /** A shorter frame is padded. */
  private static final int MIN_FRAME = 60;

  private static final int IP = 14;
  private static final int TCP = 34;
  private static final int PROTOCOL_TCP = 6;
  private static final int SYN = 0x02;
  private static final int LARGEST_WINDOW_SCALE = 0x0103_030E;

  public TcpHeaders reversed() {
    return new TcpHeaders(destination, destinationPort, source, sourcePort);
  }

  /**
   * Frames the payload that lies at {@link #LENGTH}. A SYN has none. Returns the frame's length.
   */
  public int put(byte[] frame, int flags, int sequence, int ack, int payloadLength) {
    int options = (flags & SYN) == 0 ? 0 : 4;
    int end = LENGTH + options + payloadLength;
    putMac(frame, 0, destination);
    putMac(frame, 6, source);
    Bytes.put16(frame, 12, 0x0800);
    // As with segmentation offload, 0 stands for a length that does not fit.
    Bytes.put32(frame, IP, 0x4500_0000 | (end - IP > 0xFFFF ? 0 : end - IP));
    Bytes.put32(frame, IP + 4, 0x4000); // Do not fragment.
    Bytes.put32(frame, IP + 8, (64 << 24) | (PROTOCOL_TCP << 16));
    Bytes.put32(frame, IP + 12, source);
    Bytes.put32(frame, IP + 16, destination);
    Bytes.put16(frame, IP + 10, checksum(frame, IP, TCP, 0));
    Bytes.put16(frame, TCP, sourcePort);
    Bytes.put16(frame, TCP + 2, destinationPort);
    Bytes.put32(frame, TCP + 4, sequence);
    Bytes.put32(frame, TCP + 8, ack);
    Bytes.put32(frame, TCP + 12, ((5 + options / 4) << 28) | (flags << 16) | 0xFFFF);
    Bytes.put32(frame, TCP + 16, 0);
    if (options > 0) {
      Bytes.put32(frame, LENGTH, LARGEST_WINDOW_SCALE);
    }
    Bytes.put16(frame, TCP + 16, checksum(frame, IP + 12, end, PROTOCOL_TCP + end - TCP));
    int padded = Math.max(end, MIN_FRAME);
    Arrays.fill(frame, end, padded, (byte) 0);
    return padded;
  }

  private static void putMac(byte[] frame, int at, int address) {
    long mac = Mac.ofIp(address);
    Bytes.put16(frame, at, (int) (mac >>> 32));
    Bytes.put32(frame, at + 2, (int) mac);
  }

  private static int checksum(byte[] bytes, int from, int to, int seed) {
    long sum = seed;
    int at = from;
    for (; at + 1 < to; at += 2) {
      sum += Bytes.get16(bytes, at);
    }
    sum += at < to ? (bytes[at] & 0xFF) << 8 : 0;
    while (sum > 0xFFFF) {
      sum = (sum & 0xFFFF) + (sum >>> 16);
    }
    return (int) ~sum;
  }
}
