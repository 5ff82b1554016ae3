package dev.weft.device.nes;

import static dev.weft.wire.ethernet.Ipv4Frame.IP;
import static dev.weft.wire.ethernet.Ipv4Frame.SOURCE;
import static dev.weft.wire.ethernet.Ipv4Frame.TOTAL_LENGTH;

import com.google.protobuf.ByteString;
import dev.weft.device.iwarp.Ends;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ethernet.Ipv4Frame;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.pcapng.TcpHeaders;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A TCP segment as the driver holds it: Ethernet:14 IPv4:20 TCP:20, payload, and any padding. */
final class Frame {
  private static final int MTU = 9_000;
  private static final int TCP = Ipv4Frame.PAYLOAD;
  private static final int SEQUENCE = TCP + 4;
  private static final int ACK = TCP + 8;
  private static final int FLAGS = TCP + 13;
  private static final int WINDOW = TCP + 14;
  private static final int PAYLOAD = TcpHeaders.LENGTH;
  private static final int VLAN_TAG = 4;
  private static final int LOOPBACK = 0x7F00_0001;
  private static final Fpdu UNMARKED = new Fpdu(false, false);

  /** The size of a receive buffer. */
  static final int MAX_RECEIVED = IP + MTU + VLAN_TAG;

  /** The most payload that one segment on the wire has. */
  static final int MAX_PAYLOAD = IP + MTU - PAYLOAD;

  /** The most payload that IP's total length can cover. */
  static final int MAX_FORWARDED = IP + 0xFFFF - PAYLOAD;

  private final byte[] bytes;

  private Frame(byte[] bytes) {
    this.bytes = bytes;
  }

  /** The bytes that an FPDU with this length field takes. Markers are not allowed for. */
  static int framedLength(int ulpduLength) {
    return UNMARKED.lengthFor(ulpduLength);
  }

  /** Builds the frame that a segment from the peer has on the wire. */
  static Frame arriving(
      Ends ends, int address, int flags, int sequence, int ack, ByteBuffer payload) {
    byte[] bytes = new byte[Math.max(Ipv4Frame.MIN_LENGTH, PAYLOAD + payload.limit())];
    payload.get(0, bytes, PAYLOAD, payload.limit());
    var _ =
        new TcpHeaders(ends.peerAddress(), ends.peerPort(), address, ends.localPort())
            .put(bytes, flags, sequence, ack, payload.limit());
    return new Frame(bytes);
  }

  /**
   * Returns its headers as the driver forwards them, with room for a payload. The checksums are
   * left as they were.
   *
   * @param last gives the acknowledgement and the window
   */
  Frame loopedBack(int sequence, Frame last, int payloadLength) {
    byte[] copy = new byte[PAYLOAD + payloadLength];
    System.arraycopy(bytes, 0, copy, 0, PAYLOAD);
    Bytes.put32(copy, SOURCE, LOOPBACK);
    Bytes.put16(copy, TOTAL_LENGTH, copy.length - IP);
    Bytes.put32(copy, SEQUENCE, sequence);
    Bytes.put32(copy, ACK, last.ack());
    Bytes.put16(copy, WINDOW, Bytes.get16(last.bytes, WINDOW));
    return new Frame(copy);
  }

  void clear(int flag) {
    bytes[FLAGS] &= (byte) ~flag;
  }

  void copyPayload(int at, Frame from, int offset, int length) {
    System.arraycopy(from.bytes, PAYLOAD + offset, bytes, PAYLOAD + at, length);
  }

  Frame headers() {
    return new Frame(Arrays.copyOf(bytes, PAYLOAD));
  }

  int source() {
    return Bytes.get32(bytes, SOURCE);
  }

  int ipTotalLength() {
    return Bytes.get16(bytes, TOTAL_LENGTH);
  }

  int sequence() {
    return Bytes.get32(bytes, SEQUENCE);
  }

  int ack() {
    return Bytes.get32(bytes, ACK);
  }

  int flags() {
    return bytes[FLAGS];
  }

  /** Says whether it has any of these flags. */
  boolean has(int flags) {
    return (flags() & flags) != 0;
  }

  /** Whatever lies past IP's total length is Ethernet's padding. */
  int payloadLength() {
    return IP + ipTotalLength() - PAYLOAD;
  }

  int payloadByte(int index) {
    return Byte.toUnsignedInt(bytes[PAYLOAD + index]);
  }

  ByteBuffer payload() {
    return ByteBuffer.wrap(bytes).slice(PAYLOAD, payloadLength());
  }

  ByteString toByteString() {
    return ByteString.copyFrom(bytes);
  }
}
