package dev.weft.wire.iwarp;

import dev.weft.wire.bytes.Bytes;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Frames DDP segments for one stream: length:16 | segment | padding to 4 bytes | CRC-32C:32. */
public final class Fpdu {
  /** Where the segment starts in an FPDU. */
  public static final int SEGMENT_OFFSET = 2;

  private static final int CRC_LENGTH = 4;
  private static final int MIN_SEGMENT_LIMIT = 128;
  private static final int MAX_SEGMENT_LIMIT = 64_768;

  private final @Nullable CRC32C crc;

  /** With the CRC off, its field is sent as zeros and is not checked. */
  public Fpdu(boolean useCrc) {
    crc = useCrc ? new CRC32C() : null;
  }

  /** Returns the largest DDP segment whose FPDU fits a TCP payload of this size. */
  public static int maxSegment(int tcpPayload) {
    int fits = tcpPayload - SEGMENT_OFFSET - CRC_LENGTH - tcpPayload % 4;
    return Math.clamp(fits, MIN_SEGMENT_LIMIT, MAX_SEGMENT_LIMIT);
  }

  /** Returns the length of the FPDU that holds a segment. */
  public static int lengthFor(int segmentLength) {
    return ((SEGMENT_OFFSET + segmentLength + 3) & ~3) + CRC_LENGTH;
  }

  /** Frames the segment that is already in place. Returns the FPDU's length. */
  public int seal(byte[] bytes, int start, int segmentLength) {
    int covered = lengthFor(segmentLength) - CRC_LENGTH;
    Bytes.put16(bytes, start, segmentLength);
    Bytes.put32(bytes, start + SEGMENT_OFFSET + segmentLength, 0); // The padding, and more.
    Bytes.put32Le(bytes, start + covered, crcOf(bytes, start, covered));
    return covered + CRC_LENGTH;
  }

  boolean isIntact(byte[] bytes, int start, int length) {
    int covered = length - CRC_LENGTH;
    return crc == null || crcOf(bytes, start, covered) == Bytes.get32Le(bytes, start + covered);
  }

  private int crcOf(byte[] bytes, int start, int length) {
    if (crc == null) {
      return 0;
    }
    crc.reset();
    crc.update(bytes, start, length);
    return (int) crc.getValue();
  }
}
