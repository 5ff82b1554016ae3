package dev.weft.wire.iwarp;

import dev.weft.wire.bytes.Bytes;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The framing of one direction of a stream: length:16 | DDP segment | padding to 4 bytes |
 * CRC-32C:32. With markers, reserved:16 pointer:16 also lies at every 512th byte of the stream, and
 * points back at its FPDU's length field. One that falls between FPDUs belongs to the next.
 */
public final class Fpdu {
  /** Where the segment starts in an FPDU that has no markers yet. */
  public static final int SEGMENT_OFFSET = 2;

  /** The longest FPDU that a length field can declare, markers included. */
  public static final int MAX_LENGTH = 66_068;

  private static final int CRC_LENGTH = 4;
  private static final int MIN_SEGMENT_LIMIT = 128;
  private static final int MAX_SEGMENT_LIMIT = 64_768;
  private static final int MARKER_LENGTH = 4;
  private static final int MARKER_PERIOD = 512;
  private static final int BETWEEN_MARKERS = MARKER_PERIOD - MARKER_LENGTH;

  private final @Nullable CRC32C crc;
  private final boolean markers;
  private long position;

  /** With the CRC off, its field is sent as zeros and is not checked. */
  public Fpdu(boolean useCrc, boolean markers) {
    crc = useCrc ? new CRC32C() : null;
    this.markers = markers;
  }

  /** The bytes of all the FPDUs so far. */
  public long position() {
    return position;
  }

  /** Returns the largest DDP segment whose FPDU fits a TCP payload of this size. */
  public int maxSegment(int tcpPayload) {
    int forMarkers = markers ? MARKER_LENGTH * Math.ceilDiv(tcpPayload, MARKER_PERIOD) : 0;
    int fits = tcpPayload - SEGMENT_OFFSET - CRC_LENGTH - tcpPayload % 4 - forMarkers;
    return Math.clamp(fits, MIN_SEGMENT_LIMIT, MAX_SEGMENT_LIMIT);
  }

  /** Returns the length that the next FPDU has if it holds a segment of this length. */
  public int lengthFor(int segmentLength) {
    int plain = plainLength(segmentLength);
    return plain + MARKER_LENGTH * markersIn(plain);
  }

  /** Frames the segment that lies at {@link #SEGMENT_OFFSET}. Returns the FPDU's length. */
  public int seal(StreamBuffer out, int start, int segmentLength) {
    int plain = plainLength(segmentLength);
    out.fields.putChar(start, (char) segmentLength);
    out.fields.putInt(start + SEGMENT_OFFSET + segmentLength, 0); // The padding, and more.
    int count = markersIn(plain);
    for (int i = count - 1, end = plain - CRC_LENGTH; i >= 0; i--) {
      int from = toFirstMarker() + i * BETWEEN_MARKERS;
      int marker = from + i * MARKER_LENGTH;
      out.copyTo(start + from, out, start + marker + MARKER_LENGTH, end - from);
      out.fields.putInt(start + marker, pointerAt(marker));
      end = from;
    }
    int covered = plain + count * MARKER_LENGTH - CRC_LENGTH;
    out.fields.putInt(start + covered, crcOf(out, start, covered));
    position += covered + CRC_LENGTH;
    return covered + CRC_LENGTH;
  }

  /** Returns the length of the FPDU whose first 8 bytes lie at an index and a stream position. */
  public static int lengthAt(byte[] bytes, int start, long position, boolean markers) {
    var framing = new Fpdu(false, markers);
    framing.position = position;
    return framing.lengthFor(Bytes.get16(bytes, start + framing.lengthOffset()));
  }

  /** Makes the CRC wrong in the FPDU that ends at an index. */
  public static void spoilCrc(StreamBuffer out, int end) {
    out.fields.putInt(end - CRC_LENGTH, ~out.fields.getInt(end - CRC_LENGTH));
  }

  /** The bytes of the next FPDU up to the end of its length field. */
  int prefixLength() {
    return lengthOffset() + SEGMENT_OFFSET;
  }

  int segmentLength(StreamBuffer in, int start) {
    return in.fields.getChar(start + lengthOffset());
  }

  /** Returns what is wrong with the next FPDU, which is all there, or null. */
  @Nullable TerminateCause check(StreamBuffer in, int start, int length) {
    int covered = length - CRC_LENGTH;
    if (crc != null && crcOf(in, start, covered) != in.fields.getInt(start + covered)) {
      return TerminateCause.BAD_CRC;
    }
    for (int marker = toFirstMarker(); markers && marker < length; marker += MARKER_PERIOD) {
      if ((in.fields.getChar(start + marker + 2) & ~3) != pointerAt(marker)) {
        return TerminateCause.BAD_MARKER;
      }
    }
    return null;
  }

  boolean hasMarkers(int length) {
    return markers && toFirstMarker() < length;
  }

  /** Copies the next FPDU without its markers to the start of a buffer, which may be its own. */
  void strip(StreamBuffer in, int start, int length, StreamBuffer out) {
    int to = 0;
    for (int from = 0, marker = toFirstMarker(); from < length; marker += MARKER_PERIOD) {
      int run = Math.min(marker, length) - from;
      in.copyTo(start + from, out, to, run);
      to += run;
      from = marker + MARKER_LENGTH;
    }
  }

  void advance(int length) {
    position += length;
  }

  private static int plainLength(int segmentLength) {
    return ((SEGMENT_OFFSET + segmentLength + 3) & ~3) + CRC_LENGTH;
  }

  private int markersIn(int plainLength) {
    return markers ? Math.max(0, Math.ceilDiv(plainLength - toFirstMarker(), BETWEEN_MARKERS)) : 0;
  }

  private int toFirstMarker() {
    return (int) -position & (MARKER_PERIOD - 1);
  }

  private int lengthOffset() {
    return markers && toFirstMarker() == 0 ? MARKER_LENGTH : 0;
  }

  private int pointerAt(int marker) {
    return Math.max(0, marker - lengthOffset());
  }

  /** The CRC goes low byte first. */
  private int crcOf(StreamBuffer bytes, int start, int length) {
    if (crc == null) {
      return 0;
    }
    crc.reset();
    bytes.addTo(crc, start, length);
    return Integer.reverseBytes((int) crc.getValue());
  }
}
