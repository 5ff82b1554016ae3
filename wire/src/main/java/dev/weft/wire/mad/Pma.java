package dev.weft.wire.mad;

import java.util.List;
import java.util.stream.IntStream;

/** Performance management: the attributes that hold a port's counters. */
public final class Pma {
  public static final int CLASS = 0x04;
  public static final int VERSION = 1;
  public static final int DATA = 64;

  public static final int PORT_COUNTERS = 0x12;
  public static final int PORT_COUNTERS_EXTENDED = 0x1D;

  // Bits of ClassPortInfo's capabilities.
  public static final int HAS_ALL_PORTS = 0x100;
  public static final int HAS_EXTENDED_WIDTH = 0x200;
  public static final int HAS_XMIT_WAIT = 0x1000;
  public static final int HAS_QP1_DROPPED = 0x8000;

  public static final MadField PORT_SELECT = field(1, 0, 8);
  public static final MadField COUNTER_SELECT = field(2, 0, 16);

  /** In PortCounters, the select bits from the 17th on. */
  public static final MadField COUNTER_SELECT2 = field(18, 0, 8);

  /** The value of PORT_SELECT that asks for the sum over a node's ports. */
  public static final int ALL_PORTS = 0xFF;

  /** The counters of PortCounters, in the order of their select bits. */
  public static final List<MadField> COUNTERS =
      List.of(
          field(4, 0, 16),
          field(6, 0, 8),
          field(7, 0, 8),
          field(8, 0, 16),
          field(10, 0, 16),
          field(12, 0, 16),
          field(14, 0, 16),
          field(16, 0, 8),
          field(17, 0, 8),
          field(19, 0, 4),
          field(19, 4, 4),
          field(22, 0, 16),
          field(24, 0, 32),
          field(28, 0, 32),
          field(32, 0, 32),
          field(36, 0, 32),
          field(40, 0, 32),
          field(20, 0, 16));

  /** The counters of PortCountersExtended, in the order of their select bits. */
  public static final List<MadField> EXTENDED_COUNTERS =
      IntStream.rangeClosed(1, 8).mapToObj(i -> field(i * Long.BYTES, 0, Long.SIZE)).toList();

  private Pma() {}

  private static MadField field(int offset, int bit, int width) {
    return new MadField(DATA + offset, bit, width);
  }
}
