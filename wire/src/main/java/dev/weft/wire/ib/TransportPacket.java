package dev.weft.wire.ib;

import dev.weft.wire.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A reusable view that reads or builds a packet from its BTH to its payload. What goes around that
 * is up to a {@link Framing}.
 *
 * <pre>
 * BTH        opcode:8 se:1 m:1 pad:2 version:4 pkey:16 | other:7 e:1 destQp:24 | ack:1 psn:31
 * DETH       qkey:32 reserved:8 srcQp:24
 * RETH       address:64 rkey:32 length:32
 * AtomicETH  address:64 rkey:32 swapOrAdd:64 compare:64
 * AETH       syndrome:8 msn:24, and in an atomic's ACK original:64
 * TID RDMA   KDETH:64, then 28 bytes that start with any RETH or AETH, and end with verbsQp:32
 * ImmDt or IETH:32, payload, padding to 4 bytes
 * </pre>
 */
public final class TransportPacket {
  public static final int BTH_LENGTH = 12;

  /** The QP that a multicast packet names. */
  public static final int MULTICAST_QPN = 0xFF_FFFF;

  /** The general services QP, which takes the connection manager's datagrams. */
  public static final int GSI_QPN = 1;

  public static final int GSI_QKEY = 0x8001_0000;

  /** The BTH's byte that switches may change, so that the ICRC reads it as ones. */
  static final int VARIANT_BYTE = 4;

  private static final int LOW_24_BITS = 0xFF_FFFF;
  private static final int SOLICITED = 0x80;
  private static final int MIGRATED = 0x40;
  private static final int KDETH_LENGTH = 8;

  private byte[] bytes = {}; // Borrowed until the next parse or begin.
  private int bth;
  private int extension;
  private Opcode opcode = Opcode.ACKNOWLEDGE;
  private int payloadOffset;
  private int payloadLength;
  private boolean migrated;

  /**
   * Views the bytes from a BTH to the end of the padding, which are at least a BTH's. Its fields
   * may be read only if this returns null.
   */
  public @Nullable Flaw parse(byte[] bytes, int bth, int end) {
    int flags = bytes[bth + 1];
    return parse(bytes, bth, end - ((flags >> 4) & 3), (flags & MIGRATED) != 0);
  }

  /** The same, for a framing that keeps the pad count and the M bit in places of its own. */
  @Nullable Flaw parse(byte[] bytes, int bth, int payloadEnd, boolean migrated) {
    Opcode known = Opcode.forCode(bytes[bth]);
    if (known == null || (bytes[bth + 1] & 0x0F) != 0) {
      return Flaw.UNSUPPORTED;
    }
    view(bytes, bth, known);
    this.migrated = migrated;
    payloadLength = payloadEnd - payloadOffset;
    return payloadLength < 0 ? Flaw.BAD_LENGTH : null;
  }

  /** Starts a packet. Set its other fields and put its payload in place before it is sealed. */
  public TransportPacket begin(
      byte[] bytes, int bth, Opcode opcode, int payloadLength, int pkey, boolean migrated) {
    view(bytes, bth, opcode);
    this.payloadLength = payloadLength;
    this.migrated = migrated;
    int flags = (migrated ? MIGRATED : 0) | ((-payloadLength & 3) << 4);
    Bytes.put32(bytes, bth, (opcode.code() << 24) | (flags << 16) | pkey);
    return this;
  }

  /** Takes a PSN that is already cut to its width. */
  public TransportPacket bth(int destQp, int psn, boolean ackRequest) {
    Bytes.put32(bytes, bth + 4, destQp);
    Bytes.put32(bytes, bth + 8, psn | (ackRequest ? 1 << 31 : 0));
    return this;
  }

  /** Asks for a solicited event. */
  public TransportPacket solicit() {
    bytes[bth + 1] |= (byte) SOLICITED;
    return this;
  }

  /** Sets the E bit, which says that its sender speaks OPFN. */
  public void setExtended() {
    bytes[bth + VARIANT_BYTE] |= 1;
  }

  /** Sets the A bit. */
  public void requestAck() {
    bytes[bth + 8] |= (byte) 0x80;
  }

  public TransportPacket reth(long address, int rkey, int dmaLength) {
    Bytes.put64(bytes, extension, address);
    Bytes.put32(bytes, extension + 8, rkey);
    Bytes.put32(bytes, extension + 12, dmaLength);
    return this;
  }

  public TransportPacket atomicEth(long address, int rkey, long swapOrAdd, long compare) {
    Bytes.put64(bytes, extension, address);
    Bytes.put32(bytes, extension + 8, rkey);
    Bytes.put64(bytes, extension + 12, swapOrAdd);
    Bytes.put64(bytes, extension + 20, compare);
    return this;
  }

  public TransportPacket aeth(int syndrome, int msn) {
    Bytes.put32(bytes, extension, (syndrome << 24) | (msn & LOW_24_BITS));
    return this;
  }

  public TransportPacket atomicAckEth(long original) {
    Bytes.put64(bytes, extension + 4, original);
    return this;
  }

  public TransportPacket deth(int qkey, int sourceQp) {
    Bytes.put32(bytes, extension, qkey);
    Bytes.put32(bytes, extension + 4, sourceQp);
    return this;
  }

  /** Sets the immediate data or the key to invalidate, whichever its opcode has. */
  public TransportPacket extra(int value) {
    Bytes.put32(bytes, payloadOffset - 4, value);
    return this;
  }

  /** Zeroes the padding, and up to 4 bytes of the ICRC's place. Returns where the padding ends. */
  public int pad() {
    Bytes.put32(bytes, payloadOffset + payloadLength, 0);
    return payloadOffset + payloadLength + (-payloadLength & 3);
  }

  public Opcode opcode() {
    return opcode;
  }

  public boolean solicited() {
    return (bytes[bth + 1] & SOLICITED) != 0;
  }

  public boolean migrated() {
    return migrated;
  }

  public int pkey() {
    return Bytes.get16(bytes, bth + 2);
  }

  public boolean extended() {
    return (bytes[bth + VARIANT_BYTE] & 1) != 0;
  }

  /** The QP that it is for. In a TID RDMA packet, that is not the one in the BTH. */
  public int destQp() {
    return opcode.isTid() ? Bytes.get32(bytes, payloadOffset - 4) & LOW_24_BITS : bthQp();
  }

  public int bthQp() {
    return Bytes.get32(bytes, bth + 4) & LOW_24_BITS;
  }

  public boolean ackRequest() {
    return bytes[bth + 8] < 0;
  }

  /** All 31 bits. {@link Psn#unwrap} ignores those that are reserved. */
  public int psn() {
    return Bytes.get32(bytes, bth + 8) & Integer.MAX_VALUE;
  }

  /** Of a RETH or an AtomicETH. */
  public long address() {
    return Bytes.get64(bytes, extension);
  }

  /** Of a RETH or an AtomicETH. */
  public int rkey() {
    return Bytes.get32(bytes, extension + 8);
  }

  public long dmaLength() {
    return Integer.toUnsignedLong(Bytes.get32(bytes, extension + 12));
  }

  public long swapOrAdd() {
    return Bytes.get64(bytes, extension + 12);
  }

  public long compare() {
    return Bytes.get64(bytes, extension + 20);
  }

  public int syndrome() {
    return bytes[extension] & 0x7F;
  }

  public int msn() {
    return Bytes.get32(bytes, extension) & LOW_24_BITS;
  }

  /** What an atomic found in memory. */
  public long original() {
    return Bytes.get64(bytes, extension + 4);
  }

  public int qkey() {
    return Bytes.get32(bytes, extension);
  }

  public int sourceQp() {
    return Bytes.get32(bytes, extension + 4) & LOW_24_BITS;
  }

  /** The immediate data or the key to invalidate, whichever its opcode has. */
  public int extra() {
    return Bytes.get32(bytes, payloadOffset - 4);
  }

  /** The array that holds the packet. */
  public byte[] bytes() {
    return bytes;
  }

  /** The payload's index in {@link #bytes}. */
  public int payloadOffset() {
    return payloadOffset;
  }

  public int payloadLength() {
    return payloadLength;
  }

  private void view(byte[] bytes, int bth, Opcode opcode) {
    this.bytes = bytes;
    this.bth = bth;
    this.opcode = opcode;
    extension = bth + BTH_LENGTH + (opcode.isTid() ? KDETH_LENGTH : 0);
    payloadOffset = bth + BTH_LENGTH + opcode.extensionLength();
  }
}
