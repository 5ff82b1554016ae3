package dev.weft.wire.ib;

import dev.weft.wire.bytes.Bytes;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The framing of an InfiniBand link.
 *
 * <pre>
 * LRH  vl:4 version:4 sl:4 reserved:2 next:2 | dlid:16 | reserved:5 words:11 | slid:16
 * GRH, if next is 3
 * BTH to padding, ICRC:32, VCRC:16
 * </pre>
 */
public final class LrhFraming implements Framing {
  /** The LIDs from here to 0xFFFE are multicast groups'. */
  public static final int FIRST_MULTICAST_LID = 0xC000;

  private static final int LRH_LENGTH = 8;
  private static final int ICRC_LENGTH = 4;
  private static final int VCRC_LENGTH = 2;
  private static final int NEXT_IS_BTH = 2;
  private static final int NEXT_IS_GRH = 3;
  private static final long VARIANT_IN_LRH = 0xFL << 60;
  private static final long VARIANT_IN_GRH = 0x0FFF_FFFF_0000_00FFL;

  private final CRC32 crc32 = new CRC32();
  private int parsedAt;

  @Override
  public int headerLength(Envelope envelope) {
    return envelope.global ? LRH_LENGTH + GRH_LENGTH : LRH_LENGTH;
  }

  @Override
  public int seal(int start, Envelope envelope, TransportPacket packet) {
    byte[] bytes = packet.bytes();
    int covered = packet.pad() - start;
    int counted = covered + ICRC_LENGTH;
    int first = (envelope.serviceLevel << 4) | (envelope.global ? NEXT_IS_GRH : NEXT_IS_BTH);
    Bytes.put32(bytes, start, (first << 16) | envelope.dlid);
    Bytes.put32(bytes, start + 4, ((counted / 4) << 16) | envelope.slid);
    if (envelope.global) {
      Grh.put(bytes, start + LRH_LENGTH, counted - headerLength(envelope), envelope);
    }
    Bytes.put32Le(bytes, start + covered, icrc(bytes, start, covered, envelope));
    Bytes.put16Le(bytes, start + counted, Vcrc.of(bytes, start, counted));
    return counted + VCRC_LENGTH;
  }

  @Override
  public int countedOctets(int length) {
    return length - VCRC_LENGTH;
  }

  @Override
  public @Nullable Flaw parse(
      byte[] bytes, int start, int length, Envelope envelope, TransportPacket packet) {
    int counted = countedOctets(length);
    int covered = counted - ICRC_LENGTH;
    if (covered < LRH_LENGTH + TransportPacket.BTH_LENGTH
        || (Bytes.get16(bytes, start + 4) & 0x7FF) * 4 != counted) {
      return Flaw.BAD_LENGTH;
    }
    if (Vcrc.of(bytes, start, counted) != Bytes.get16Le(bytes, start + counted)) {
      return Flaw.BAD_VCRC;
    }
    int first = Bytes.get16(bytes, start);
    envelope.global = (first & 0x0F03) == NEXT_IS_GRH;
    if (!envelope.global && (first & 0x0F03) != NEXT_IS_BTH) {
      return Flaw.UNSUPPORTED;
    }
    int header = headerLength(envelope);
    if (covered < header + TransportPacket.BTH_LENGTH) {
      return Flaw.BAD_LENGTH;
    }
    if (icrc(bytes, start, covered, envelope) != Bytes.get32Le(bytes, start + covered)) {
      return Flaw.BAD_ICRC;
    }
    parsedAt = start;
    envelope.serviceLevel = (first >> 4) & 0xF;
    envelope.dlid = Bytes.get16(bytes, start + 2);
    envelope.slid = Bytes.get16(bytes, start + 6);
    Flaw flaw =
        envelope.global ? Grh.parse(bytes, start + LRH_LENGTH, counted - header, envelope) : null;
    return flaw != null ? flaw : packet.parse(bytes, start + header, start + covered);
  }

  @Override
  public void copyGrh(TransportPacket packet, byte[] into) {
    System.arraycopy(packet.bytes(), parsedAt + LRH_LENGTH, into, 0, GRH_LENGTH);
  }

  /**
   * The fields that a switch or a router may change are read as ones. They are set in place and put
   * back, because one call to the CRC costs a small packet far less than several.
   */
  private int icrc(byte[] bytes, int start, int length, Envelope envelope) {
    int variant = start + headerLength(envelope) + TransportPacket.VARIANT_BYTE;
    long lrh = Bytes.get64(bytes, start);
    long next = Bytes.get64(bytes, start + LRH_LENGTH);
    byte flags = bytes[variant];
    if (envelope.global) {
      Bytes.put64(bytes, start, -1);
      Bytes.put64(bytes, start + LRH_LENGTH, next | VARIANT_IN_GRH);
    } else {
      Bytes.put64(bytes, start, lrh | VARIANT_IN_LRH);
    }
    bytes[variant] = -1;
    crc32.reset();
    crc32.update(bytes, start, length);
    Bytes.put64(bytes, start, lrh);
    Bytes.put64(bytes, start + LRH_LENGTH, next);
    bytes[variant] = flags;
    return (int) crc32.getValue();
  }
}
