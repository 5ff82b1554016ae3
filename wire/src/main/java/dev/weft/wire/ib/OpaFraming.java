package dev.weft.wire.ib;

import static dev.weft.wire.ib.TransportPacket.GSI_QKEY;
import static dev.weft.wire.ib.TransportPacket.GSI_QPN;

import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The two framings of an Omni-Path link. 16B is used when either LID is extended.
 *
 * <pre>
 * 9B   sc:4 version:4 sl:4 reserved:2 next:2 | dlid:16 | reserved:4 words:12 | slid:16
 *      GRH, if next is 3; BTH, with FECN and BECN atop its second word; padding to 4; ICRC:32
 * 16B  becn:1 flits:11 slid:20 | reserved:1 l2:2 fecn:1 routing:3 sc:5 dlid:20 |
 *      pkey:16 highDlid:4 highSlid:4 l4:8 | reserved:8 age:8 entropy:16, each word little-endian
 *      GRH, if l4 is 0x0A; BTH, with a pad count of 3 bits and M atop its second word, or if l4 is
 *      0x08, destQp:32 srcQp:32; padding to 8; ICRC:32; tail:8
 * </pre>
 *
 * <p>The hardware's ICRC and tail byte are not published. Here the ICRC is the CRC-32 of all that
 * comes before it, since no VCRC guards the rest, and the tail byte holds the pad count twice.
 */
public final class OpaFraming implements Framing {
  /** The bytes in the unit that Omni-Path counts. */
  public static final int FLIT = 8;

  private static final int HEADER_9B = 8;
  private static final int HEADER_16B = 16;
  private static final int ICRC_LENGTH = 4;
  private static final int TRAILER_16B = ICRC_LENGTH + 1;
  private static final int NEXT_IS_BTH = 2;
  private static final int NEXT_IS_GRH = 3;
  private static final int L2_16B = 2;
  private static final int L4_MANAGEMENT = 0x08;
  private static final int L4_BTH = 0x09;
  private static final int L4_GRH = 0x0A;
  private static final int BOTH_NIBBLES = 0x11;
  private static final int QPS_LENGTH = 8;
  private static final int LOW_LID = 0xF_FFFF;
  private static final int LOW_24_BITS = 0xFF_FFFF;

  // In the BTH's second and fifth bytes, and in the last byte of the 16B header's second word.
  private static final int PAD_16B = 0x70;
  private static final int FECN_9B = 0x80;
  private static final int BECN_9B = 0x40;
  private static final int MIGRATED_16B = 0x80;
  private static final int FECN_16B = 0x10;

  private final CRC32 crc32 = new CRC32();

  /** Holds a management packet under the BTH and DETH that it travels without. */
  private byte[] management = {};

  private int grhAt;

  public static boolean is16B(Envelope envelope) {
    return OpaLid.isExtended(envelope.slid) || OpaLid.isExtended(envelope.dlid);
  }

  /**
   * Tells the form of a packet. The L2 type of 16B shares its byte with the low end of a 9B SLID,
   * so the length must agree too, and the 9B reading must not.
   */
  public static boolean is16B(byte[] bytes, int start, int length) {
    return length >= HEADER_16B
        && (bytes[start + 7] >> 5 & 3) == L2_16B
        && (Bytes.get32Le(bytes, start) >>> 20 & 0x7FF) * FLIT == length
        && !(fits9B(bytes, start, length) && endsIn9BIcrc(new CRC32(), bytes, start, length));
  }

  /** Sets FECN in a sealed packet, as a congested switch does. A damaged one stays damaged. */
  public static void markFecn(byte[] packet) {
    boolean wide = is16B(packet, 0, packet.length);
    int covered = packet.length - (wide ? TRAILER_16B : ICRC_LENGTH);
    int bth = HEADER_9B + ((packet[1] & 3) == NEXT_IS_GRH ? GRH_LENGTH : 0);
    int at = wide ? 7 : bth + TransportPacket.VARIANT_BYTE;
    if (at < covered) {
      var crc = new CRC32();
      int damage = Bytes.get32Le(packet, covered) ^ icrc(crc, packet, 0, covered);
      packet[at] |= (byte) (wide ? FECN_16B : FECN_9B);
      Bytes.put32Le(packet, covered, icrc(crc, packet, 0, covered) ^ damage);
    }
  }

  @Override
  public int headerLength(Envelope envelope) {
    return (is16B(envelope) ? HEADER_16B : HEADER_9B) + (envelope.global ? GRH_LENGTH : 0);
  }

  @Override
  public int seal(int start, Envelope envelope, TransportPacket packet) {
    return is16B(envelope) ? seal16B(start, envelope, packet) : seal9B(start, envelope, packet);
  }

  /** A packet takes whole flits on the link. */
  @Override
  public int countedOctets(int length) {
    return length + (-length & (FLIT - 1));
  }

  @Override
  public @Nullable Flaw parse(
      byte[] bytes, int start, int length, Envelope envelope, TransportPacket packet) {
    return is16B(bytes, start, length)
        ? parse16B(bytes, start, length, envelope, packet)
        : parse9B(bytes, start, length, envelope, packet);
  }

  @Override
  public void copyGrh(TransportPacket packet, byte[] into) {
    System.arraycopy(packet.bytes(), grhAt, into, 0, GRH_LENGTH);
  }

  private int seal9B(int start, Envelope envelope, TransportPacket packet) {
    byte[] bytes = packet.bytes();
    int covered = packet.pad() - start;
    int length = covered + ICRC_LENGTH;
    int header = headerLength(envelope);
    int first =
        (envelope.serviceClass & 0xF) << 12
            | (envelope.serviceLevel & 0xF) << 4
            | (envelope.global ? NEXT_IS_GRH : NEXT_IS_BTH);
    Bytes.put32(bytes, start, first << 16 | OpaLid.narrow(envelope.dlid));
    Bytes.put32(bytes, start + 4, (length / 4) << 16 | envelope.slid);
    if (envelope.global) {
      Grh.put(bytes, start + HEADER_9B, length - header, envelope);
    }
    bytes[start + header + TransportPacket.VARIANT_BYTE] |=
        (byte) ((envelope.fecn ? FECN_9B : 0) | (envelope.becn ? BECN_9B : 0));
    Bytes.put32Le(bytes, start + covered, icrc(crc32, bytes, start, covered));
    return length;
  }

  private int seal16B(int start, Envelope envelope, TransportPacket packet) {
    byte[] bytes = packet.bytes();
    int bth = start + headerLength(envelope);
    int pkey = packet.pkey();
    boolean managing =
        packet.opcode() == Opcode.UD_SEND_ONLY && packet.sourceQp() == GSI_QPN && !envelope.global;
    int payload = managing ? bth + QPS_LENGTH : packet.payloadOffset();
    int end = payload + packet.payloadLength();
    int pad = -(end - start + TRAILER_16B) & (FLIT - 1);
    int length = end - start + pad + TRAILER_16B;
    if (managing) {
      Bytes.put64(bytes, bth, (long) packet.destQp() << 32 | GSI_QPN);
      System.arraycopy(bytes, packet.payloadOffset(), bytes, payload, packet.payloadLength());
    } else {
      bytes[bth + 1] = (byte) ((bytes[bth + 1] & ~PAD_16B) | pad << 4);
      bytes[bth + TransportPacket.VARIANT_BYTE] |= (byte) (packet.migrated() ? MIGRATED_16B : 0);
    }
    int l4 = managing ? L4_MANAGEMENT : envelope.global ? L4_GRH : L4_BTH;
    int becn = envelope.becn ? 1 << 31 : 0;
    int kind = L2_16B << 29 | (envelope.fecn ? FECN_16B << 24 : 0) | envelope.serviceClass << 20;
    int highLids = (envelope.dlid >> 20) << 12 | (envelope.slid >> 20) << 8;
    Bytes.put32Le(bytes, start, becn | (length / FLIT) << 20 | (envelope.slid & LOW_LID));
    Bytes.put32Le(bytes, start + 4, kind | (envelope.dlid & LOW_LID));
    Bytes.put32Le(bytes, start + 8, pkey << 16 | highLids | l4);
    Bytes.put32Le(bytes, start + 12, 0);
    if (envelope.global) {
      Grh.put(bytes, start + HEADER_16B, end + pad + ICRC_LENGTH - bth, envelope);
    }
    Arrays.fill(bytes, end, end + pad, (byte) 0);
    Bytes.put32Le(bytes, end + pad, icrc(crc32, bytes, start, length - TRAILER_16B));
    bytes[start + length - 1] = (byte) (pad * BOTH_NIBBLES);
    return length;
  }

  private @Nullable Flaw parse9B(
      byte[] bytes, int start, int length, Envelope envelope, TransportPacket packet) {
    if (!fits9B(bytes, start, length)) {
      return Flaw.BAD_LENGTH;
    }
    int end = start + length - ICRC_LENGTH;
    if (!endsIn9BIcrc(crc32, bytes, start, length)) {
      return Flaw.BAD_ICRC;
    }
    int first = Bytes.get16(bytes, start);
    envelope.global = (first & 0x0F03) == NEXT_IS_GRH;
    if (!envelope.global && (first & 0x0F03) != NEXT_IS_BTH) {
      return Flaw.UNSUPPORTED;
    }
    Flaw flaw = parseGrh(bytes, start + HEADER_9B, end, envelope);
    if (flaw != null) {
      return flaw;
    }
    int bth = grhAt + (envelope.global ? GRH_LENGTH : 0);
    envelope.serviceClass = first >> 12;
    envelope.serviceLevel = (first >> 4) & 0xF;
    envelope.dlid = OpaLid.widen(Bytes.get16(bytes, start + 2));
    envelope.slid = Bytes.get16(bytes, start + 6);
    envelope.fecn = (bytes[bth + TransportPacket.VARIANT_BYTE] & FECN_9B) != 0;
    envelope.becn = (bytes[bth + TransportPacket.VARIANT_BYTE] & BECN_9B) != 0;
    return packet.parse(bytes, bth, end);
  }

  private @Nullable Flaw parse16B(
      byte[] bytes, int start, int length, Envelope envelope, TransportPacket packet) {
    int end = start + length - TRAILER_16B;
    if (icrc(crc32, bytes, start, end - start) != Bytes.get32Le(bytes, end)) {
      return Flaw.BAD_ICRC;
    }
    int first = Bytes.get32Le(bytes, start);
    int second = Bytes.get32Le(bytes, start + 4);
    int third = Bytes.get32Le(bytes, start + 8);
    int l4 = third & 0xFF;
    int pad = bytes[start + length - 1] & (FLIT - 1);
    if (bytes[start + length - 1] != pad * BOTH_NIBBLES) {
      return Flaw.BAD_LENGTH;
    }
    envelope.slid = (third >> 8 & 0xF) << 20 | (first & LOW_LID);
    envelope.dlid = (third >> 12 & 0xF) << 20 | (second & LOW_LID);
    envelope.serviceClass = second >> 20 & 0x1F;
    envelope.serviceLevel = envelope.serviceClass; // Until its port has looked it up.
    envelope.fecn = (bytes[start + 7] & FECN_16B) != 0;
    envelope.becn = first < 0;
    envelope.global = l4 == L4_GRH;
    if (l4 == L4_MANAGEMENT) {
      int size = end - pad - (start + HEADER_16B + QPS_LENGTH);
      return size < 0
          ? Flaw.BAD_LENGTH
          : parseManagement(bytes, start + HEADER_16B, size, third >>> 16, packet);
    }
    Flaw flaw =
        l4 == L4_BTH || l4 == L4_GRH
            ? parseGrh(bytes, start + HEADER_16B, end, envelope)
            : Flaw.UNSUPPORTED;
    if (flaw != null) {
      return flaw;
    }
    int bth = grhAt + (envelope.global ? GRH_LENGTH : 0);
    if ((bytes[bth + 1] & PAD_16B) >> 4 != pad) {
      return Flaw.BAD_LENGTH;
    }
    boolean migrated = (bytes[bth + TransportPacket.VARIANT_BYTE] & MIGRATED_16B) != 0;
    return Bytes.get16(bytes, bth + 2) == third >>> 16
        ? packet.parse(bytes, bth, end - pad, migrated)
        : Flaw.UNSUPPORTED;
  }

  private @Nullable Flaw parseManagement(
      byte[] bytes, int qps, int size, int pkey, TransportPacket packet) {
    int needed = TransportPacket.BTH_LENGTH + Opcode.UD_SEND_ONLY.extensionLength() + size;
    management = management.length < needed ? new byte[needed] : management;
    packet
        .begin(management, 0, Opcode.UD_SEND_ONLY, size, pkey, true)
        .bth(Bytes.get32(bytes, qps) & LOW_24_BITS, 0, false)
        .deth(GSI_QKEY, Bytes.get32(bytes, qps + 4) & LOW_24_BITS);
    System.arraycopy(bytes, qps + QPS_LENGTH, management, packet.payloadOffset(), size);
    return packet.destQp() == GSI_QPN ? null : Flaw.UNSUPPORTED;
  }

  /** Reads the GRH, if there is one, and checks that a BTH fits between it and the ICRC. */
  private @Nullable Flaw parseGrh(byte[] bytes, int at, int icrc, Envelope envelope) {
    grhAt = at;
    int bth = at + (envelope.global ? GRH_LENGTH : 0);
    if (bth + TransportPacket.BTH_LENGTH > icrc) {
      return Flaw.BAD_LENGTH;
    }
    return envelope.global ? Grh.parse(bytes, at, icrc + ICRC_LENGTH - bth, envelope) : null;
  }

  private static boolean fits9B(byte[] bytes, int start, int length) {
    return length >= HEADER_9B + ICRC_LENGTH
        && (Bytes.get16(bytes, start + 4) & 0xFFF) * 4 == length;
  }

  private static boolean endsIn9BIcrc(CRC32 crc, byte[] bytes, int start, int length) {
    int covered = length - ICRC_LENGTH;
    return icrc(crc, bytes, start, covered) == Bytes.get32Le(bytes, start + covered);
  }

  private static int icrc(CRC32 crc, byte[] bytes, int start, int length) {
    crc.reset();
    crc.update(bytes, start, length);
    return (int) crc.getValue();
  }
}
