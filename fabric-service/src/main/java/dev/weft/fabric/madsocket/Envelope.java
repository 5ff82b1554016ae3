package dev.weft.fabric.madsocket;

import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.MadHeader;
import dev.weft.wire.mad.Smp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A data message, big-endian: dlid:16 unused:16 | slid:16 unused:16 | destinationQp:32 |
 * sourceQp:32 | status:32 | padding:32 | madLength:64 | the MAD. Reused for each of a client's.
 */
final class Envelope {
  private static final int HEADER_LENGTH = 32;
  static final int LENGTH = HEADER_LENGTH + MadHeader.MAD_LENGTH;

  private static final int DLID = 0;
  private static final int SLID = 4;
  private static final int QPS = 8;
  private static final int STATUS = 16;
  private static final int MAD_LENGTH = 24;
  private static final int ETIMEDOUT = 110;

  // One byte more shows a datagram that is too long.
  private final ByteBuffer bytes = ByteBuffer.allocateDirect(LENGTH + 1);
  private final byte[] mad = new byte[MadHeader.MAD_LENGTH];

  /** Waits for a datagram, and returns false once the socket is closed. */
  boolean receive(Socket socket) throws IOException {
    return socket.receive(bytes);
  }

  /** Takes the MAD out of what was received, and says whether there was one. */
  boolean open() {
    if (bytes.limit() != LENGTH) {
      return false;
    }
    bytes.get(HEADER_LENGTH, mad);
    return Mad.BASE_VERSION.get(mad) == 1;
  }

  byte[] mad() {
    return mad;
  }

  int dlid() {
    return bytes.getChar(DLID);
  }

  /** A copy of as much of the MAD as its sender says there is, and at least its header. */
  byte[] madAsSent() {
    return Arrays.copyOf(mad, Math.clamp(bytes.getLong(MAD_LENGTH), MadHeader.LENGTH, mad.length));
  }

  /** A copy of the datagram, for {@link #restore}. */
  byte[] save() {
    byte[] saved = new byte[LENGTH];
    bytes.get(0, saved);
    return saved;
  }

  void restore(byte[] saved) {
    bytes.clear().put(saved).flip();
    Arrays.fill(mad, (byte) 0);
  }

  /** Makes it a request from one port to another. */
  void address(int slid, int dlid, byte[] request) {
    int qp = Smp.isSmp(request) ? 0 : 1;
    restore(new byte[LENGTH]);
    bytes.putChar(DLID, (char) dlid).putChar(SLID, (char) slid);
    bytes.putInt(QPS, qp).putInt(QPS + Integer.BYTES, qp);
    bytes.putLong(MAD_LENGTH, request.length).put(HEADER_LENGTH, request);
  }

  /** Readdresses it to its sender, with the MAD as it is now. */
  void answer(int madLength) {
    char dlid = bytes.getChar(DLID);
    bytes.putChar(DLID, bytes.getChar(SLID)).putChar(SLID, dlid);
    bytes.putLong(QPS, Long.rotateLeft(bytes.getLong(QPS), Integer.SIZE));
    bytes.putInt(STATUS, 0).putLong(MAD_LENGTH, madLength).put(HEADER_LENGTH, mad);
  }

  /** Marks the request as lost. The client has no timers, and must be told. */
  void timeOut() {
    bytes.putInt(STATUS, ETIMEDOUT);
  }

  void send(Socket socket) throws IOException {
    socket.send(bytes.position(0));
  }
}
