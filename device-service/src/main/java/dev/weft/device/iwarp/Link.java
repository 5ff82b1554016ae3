package dev.weft.device.iwarp;

import java.nio.ByteBuffer;

/** TCP's part of a stream: the handshake, the window, FIN and reset. */
public abstract class Link {
  public static final int FIN = 0x01;
  public static final int SYN = 0x02;
  public static final int RST = 0x04;
  public static final int ACK = 0x10;

  final IwarpEngine engine;
  final TcpStream stream;

  Link(IwarpEngine engine, TcpStream stream) {
    this.engine = engine;
    this.stream = stream;
  }

  /** Its ports, and its peer's address. Its own is {@link IwarpEngine#address}. */
  public abstract Ends ends();

  /** Begins an active open. */
  abstract void connect();

  /** Finishes a passive open. */
  abstract void accept();

  /** The stream may have something to send, or may have begun to wait for its peer. */
  abstract void wake();

  /** Takes the ACK of a segment that was diverted, if it goes by ACKs. */
  void acknowledge(long position) {}

  /** Ends it for good, with a reset if the peer is to be told. */
  abstract void close(boolean reset);

  final void tap(
      boolean outbound,
      int flags,
      long position,
      long ack,
      ByteBuffer bytes,
      int start,
      int length) {
    LinkTap tap = engine.tap();
    if (tap != null) {
      tap.onSegment(this, outbound, flags, position, ack, bytes, start, length);
    }
  }
}
