package dev.weft.fabric.counters;

import com.google.common.base.CaseFormat;
import com.google.common.collect.ImmutableList;
import dev.weft.kit.error.ApiException;
import java.util.Locale;

/** A port's counters, each with its bits in the PortCounters attribute: 0 if only extended. */
public enum PortCounter {
  PORT_XMIT_DATA(32, "transmit_data_bytes", "Bytes sent, headers included"),
  PORT_RCV_DATA(32, "receive_data_bytes", "Bytes received, headers included"),
  PORT_XMIT_PKTS(32, "transmit_packets", "Packets sent"),
  PORT_RCV_PKTS(32, "receive_packets", "Packets received"),
  PORT_UNICAST_XMIT_PKTS(0, "unicast_transmit_packets", "Unicast packets sent"),
  PORT_UNICAST_RCV_PKTS(0, "unicast_receive_packets", "Unicast packets received"),
  PORT_MULTICAST_XMIT_PKTS(0, "multicast_transmit_packets", "Multicast packets sent"),
  PORT_MULTICAST_RCV_PKTS(0, "multicast_receive_packets", "Multicast packets received"),
  SYMBOL_ERROR_COUNTER(16, "symbol_error", "Minor errors on a lane"),
  LINK_ERROR_RECOVERY_COUNTER(8, "link_error_recovery", "Times the link retrained and recovered"),
  LINK_DOWNED_COUNTER(8, "link_downed", "Times the link went down"),
  PORT_RCV_ERRORS(16, "receive_errors", "Packets received with an error"),
  PORT_RCV_REMOTE_PHYSICAL_ERRORS(
      16, "receive_remote_physical_errors", "Packets marked bad upstream"),
  PORT_RCV_SWITCH_RELAY_ERRORS(16, "receive_switch_relay_errors", "Packets that had no route"),
  PORT_XMIT_DISCARDS(
      16, "transmit_discards", "Packets dropped at a port that was down or congested"),
  PORT_XMIT_CONSTRAINT_ERRORS(8, "transmit_constraint_errors", "Outbound partition violations"),
  PORT_RCV_CONSTRAINT_ERRORS(8, "receive_constraint_errors", "Inbound partition violations"),
  LOCAL_LINK_INTEGRITY_ERRORS(4, "local_link_integrity_errors", "Bursts of physical errors"),
  EXCESSIVE_BUFFER_OVERRUN_ERRORS(
      4, "excessive_buffer_overrun_errors", "Bursts of buffer overruns"),
  VL15_DROPPED(16, "vl15_dropped", "Subnet management packets dropped"),
  QP1_DROPPED(16, "qp1_dropped", "General management packets dropped"),
  PORT_XMIT_WAIT(32, "transmit_wait", "Ticks spent with data to send and no way to send it"),
  PORT_RCV_FECN(0, "receive_fecn", "Packets received with FECN"),
  PORT_RCV_BECN(0, "receive_becn", "Packets received with BECN");

  public static final ImmutableList<PortCounter> ALL = ImmutableList.copyOf(values());

  /** What background traffic moves. */
  static final ImmutableList<PortCounter> BACKGROUND =
      ImmutableList.of(
          PORT_XMIT_DATA,
          PORT_RCV_DATA,
          PORT_XMIT_PKTS,
          PORT_RCV_PKTS,
          PORT_UNICAST_XMIT_PKTS,
          PORT_UNICAST_RCV_PKTS,
          PORT_XMIT_WAIT);

  public static final int OCTETS_PER_WORD = 4;

  final String series;
  final String help;
  private final int narrowBits;
  private final String field = name().toLowerCase(Locale.ROOT);

  PortCounter(int narrowBits, String series, String help) {
    this.narrowBits = narrowBits;
    this.series = series;
    this.help = help;
  }

  /** Finds a counter by its name in the API's JSON or in its proto, or refuses the name. */
  public static PortCounter named(String name) {
    return ALL.stream()
        .filter(counter -> name.equals(counter.field) || name.equals(counter.jsonName()))
        .findFirst()
        .orElseThrow(
            () ->
                ApiException.invalidArgument(
                    "UNKNOWN_COUNTER",
                    "\"%s\" is not a counter. Use one of %s."
                        .formatted(name, ALL.stream().map(PortCounter::jsonName).toList())));
  }

  public String jsonName() {
    return CaseFormat.LOWER_UNDERSCORE.to(CaseFormat.LOWER_CAMEL, field);
  }

  /** The name of its API field and of its column. */
  String field() {
    return field;
  }

  /** Says whether it counts traffic, and not errors. */
  public boolean isTraffic() {
    return narrowBits == 0 || narrowBits == Integer.SIZE;
  }

  /** A value as the PortCounters attribute shows it: stopped at the top of its few bits. */
  long narrow(long value) {
    return Unsigned.min(value, (1L << narrowBits) - 1);
  }

  boolean isOnlyOnOmniPath() {
    return this == PORT_RCV_FECN || this == PORT_RCV_BECN;
  }

  /** Says whether it counts 4-octet words. */
  boolean isData() {
    return this == PORT_XMIT_DATA || this == PORT_RCV_DATA;
  }

  @SuppressWarnings("EnumOrdinal") // Nothing is stored by position.
  int index() {
    return ordinal();
  }
}
