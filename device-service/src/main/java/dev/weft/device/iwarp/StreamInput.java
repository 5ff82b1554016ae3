package dev.weft.device.iwarp;

import com.google.protobuf.ByteString;
import dev.weft.device.rdmap.RdmapTransport;
import dev.weft.wire.mpa.MpaFrame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a stream receives: one MPA frame for the host, and then FPDUs, which it holds until a QP has
 * the stream.
 */
final class StreamInput {
  /** The most that a link without a window hands over before the QP has the stream. */
  private static final int MAX_HELD_BYTES = 4096;

  /** The most that it hands over afterwards, ahead of what the receiver has passed on. */
  private static final int MAX_UNPLACED_BYTES = 1 << 20;

  /** The frame, and until the hand-over what has followed it. */
  private ByteString startup = ByteString.EMPTY;

  /** How many bytes have gone to the host. */
  private int passedUp;

  private boolean hasFrame;
  private boolean hostHasClosed;
  private long received;

  /** Where the last segment that went to the receiver ended. */
  private long arrived;

  private @Nullable RdmapTransport rdmap;

  void noteArrival(long end) {
    arrived = end;
  }

  /** Takes the next bytes of the stream, and returns those among them that are for the host. */
  ByteString take(ByteBuffer bytes, int start, int length) {
    received += length;
    if (rdmap != null) {
      rdmap.receive(bytes, start, length);
    } else if (!hostHasClosed) {
      return addToStartup(bytes.slice(start, length));
    }
    return ByteString.EMPTY;
  }

  /** From now on, what no QP takes is thrown away. */
  void onHostClosed() {
    hostHasClosed = true;
  }

  /** Gives a QP the stream. Returns the bytes that were held, which must now arrive again. */
  byte[] handOver(RdmapTransport transport) {
    rdmap = transport;
    byte[] held = startup.substring(passedUp).toByteArray();
    startup = ByteString.copyFrom(startupFrame());
    received -= held.length;
    return held;
  }

  long received() {
    return received;
  }

  /** Only bytes that have been acted on are acknowledged, so the window bounds what is held. */
  long taken() {
    return passedUp + (rdmap == null ? 0 : rdmap.taken());
  }

  /** How many more bytes it can take now. */
  int room() {
    return rdmap != null || hostHasClosed
        ? Math.max(0, MAX_UNPLACED_BYTES - (int) (arrived - received))
        : Math.max(0, MAX_HELD_BYTES - (int) (received - passedUp));
  }

  boolean hasStartupFrame() {
    return rdmap != null || hasFrame;
  }

  /** As much of the peer's frame as has come. */
  byte[] startupFrame() {
    return startup.substring(0, passedUp).toByteArray();
  }

  /** Says whether this many bytes of the peer's end inside an FPDU. */
  boolean isMidFpdu(long position) {
    return rdmap != null && !rdmap.isStopped() && taken() < position;
  }

  /** Frees what an idle stream has no need of. */
  void trim() {
    if (rdmap != null) {
      rdmap.trim();
    }
  }

  private ByteString addToStartup(ByteBuffer bytes) {
    startup = startup.concat(ByteString.copyFrom(bytes));
    int from = passedUp;
    passedUp = startup.size();
    if (passedUp >= MpaFrame.HEADER_LENGTH) {
      int frame = MpaFrame.lengthOf(startup.substring(0, MpaFrame.HEADER_LENGTH).toByteArray());
      hasFrame = passedUp >= frame;
      passedUp = Math.min(passedUp, frame);
    }
    return startup.substring(from, passedUp);
  }
}
