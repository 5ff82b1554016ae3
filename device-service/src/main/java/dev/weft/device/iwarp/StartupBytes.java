package dev.weft.device.iwarp;

import com.google.protobuf.ByteString;
import dev.weft.wire.mpa.MpaFrame;
import java.nio.ByteBuffer;

/**
 * What a stream has received before its hand-over: one MPA frame for the host, and what follows.
 */
final class StartupBytes {
  private ByteString all = ByteString.EMPTY;
  private int passedUp;
  private boolean hasFrame;

  /** Takes more bytes, and returns those among them that belong to the frame. */
  ByteString add(ByteBuffer bytes, int start, int length) {
    all = all.concat(ByteString.copyFrom(bytes.slice(start, length)));
    int from = passedUp;
    passedUp = all.size();
    if (passedUp >= MpaFrame.HEADER_LENGTH) {
      byte[] header = all.substring(0, MpaFrame.HEADER_LENGTH).toByteArray();
      hasFrame = passedUp >= MpaFrame.lengthOf(header);
      passedUp = Math.min(passedUp, MpaFrame.lengthOf(header));
    }
    return all.substring(from, passedUp);
  }

  boolean hasFrame() {
    return hasFrame;
  }

  /** How many bytes have gone to the host. */
  int passedUp() {
    return passedUp;
  }

  /** The bytes that have gone to the host. */
  byte[] frame() {
    return all.substring(0, passedUp).toByteArray();
  }

  /** Gives up the bytes that follow the frame. */
  byte[] takeHeld() {
    byte[] held = all.substring(passedUp).toByteArray();
    all = ByteString.copyFrom(frame());
    return held;
  }
}
