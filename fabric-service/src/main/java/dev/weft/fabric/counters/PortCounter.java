package dev.weft.fabric.counters;

import com.google.common.collect.ImmutableList;
import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.weft.api.v1.PortCounters;
import java.util.Locale;

/** A port's counters. In lower case, each name is that of its API field and of its column. */
public enum PortCounter {
  PORT_XMIT_DATA("transmit_data_bytes", "Bytes sent, headers included"),
  PORT_RCV_DATA("receive_data_bytes", "Bytes received, headers included"),
  PORT_XMIT_PKTS("transmit_packets", "Packets sent"),
  PORT_RCV_PKTS("receive_packets", "Packets received"),
  PORT_UNICAST_XMIT_PKTS("unicast_transmit_packets", "Unicast packets sent"),
  PORT_UNICAST_RCV_PKTS("unicast_receive_packets", "Unicast packets received"),
  PORT_MULTICAST_XMIT_PKTS("multicast_transmit_packets", "Multicast packets sent"),
  PORT_MULTICAST_RCV_PKTS("multicast_receive_packets", "Multicast packets received"),
  SYMBOL_ERROR_COUNTER("symbol_error", "Minor errors on a lane"),
  LINK_ERROR_RECOVERY_COUNTER("link_error_recovery", "Times the link retrained and recovered"),
  LINK_DOWNED_COUNTER("link_downed", "Times the link went down"),
  PORT_RCV_ERRORS("receive_errors", "Packets received with an error"),
  PORT_RCV_REMOTE_PHYSICAL_ERRORS("receive_remote_physical_errors", "Packets marked bad upstream"),
  PORT_RCV_SWITCH_RELAY_ERRORS("receive_switch_relay_errors", "Packets that had no route"),
  PORT_XMIT_DISCARDS("transmit_discards", "Packets dropped at a port that was down or congested"),
  PORT_XMIT_CONSTRAINT_ERRORS("transmit_constraint_errors", "Outbound partition violations"),
  PORT_RCV_CONSTRAINT_ERRORS("receive_constraint_errors", "Inbound partition violations"),
  LOCAL_LINK_INTEGRITY_ERRORS("local_link_integrity_errors", "Bursts of physical errors"),
  EXCESSIVE_BUFFER_OVERRUN_ERRORS("excessive_buffer_overrun_errors", "Bursts of buffer overruns"),
  VL15_DROPPED("vl15_dropped", "Subnet management packets dropped"),
  QP1_DROPPED("qp1_dropped", "General management packets dropped"),
  PORT_XMIT_WAIT("transmit_wait", "Ticks spent with data to send and no way to send it");

  static final ImmutableList<PortCounter> ALL = ImmutableList.copyOf(values());

  private static final int OCTETS_PER_WORD = 4;

  final String series;
  final String help;

  PortCounter(String series, String help) {
    this.series = series;
    this.help = help;
  }

  /** Shows a port's stored values as perfquery does. */
  static PortCounters view(long[] row) {
    var view = PortCounters.newBuilder();
    for (PortCounter counter : ALL) {
      if (counter.in(row) != 0) {
        view.setField(counter.field(), counter.in(row) / counter.unit());
      }
    }
    return view.build();
  }

  /** The stored value. Data is kept in octets, so that no part of a word is lost. */
  @SuppressWarnings("EnumOrdinal") // Rows are never stored by position.
  long in(long[] row) {
    return row[ordinal()];
  }

  @SuppressWarnings("EnumOrdinal")
  void add(long[] row, long amount) {
    row[ordinal()] += amount;
  }

  /** What infiniband_exporter would give: perfquery's words, times four. */
  long exported(long[] row) {
    return in(row) & -unit();
  }

  String column() {
    return name().toLowerCase(Locale.ROOT).replace("_data", "_octets");
  }

  private int unit() {
    return this == PORT_XMIT_DATA || this == PORT_RCV_DATA ? OCTETS_PER_WORD : 1;
  }

  private FieldDescriptor field() {
    return PortCounters.getDescriptor().findFieldByName(name().toLowerCase(Locale.ROOT));
  }
}
