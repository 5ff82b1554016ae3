package dev.weft.wire.ib;

import dev.weft.wire.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A global route header: version:4 class:8 flow:20 | length:16 next:8 hopLimit:8 | sgid:128 |
 * dgid:128. Its length is that of the BTH through the ICRC.
 */
final class Grh {
  private static final int IP_VERSION = 6;
  private static final int GRH_NEXT_IS_BTH = 0x1B;

  private Grh() {}

  static void put(byte[] bytes, int grh, int length, Envelope envelope) {
    Bytes.put32(bytes, grh, IP_VERSION << 28 | envelope.trafficClass << 20 | envelope.flowLabel);
    Bytes.put32(bytes, grh + 4, length << 16 | GRH_NEXT_IS_BTH << 8 | envelope.hopLimit);
    envelope.sgid.put(bytes, grh + 8);
    envelope.dgid.put(bytes, grh + 24);
  }

  static @Nullable Flaw parse(byte[] bytes, int grh, int length, Envelope envelope) {
    int first = Bytes.get32(bytes, grh);
    if (first >>> 28 != IP_VERSION || bytes[grh + 6] != GRH_NEXT_IS_BTH) {
      return Flaw.UNSUPPORTED;
    }
    envelope.trafficClass = (first >> 20) & 0xFF;
    envelope.flowLabel = first & 0xF_FFFF;
    envelope.hopLimit = bytes[grh + 7] & 0xFF;
    envelope.sgid = envelope.sgid.orThatAt(bytes, grh + 8);
    envelope.dgid = envelope.dgid.orThatAt(bytes, grh + 24);
    return Bytes.get16(bytes, grh + 4) == length ? null : Flaw.BAD_LENGTH;
  }
}
