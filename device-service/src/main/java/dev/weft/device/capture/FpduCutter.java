package dev.weft.device.capture;

import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.mpa.MpaFrame;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.BooleanSupplier;

/**
 * Cuts one direction of a stream into packets. It keeps the cuts that it is given, but for those
 * that Wireshark cannot follow: an MPA frame needs a packet of its own, as does an FPDU with
 * markers, and any other FPDU needs its first 8 bytes together.
 */
final class FpduCutter {
  private static final int SMALLEST_FPDU = 8;
  private static final long NEVER = Long.MAX_VALUE;

  /** Takes a packet's payload. The bytes are only lent. */
  @FunctionalInterface
  interface Pieces {
    /** {@code recut} says that it is not a segment as that was given. */
    void add(long position, byte[] bytes, int start, int length, boolean recut);
  }

  private final boolean keepsCuts;
  private final BooleanSupplier hasMarkers;

  /** The stream from {@link #base} to {@link #end}. */
  private byte[] held = {};

  private long base;
  private long cut;
  private long end;
  private long segmentStart;

  /** Where the first frame or FPDU starts whose length has not been read. */
  private long next;

  private long frameLength = NEVER;
  private boolean wantsMarkers;

  /** Without {@code keepsCuts}, each FPDU gets a packet. */
  FpduCutter(boolean keepsCuts, BooleanSupplier hasMarkers) {
    this.keepsCuts = keepsCuts;
    this.hasMarkers = hasMarkers;
  }

  /** The position up to which it has been given bytes. */
  long end() {
    return end;
  }

  /** The position up to which it has passed them on. */
  long cut() {
    return cut;
  }

  /** Says whether its MPA frame asked for markers in the other direction. */
  boolean wantsMarkers() {
    return wantsMarkers;
  }

  /** How far a position is from the first FPDU. */
  long offsetOf(long position) {
    return position - frameLength;
  }

  boolean awaitsFirstFpdu() {
    return end == frameLength;
  }

  /** Goes on from the start of an FPDU. */
  void resumeAt(long position) {
    base = position;
    cut = position;
    end = position;
    next = position;
  }

  void add(ByteBuffer bytes, int start, int length, Pieces pieces) {
    int kept = (int) (end - cut);
    byte[] room = held.length < kept + length ? new byte[Math.max(kept + length, 2 * kept)] : held;
    if (cut > base || held.length < kept + length) {
      System.arraycopy(held, (int) (cut - base), room, 0, kept);
    }
    held = room;
    base = cut;
    bytes.get(start, held, kept, length);
    segmentStart = end;
    end += length;
    if (next == 0 && !readFrame()) {
      return;
    }
    boolean markers = hasMarkers.getAsBoolean();
    boolean mayShare = keepsCuts && !markers;
    while (next <= end) {
      if (!mayShare || next == frameLength) {
        cutAt(next, pieces);
      }
      if (end - next < SMALLEST_FPDU) {
        break;
      }
      next += Fpdu.lengthAt(held, (int) (next - base), next - frameLength, markers);
    }
    if (mayShare || next == NEVER) {
      cutAt(Math.min(next, end), pieces);
    }
  }

  void flush(Pieces pieces) {
    if (cut < end) {
      cutAt(end, pieces);
      next = NEVER;
    }
  }

  /** Says whether the MPA frame is all there, or the stream has turned out not to be MPA. */
  private boolean readFrame() {
    try {
      byte[] all = Arrays.copyOf(held, (int) end);
      MpaFrame frame = MpaFrame.decode(all);
      if (frame == null) {
        return false;
      }
      wantsMarkers = frame.markers();
      frameLength = MpaFrame.lengthOf(all);
    } catch (ProtocolException notMpa) {
      frameLength = NEVER;
    }
    next = frameLength;
    return true;
  }

  private void cutAt(long position, Pieces pieces) {
    if (position > cut) {
      boolean recut = cut != segmentStart || position != end;
      pieces.add(cut, held, (int) (cut - base), (int) (position - cut), recut);
      cut = position;
    }
  }
}
