package dev.weft.wire.mpa;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An MPA request or reply: key:128 | markers:1 crc:1 reject:1 enhanced:1 reserved:4 revision:8
 * length:16 | private data, which starts with the {@link Enhanced} words if that flag is set.
 *
 * @param markers the sender wants markers in the stream that it receives
 * @param privateData the user's bytes, without the enhanced words
 */
@SuppressWarnings("ArrayRecordComponent") // Frames are compared by their encoded bytes.
public record MpaFrame(
    Kind kind,
    boolean markers,
    boolean crc,
    int revision,
    @Nullable Enhanced enhanced,
    byte[] privateData) {
  /** The key, the flags, the revision and the length. */
  public static final int HEADER_LENGTH = 20;

  private static final int MAX_PRIVATE_LENGTH = 512;
  private static final int ENHANCED_LENGTH = 4;

  /** The most private data that a user can put beside the enhanced words. */
  public static final int MAX_USER_DATA = MAX_PRIVATE_LENGTH - ENHANCED_LENGTH;

  private static final byte[] REQUEST_KEY = "MPA ID Req Frame".getBytes(US_ASCII);
  private static final byte[] REPLY_KEY = "MPA ID Rep Frame".getBytes(US_ASCII);
  private static final int FLAGS_OFFSET = 16;
  private static final int REVISION_OFFSET = 17;
  private static final int LENGTH_OFFSET = 18;
  private static final int MARKERS = 0x80;
  private static final int CRC = 0x40;
  private static final int REJECT = 0x20;
  private static final int ENHANCED = 0x10;

  /** A request, or one of the two replies. */
  public enum Kind {
    REQUEST,
    REPLY,
    REJECT
  }

  /**
   * RFC 6581's two words: peerToPeer:1 sendRtr:1 ird:14 | writeRtr:1 readRtr:1 ord:14. An RTR is
   * the empty message with which the initiator frees the responder to send.
   */
  public record Enhanced(
      int ird, int ord, boolean peerToPeer, boolean sendRtr, boolean writeRtr, boolean readRtr) {
    /** As an IRD or an ORD: the application settles it. */
    public static final int UNSETTLED = 0x3FFF;

    private static final int HIGH_FLAG = 0x8000;
    private static final int LOW_FLAG = 0x4000;

    public Enhanced {
      if (((ird | ord) & ~UNSETTLED) != 0) {
        throw new IllegalArgumentException("IRD and ORD have 14 bits");
      }
    }

    private static Enhanced of(int first, int second) {
      return new Enhanced(
          first & UNSETTLED,
          second & UNSETTLED,
          (first & HIGH_FLAG) != 0,
          (first & LOW_FLAG) != 0,
          (second & HIGH_FLAG) != 0,
          (second & LOW_FLAG) != 0);
    }

    private void put(ByteBuffer out) {
      out.putShort((short) (ird | bit(peerToPeer, HIGH_FLAG) | bit(sendRtr, LOW_FLAG)));
      out.putShort((short) (ord | bit(writeRtr, HIGH_FLAG) | bit(readRtr, LOW_FLAG)));
    }
  }

  public MpaFrame {
    if (privateData.length > (enhanced == null ? MAX_PRIVATE_LENGTH : MAX_USER_DATA)) {
      throw new IllegalArgumentException(privateData.length + " bytes of private data");
    }
  }

  /** Returns the whole frame's length, as its first 20 bytes declare it. It checks nothing. */
  public static int lengthOf(byte[] header) {
    return HEADER_LENGTH + ByteBuffer.wrap(header).getChar(LENGTH_OFFSET);
  }

  /** Reads the frame that a stream starts with, or returns null while it is not all there. */
  public static @Nullable MpaFrame decode(byte[] stream) throws ProtocolException {
    if (stream.length < HEADER_LENGTH) {
      return null;
    }
    int flags = stream[FLAGS_OFFSET];
    Kind kind = kindOf(stream, flags);
    int revision = Byte.toUnsignedInt(stream[REVISION_OFFSET]);
    if (revision != 1 && revision != 2) {
      throw new ProtocolException("its MPA revision is " + revision + ", not 1 or 2");
    }
    // In revision 1 the enhanced flag is a reserved bit.
    boolean isEnhanced = revision == 2 && (flags & ENHANCED) != 0;
    int userStart = HEADER_LENGTH + (isEnhanced ? ENHANCED_LENGTH : 0);
    int length = lengthOf(stream);
    if (length < userStart || length > HEADER_LENGTH + MAX_PRIVATE_LENGTH) {
      throw new ProtocolException(
          "it declares " + (length - HEADER_LENGTH) + " bytes of private data");
    }
    if (stream.length < length) {
      return null;
    }
    ByteBuffer in = ByteBuffer.wrap(stream).position(HEADER_LENGTH);
    return new MpaFrame(
        kind,
        (flags & MARKERS) != 0,
        (flags & CRC) != 0,
        revision,
        isEnhanced ? Enhanced.of(in.getChar(), in.getChar()) : null,
        Arrays.copyOfRange(stream, userStart, length));
  }

  public byte[] encode() {
    int length = privateData.length + (enhanced == null ? 0 : ENHANCED_LENGTH);
    int flags =
        bit(markers, MARKERS)
            | bit(crc, CRC)
            | bit(kind == Kind.REJECT, REJECT)
            | bit(enhanced != null, ENHANCED);
    ByteBuffer out =
        ByteBuffer.allocate(HEADER_LENGTH + length)
            .put(kind == Kind.REQUEST ? REQUEST_KEY : REPLY_KEY)
            .put((byte) flags)
            .put((byte) revision)
            .putShort((short) length);
    if (enhanced != null) {
      enhanced.put(out);
    }
    return out.put(privateData).array();
  }

  private static Kind kindOf(byte[] stream, int flags) throws ProtocolException {
    byte[] key = Arrays.copyOf(stream, REQUEST_KEY.length);
    if (Arrays.equals(key, REQUEST_KEY)) {
      return Kind.REQUEST;
    }
    if (Arrays.equals(key, REPLY_KEY)) {
      return (flags & REJECT) == 0 ? Kind.REPLY : Kind.REJECT;
    }
    throw new ProtocolException("it does not start with an MPA key");
  }

  private static int bit(boolean set, int mask) {
    return set ? mask : 0;
  }
}
