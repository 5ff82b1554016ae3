package dev.weft.wire.iwarp;

import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;

/** Finds the FPDUs in a stream that may be cut anywhere. Only an FPDU that is cut is copied. */
public final class FpduReader {
  /** Takes each segment whose FPDU is whole and intact. The bytes are only lent. */
  @FunctionalInterface
  public interface Handler {
    void onSegment(byte[] bytes, int start, int length);
  }

  private final Fpdu framing;
  private final Handler handler;
  private byte[] partial = new byte[Fpdu.SEGMENT_OFFSET];
  private int held;

  public FpduReader(Fpdu framing, Handler handler) {
    this.framing = framing;
    this.handler = handler;
  }

  /** Takes the stream's next bytes. Returns false at a bad CRC, after which the stream is dead. */
  public boolean feed(byte[] bytes, int start, int length) {
    int at = start;
    int end = start + length;
    while (at < end) {
      if (held == 0 && end - at >= Fpdu.SEGMENT_OFFSET && end - at >= lengthAt(bytes, at)) {
        if (!deliver(bytes, at)) {
          return false;
        }
        at += lengthAt(bytes, at);
        continue;
      }
      int wanted = held < Fpdu.SEGMENT_OFFSET ? Fpdu.SEGMENT_OFFSET : lengthAt(partial, 0);
      if (partial.length < wanted) {
        partial = Arrays.copyOf(partial, wanted);
      }
      int taken = Math.min(wanted - held, end - at);
      System.arraycopy(bytes, at, partial, held, taken);
      at += taken;
      held += taken;
      if (held == wanted && wanted > Fpdu.SEGMENT_OFFSET) {
        held = 0;
        if (!deliver(partial, 0)) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean deliver(byte[] bytes, int start) {
    if (!framing.isIntact(bytes, start, lengthAt(bytes, start))) {
      return false;
    }
    handler.onSegment(bytes, start + Fpdu.SEGMENT_OFFSET, Bytes.get16(bytes, start));
    return true;
  }

  private static int lengthAt(byte[] bytes, int start) {
    return Fpdu.lengthFor(Bytes.get16(bytes, start));
  }
}
