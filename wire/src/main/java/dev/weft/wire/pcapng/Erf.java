package dev.weft.wire.pcapng;

import dev.weft.wire.bytes.Bytes;

/**
 * The header under which Wireshark decodes a fabric's packets: time:64, little-endian | type:8
 * flags:8 recordLength:16 lost:16 wireLength:16.
 */
public final class Erf {
  public static final int HEADER_LENGTH = 16;

  /** The type of a packet from its LRH through its VCRC. */
  public static final int INFINIBAND = 21;

  /** The type of an Omni-Path packet from its 9B header through its ICRC. */
  public static final int OPA_9B = 29;

  /** The type of any Omni-Path packet that follows a prefix. */
  public static final int OPA_SNOOP = 28;

  public static final int BYPASS_PREFIX_LENGTH = 16;

  // A sent packet has a control word, and a received one has flags that give its type.
  private static final int BYPASS_SENT = 1 << 28;
  private static final int BYPASS_RECEIVED = 4 << 12;

  private static final int VARYING_LENGTH = 0x04;
  private static final long MICROS = 1_000_000;

  private Erf() {}

  /** Writes what follows the header for a 16B packet: port:8 direction:8 zeros:48 | control:64. */
  public static void putBypassPrefix(byte[] record, boolean outbound) {
    Bytes.put64(record, HEADER_LENGTH, 1L << 56 | (outbound ? 0 : 1L << 48));
    Bytes.put32Le(record, HEADER_LENGTH + 8, outbound ? BYPASS_SENT : BYPASS_RECEIVED);
    Bytes.put32Le(record, HEADER_LENGTH + 12, 0);
  }

  /** Writes it at the start of a record. */
  public static void putHeader(byte[] record, int type, long epochMicros, int packetLength) {
    Bytes.put32Le(record, 0, (int) (((epochMicros % MICROS) << 32) / MICROS));
    Bytes.put32Le(record, 4, (int) (epochMicros / MICROS));
    record[8] = (byte) type;
    record[9] = VARYING_LENGTH;
    Bytes.put16(record, 10, HEADER_LENGTH + packetLength);
    Bytes.put32(record, 12, packetLength);
  }
}
