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

  private Terminate() {}

  /** Quotes the faulty segment, if there is one and the cause is of a kind that does. */
  public static byte[] encode(TerminateCause cause, @Nullable DdpSegment faulty) {
    if (faulty == null || !faulty.hasWholeHeader() || cause == TerminateCause.LOCAL_CATASTROPHIC) {
      return control(cause, 0, CONTROL_LENGTH);
    }
    boolean read =
        cause.code >> 8 == REMOTE_PROTECTION && faulty.opcode() == RdmapOpcode.READ_REQUEST;
    int quoted = faulty.headerLength() + (read ? ReadRequest.LENGTH : 0);
    byte[] payload =
        control(cause, LENGTH_AND_HEADER | (read ? READ_REQUEST : 0), CONTROL_LENGTH + 2 + quoted);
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
    build(segment, out, Fpdu.SEGMENT_OFFSET, encode(cause, null));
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
    int code = Bytes.get16(payload, 0);
    String words =
        Arrays.stream(TerminateCause.values())
            .filter(cause -> cause.code == code)
            .map(cause -> cause.words)
            .findFirst()
            .orElse("unknown error");
    return "%s (0x%02x, 0x%02x)".formatted(words, code >> 8, code & 0xFF);
  }

  private static byte[] control(TerminateCause cause, int flags, int length) {
    byte[] payload = new byte[length];
    Bytes.put32(payload, 0, (cause.code << 16) | flags);
    return payload;
  }
}
