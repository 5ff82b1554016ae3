package dev.weft.wire.pcapng;

import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ethernet.Ipv4Frame;

/** The Ethernet, IPv4 and TCP headers of one direction of a stream. */
public record TcpHeaders(int source, int sourcePort, int destination, int destinationPort) {
  /** Where the payload starts. */
  public static final int LENGTH = 54;

  private static final int TCP = Ipv4Frame.PAYLOAD;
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
    int padded = Ipv4Frame.put(frame, 0, source, destination, PROTOCOL_TCP, end - TCP);
    Ipv4Frame.sum(frame, 0);
    Bytes.put16(frame, TCP, sourcePort);
    Bytes.put16(frame, TCP + 2, destinationPort);
    Bytes.put32(frame, TCP + 4, sequence);
    Bytes.put32(frame, TCP + 8, ack);
    Bytes.put32(frame, TCP + 12, ((5 + options / 4) << 28) | (flags << 16) | 0xFFFF);
    Bytes.put32(frame, TCP + 16, 0);
    if (options > 0) {
      Bytes.put32(frame, LENGTH, LARGEST_WINDOW_SCALE);
    }
    Bytes.put16(
        frame,
        TCP + 16,
        Ipv4Frame.checksum(frame, Ipv4Frame.SOURCE, end, PROTOCOL_TCP + end - TCP));

    return padded;
  }
}
