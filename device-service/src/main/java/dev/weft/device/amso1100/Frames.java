package dev.weft.device.amso1100;

import com.google.protobuf.ByteString;
import dev.weft.device.carrier.Burst;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ethernet.Ipv4Frame;
import java.util.Arrays;

/**
 * A raw Ethernet frame as carriers move it: a mark of 16 set bits, the frame, and its FCS. A
 * stream's segment starts with its source address, which is never that near the mark.
 */
final class Frames {
  static final int HEADER_BYTES = 14;
  static final int MARK_BYTES = 2;

  private Frames() {}

  static long destination(ByteString frame) {
    return frame.substring(0, Long.BYTES).asReadOnlyByteBuffer().getLong() >>> 16;
  }

  static boolean isGroup(long mac) {
    return (mac & 0x0100_0000_0000L) != 0;
  }

  /** Tells a frame from a segment, even after a fault has flipped one of its bits. */
  static boolean isFrame(byte[] bytes, int start) {
    return Integer.bitCount(Bytes.get16(bytes, start)) >= 15;
  }

  /** Adds a frame, padded to Ethernet's least length. */
  static void add(Burst out, ByteString frame) {
    byte[] bytes = out.bytes();
    int start = out.next();
    int end = start + MARK_BYTES + Math.max(Ipv4Frame.MIN_LENGTH, frame.size());
    Bytes.put16(bytes, start, 0xFFFF);
    frame.copyTo(bytes, start + MARK_BYTES);
    Arrays.fill(bytes, start + MARK_BYTES + frame.size(), end, (byte) 0);
    Bytes.put32Le(bytes, end, fcs(bytes, start, end));
    out.add(end + Ipv4Frame.FCS_LENGTH - start, end + Ipv4Frame.FCS_LENGTH - start - MARK_BYTES);
  }

  /** Returns the length of the frame that follows the mark, or -1 if it was damaged. */
  static int check(byte[] bytes, int start, int length) {
    int end = start + length - Ipv4Frame.FCS_LENGTH;
    boolean sound =
        Bytes.get16(bytes, start) == 0xFFFF && fcs(bytes, start, end) == Bytes.get32Le(bytes, end);
    return sound ? end - start - MARK_BYTES : -1;
  }

  private static int fcs(byte[] bytes, int start, int end) {
    return Ipv4Frame.fcs(bytes, start + MARK_BYTES, end - start - MARK_BYTES);
  }
}
