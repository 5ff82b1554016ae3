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

  private static final int VARYING_LENGTH = 0x04;
  private static final long MICROS = 1_000_000;

  private Erf() {}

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
