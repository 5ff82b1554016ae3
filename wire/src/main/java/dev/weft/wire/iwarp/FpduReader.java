package dev.weft.wire.iwarp;

import org.jspecify.annotations.Nullable;

/**
 * Finds the FPDUs in a stream that may be cut anywhere. Only an FPDU that is cut, or that has
 * markers, is copied.
 */
public final class FpduReader {
  /** Takes each segment whose FPDU is whole and intact. The bytes are only lent. */
  @FunctionalInterface
  public interface Handler {
    void onSegment(StreamBuffer bytes, int start, int length);
  }

  private final Fpdu framing;
  private final Handler handler;
  private StreamBuffer partial = StreamBuffer.EMPTY;
  private int held;

  public FpduReader(Fpdu framing, Handler handler) {
    this.framing = framing;
    this.handler = handler;
  }

  /** Takes the stream's next bytes. After it has returned a flaw, the stream is dead. */
  public @Nullable TerminateCause feed(StreamBuffer bytes, int start, int length) {
    TerminateCause flaw = null;
    for (int at = start, end = start + length; at < end && flaw == null; ) {
      int wanted = held == 0 ? wanted(bytes, at, end - at) : wanted(partial, 0, held);
      if (held == 0 && wanted <= end - at) {
        flaw = deliver(bytes, at, wanted);
        at += wanted;
        continue;
      }
      int taken = Math.min(wanted - held, end - at);
      reserve(wanted);
      bytes.copyTo(at, partial, held, taken);
      at += taken;
      held += taken;
      if (held == wanted(partial, 0, held)) {
        held = 0;
        flaw = deliver(partial, 0, wanted);
      }
    }
    return flaw;
  }

  /** Frees its buffer, unless that holds the start of an FPDU. */
  public void trim() {
    if (held == 0) {
      partial = StreamBuffer.EMPTY;
    }
  }

  /** The next FPDU's length or, if that cannot be known yet, the bytes that it takes to know. */
  private int wanted(StreamBuffer bytes, int start, int available) {
    int prefix = framing.prefixLength();
    return available < prefix ? prefix : framing.lengthFor(framing.segmentLength(bytes, start));
  }

  private @Nullable TerminateCause deliver(StreamBuffer bytes, int start, int length) {
    TerminateCause flaw = framing.check(bytes, start, length);
    if (flaw != null) {
      return flaw;
    }
    int segmentLength = framing.segmentLength(bytes, start);
    boolean marked = framing.hasMarkers(length);
    if (marked) {
      reserve(length);
      framing.strip(bytes, start, length, partial);
    }
    framing.advance(length);
    handler.onSegment(
        marked ? partial : bytes, (marked ? 0 : start) + Fpdu.SEGMENT_OFFSET, segmentLength);
    return null;
  }

  private void reserve(int length) {
    int capacity = partial.fields.capacity();
    if (capacity < length) {
      var larger = new StreamBuffer(new byte[Math.clamp(2L * capacity, length, Fpdu.MAX_LENGTH)]);
      partial.copyTo(0, larger, 0, held);
      partial = larger;
    }
  }
}
