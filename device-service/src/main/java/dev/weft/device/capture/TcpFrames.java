package dev.weft.device.capture;

import dev.weft.wire.pcapng.TcpHeaders;

/** Builds TCP segments for a sink, in one buffer. */
final class TcpFrames {
  private final PacketSink sink;
  private byte[] frame = new byte[2_048];

  TcpFrames(PacketSink sink) {
    this.sink = sink;
  }

  /** Copies in the payload of the next {@link #add}. */
  void load(byte[] payload, int start, int length) {
    reserve(length);
    System.arraycopy(payload, start, frame, TcpHeaders.LENGTH, length);
  }

  void add(
      boolean outbound,
      TcpHeaders headers,
      int flags,
      int sequence,
      int ack,
      int length,
      String comment) {
    int whole = headers.put(frame, flags, sequence, ack, length);
    sink.add(outbound, frame, whole, whole, comment);
  }

  /** Leaves the payload out, as a snap length would, so that no decoder loses step on it. */
  void addHeaders(
      boolean outbound,
      TcpHeaders headers,
      int flags,
      int sequence,
      int ack,
      int length,
      String comment) {
    reserve(length);
    int whole = headers.put(frame, flags, sequence, ack, length);
    sink.add(outbound, frame, length == 0 ? whole : TcpHeaders.LENGTH, whole, comment);
  }

  private void reserve(int length) {
    if (frame.length < TcpHeaders.LENGTH + length) {
      frame = new byte[TcpHeaders.LENGTH + 2 * length];
    }
  }
}
