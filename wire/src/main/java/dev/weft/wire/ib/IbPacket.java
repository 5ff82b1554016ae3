package dev.weft.wire.ib;

import dev.weft.wire.bytes.Bytes;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A reusable view that reads or builds one packet of a local subnet.
 *
 * <pre>
 * LRH   vl:4 version:4 sl:4 reserved:2 next:2 | dlid:16 | reserved:5 words:11 | slid:16
 * BTH   opcode:8 se:1 m:1 pad:2 version:4 pkey:16 | reserved:8 destQp:24 | ack:1 reserved:7 psn:24
 * RETH  address:64 rkey:32 length:32,  AETH  syndrome:8 msn:24,  or DETH  qkey:32 reserved:8 srcQp:24
 * payload, padding to 4 bytes, ICRC:32, VCRC:16
 * </pre>
 */
public final class IbPacket {
  /** The VCRC's bytes, which port counters leave out. */
  public static final int VCRC_LENGTH = 2;

  private static final int BTH = 8;
  private static final int EXTENSION = 20;
  private static final int ICRC_LENGTH = 4;
  private static final int NEXT_IS_BTH = 2;
  private static final int MIGRATED = 0x40;
  private static final int DEFAULT_PKEY = Pkey.FULL | Pkey.DEFAULT;

  /** Why bytes are not a packet. */
  public enum Flaw {
    BAD_LENGTH,
    BAD_VCRC,
    BAD_ICRC,
    UNSUPPORTED
  }

  private final CRC32 crc32 = new CRC32();
  private final Vcrc vcrc = new Vcrc();
  private byte[] bytes = {}; // Borrowed until the next parse or begin.
  private int start;
  private Opcode opcode = Opcode.ACKNOWLEDGE;
  private int payloadLength;

  /** Views a packet, LRH through VCRC. Its fields may be read only if this returns null. */
  public @Nullable Flaw parse(byte[] bytes, int start, int length) {
    this.bytes = bytes;
    this.start = start;
    int counted = length - VCRC_LENGTH;
    if (counted < EXTENSION + ICRC_LENGTH
        || (Bytes.get16(bytes, start + 4) & 0x7FF) * 4 != counted) {
      return Flaw.BAD_LENGTH;
    }
    if (vcrc.of(bytes, start, counted) != Bytes.get16Le(bytes, start + counted)) {
      return Flaw.BAD_VCRC;
    }
    if ((Bytes.get16(bytes, start) & 0x0F03) != NEXT_IS_BTH) {
      return Flaw.UNSUPPORTED;
    }
    int covered = counted - ICRC_LENGTH;
    if (icrc(covered) != Bytes.get32Le(bytes, start + covered)) {
      return Flaw.BAD_ICRC;
    }
    Opcode known = Opcode.forCode(bytes[start + BTH]);
    int flags = bytes[start + BTH + 1];
    if (known == null || (flags & 0x0F) != 0) {
      return Flaw.UNSUPPORTED;
    }
    opcode = known;
    payloadLength = start + covered - ((flags >> 4) & 3) - payloadOffset();
    return payloadLength < 0 ? Flaw.BAD_LENGTH : null;
  }

  /** Starts a packet. Set its other fields, put its payload in place, then {@link #seal} it. */
  public IbPacket begin(byte[] bytes, int start, Opcode opcode, int payloadLength) {
    this.bytes = bytes;
    this.start = start;
    this.opcode = opcode;
    this.payloadLength = payloadLength;
    int flags = MIGRATED | ((-payloadLength & 3) << 4);
    Bytes.put16(bytes, start, NEXT_IS_BTH);
    Bytes.put32(bytes, start + BTH, (opcode.code << 24) | (flags << 16) | DEFAULT_PKEY);
    return this;
  }

  public IbPacket lids(int slid, int dlid) {
    Bytes.put16(bytes, start + 2, dlid);
    Bytes.put16(bytes, start + 6, slid);
    return this;
  }

  /** Until this is called, a packet is from a full member of the default partition, on SL 0. */
  public IbPacket partition(int pkey, int serviceLevel) {
    Bytes.put16(bytes, start, serviceLevel << 4 | NEXT_IS_BTH);
    Bytes.put16(bytes, start + BTH + 2, pkey);
    return this;
  }

  /** Takes the low 24 bits of the PSN. */
  public IbPacket bth(int destQp, long psn, boolean ackRequest) {
    Bytes.put32(bytes, start + BTH + 4, destQp);
    Bytes.put32(bytes, start + BTH + 8, ((int) psn & Psn.MASK) | (ackRequest ? 1 << 31 : 0));
    return this;
  }

  public IbPacket reth(long address, int rkey, int dmaLength) {
    Bytes.put64(bytes, start + EXTENSION, address);
    Bytes.put32(bytes, start + EXTENSION + 8, rkey);
    Bytes.put32(bytes, start + EXTENSION + 12, dmaLength);
    return this;
  }

  public IbPacket aeth(int syndrome, int msn) {
    Bytes.put32(bytes, start + EXTENSION, (syndrome << 24) | (msn & Psn.MASK));
    return this;
  }

  public IbPacket deth(int qkey, int sourceQp) {
    Bytes.put32(bytes, start + EXTENSION, qkey);
    Bytes.put32(bytes, start + EXTENSION + 4, sourceQp);
    return this;
  }

  /** Adds the length, the padding and both CRCs. Returns the packet's bytes, LRH through VCRC. */
  public int seal() {
    int payloadEnd = payloadOffset() + payloadLength;
    int covered = payloadEnd + (-payloadLength & 3) - start;
    int counted = covered + ICRC_LENGTH;
    Bytes.put32(bytes, payloadEnd, 0); // The ICRC overwrites what is not padding.
    Bytes.put16(bytes, start + 4, counted / 4);
    Bytes.put32Le(bytes, start + covered, icrc(covered));
    Bytes.put16Le(bytes, start + counted, vcrc.of(bytes, start, counted));
    return counted + VCRC_LENGTH;
  }

  public int slid() {
    return Bytes.get16(bytes, start + 6);
  }

  public int pkey() {
    return Bytes.get16(bytes, start + BTH + 2);
  }

  public Opcode opcode() {
    return opcode;
  }

  public int destQp() {
    return Bytes.get32(bytes, start + BTH + 4) & 0xFF_FFFF;
  }

  public boolean ackRequest() {
    return bytes[start + BTH + 8] < 0;
  }

  public int psn() {
    return Bytes.get32(bytes, start + BTH + 8) & Psn.MASK;
  }

  public long address() {
    return Bytes.get64(bytes, start + EXTENSION);
  }

  public int rkey() {
    return Bytes.get32(bytes, start + EXTENSION + 8);
  }

  public long dmaLength() {
    return Integer.toUnsignedLong(Bytes.get32(bytes, start + EXTENSION + 12));
  }

  public int syndrome() {
    return bytes[start + EXTENSION] & 0xFF;
  }

  public int qkey() {
    return Bytes.get32(bytes, start + EXTENSION);
  }

  /** The array that holds the packet. */
  public byte[] bytes() {
    return bytes;
  }

  /** The payload's index in {@link #bytes}. */
  public int payloadOffset() {
    return start + EXTENSION + opcode.extensionLength();
  }

  public int payloadLength() {
    return payloadLength;
  }

  /** The fields that a switch may change are read as ones: the VL and the BTH's fifth byte. */
  private int icrc(int length) {
    crc32.reset();
    crc32.update(bytes[start] | 0xF0);
    crc32.update(bytes, start + 1, BTH + 3);
    crc32.update(0xFF);
    crc32.update(bytes, start + BTH + 5, length - BTH - 5);
    return (int) crc32.getValue();
  }
}
