package dev.weft.device.iwarp;

import dev.weft.device.meters.Drop;
import dev.weft.device.meters.ModelMeters;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/** Puts a stream's segments in order, as TCP does. */
public final class Resequencer implements SegmentReceiver {
  private final TcpStream stream;
  private final ModelMeters meters;

  /** Segments that came ahead of their turn, by position. The peer's window bounds them. */
  private final Map<Long, ByteBuffer> early = new TreeMap<>();

  public Resequencer(TcpStream stream, ModelMeters meters) {
    this.stream = stream;
    this.meters = meters;
  }

  @Override
  public void onSegment(long position, ByteBuffer bytes, int start, int length) {
    if (position < stream.received()) {
      meters.dropped(Drop.OUT_OF_SEQUENCE);
    } else if (position > stream.received()) {
      early.put(position, ByteBuffer.allocate(length).put(0, bytes, start, length));
    } else {
      stream.receive(bytes, start, length);
      for (ByteBuffer next;
          !early.isEmpty() && (next = early.remove(stream.received())) != null; ) {
        stream.receive(next, 0, next.capacity());
      }
    }
  }
}
