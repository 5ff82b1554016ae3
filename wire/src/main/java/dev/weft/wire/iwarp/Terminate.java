package dev.weft.wire.iwarp;

import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The payload of a Terminate: layer:4 type:4 code:8 m:1 d:1 r:1 reserved:13, then with D the faulty
 * segment's length:16 and DDP header, and with R its Read Request.
 */
public final class Terminate {
  private static final int CONTROL_LENGTH = 4;
  private static final int LENGTH_AND_HEADER = 0xC000;
  private static final int READ_REQUEST = 0x2000;
  private static final int REMOTE_PROTECTION = 0x01;

  private static final int SIW_FLAGS = 0x0700;
  private static final int TYPE = 0x0F00;
  private static final int MPA_LAYER = 2;

  private Terminate() {}

  /**
   * Quotes the faulty segment, if there is one and the error is of a kind that does.
   *
   * @param code layer:4 type:4 code:8
   */
  public static byte[] encode(int code, @Nullable DdpSegment faulty) {
    boolean local = (code & TYPE) == 0 || code >> 12 == MPA_LAYER;
    if (faulty == null || !faulty.hasWholeHeader() || local) {
      return control(code, 0, CONTROL_LENGTH);
    }
    boolean read =
        code >> 8 == REMOTE_PROTECTION
            && faulty.opcode() == RdmapOpcode.READ_REQUEST
            && faulty.payloadLength() >= ReadRequest.LENGTH;
    int quoted = faulty.headerLength() + (read ? ReadRequest.LENGTH : 0);
    byte[] payload =
        control(code, LENGTH_AND_HEADER | (read ? READ_REQUEST : 0), CONTROL_LENGTH + 2 + quoted);
    Bytes.put16(payload, CONTROL_LENGTH, faulty.length());
    int header = faulty.payloadOffset() - faulty.headerLength();
    faulty.fields().get(header, payload, CONTROL_LENGTH + 2, quoted);
    return payload;
  }

  /** Builds the segment that carries a payload. */
  public static void build(DdpSegment segment, StreamBuffer out, int start, byte[] payload) {
    segment.begin(out, start, RdmapOpcode.TERMINATE, true, payload.length).untagged(1, 0);
    segment.fields().put(segment.payloadOffset(), payload);
  }

  /** Returns the FPDU with which an initiator ends a stream as soon as start-up is over. */
  public static byte[] firstFpdu(TerminateCause cause, boolean crc, boolean markers) {
    byte[] fpdu = new byte[64];
    var out = new StreamBuffer(fpdu);
    var segment = new DdpSegment();
    build(segment, out, Fpdu.SEGMENT_OFFSET, encode(cause.code(), null));
    return Arrays.copyOf(fpdu, new Fpdu(crc, markers).seal(out, 0, segment.length()));
  }

  public static byte[] payloadOf(DdpSegment terminate) {
    byte[] payload = new byte[terminate.payloadLength()];
    terminate.fields().get(terminate.payloadOffset(), payload);
    return payload;
  }

  /** Puts a payload's layer, type and code in words, followed by their numbers. */
  public static String describe(byte[] payload) {
    if (payload.length < CONTROL_LENGTH) {
      return "no cause given";
    }
    int code = codeOf(payload);
    TerminateCause cause = causeOf(code >> 12 == MPA_LAYER ? code & ~TYPE : code);
    return "%s (0x%02x, 0x%02x)"
        .formatted(cause == null ? "unknown error" : cause.words, code >> 8, code & 0xFF);
  }

  /**
   * Returns a payload's layer:4 type:4 code:8. On x86, Linux's siw swaps the layer and the type and
   * puts its flags in the low bits. That shows in the flags, or in a code that exists only swapped.
   */
  public static int codeOf(byte[] payload) {
    if (payload.length < CONTROL_LENGTH) {
      return TerminateCause.MALFORMED.code();
    }
    int code = Bytes.get16(payload, 0);
    int swapped = (code & TYPE) << 4 | (code >> 4 & TYPE) | (code & 0xFF);
    int flags = Bytes.get16(payload, 2);
    boolean fromSiw =
        (flags & (LENGTH_AND_HEADER | READ_REQUEST)) == 0
            && ((flags & SIW_FLAGS) != 0 || (causeOf(code) == null && causeOf(swapped) != null));
    return fromSiw ? swapped : code;
  }

  private static @Nullable TerminateCause causeOf(int code) {
    return Arrays.stream(TerminateCause.values())
        .filter(cause -> cause.code() == code)
        .findFirst()
        .orElse(null);
  }

  private static byte[] control(int code, int flags, int length) {
    byte[] payload = new byte[length];
    Bytes.put32(payload, 0, (code << 16) | flags);
    return payload;
  }
}
