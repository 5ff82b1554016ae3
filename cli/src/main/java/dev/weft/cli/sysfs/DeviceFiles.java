package dev.weft.cli.sysfs;

import com.google.common.base.Splitter;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.NarrowPortCounters;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.PortCounters;
import dev.weft.api.v1.TransportCounters;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One CA's files, in the words, units and widths of Linux. */
final class DeviceFiles {
  private static final int MELLANOX = 0x2c9;
  private static final String NO_PMA = "N/A (no PMA)";
  private static final List<String> PHYSICAL_STATES =
      List.of(
          "<unknown>",
          "Sleep",
          "Polling",
          "Disabled",
          "PortConfigurationTraining",
          "LinkUp",
          "LinkErrorRecovery");

  /** The kernel's round figures for one lane, in tenths of a Gb/s. */
  private static final Map<String, Integer> LANE_RATES =
      Map.of(
          "SDR", 25, "DDR", 50, "QDR", 100, "FDR10", 100, "FDR", 140, "EDR", 250, "HDR", 500, "NDR",
          1000, "XDR", 2000);

  private final Node node;
  private final List<Port> ports;
  private final Map<String, String> files = new TreeMap<>();

  DeviceFiles(Node node, LinkLayer linkLayer, boolean roce, List<Port> ports) {
    this.node = node;
    this.ports = ports;
    boolean ethernet = linkLayer == LinkLayer.ETHERNET;
    files.put("fw_ver", "0.0.0");
    files.put("board_id", "WEFT");
    files.put("hca_type", node.getVendorId() == MELLANOX ? "MT" + node.getDeviceId() : "weft");
    files.put("node_desc", node.getDescription());
    files.put("node_type", ethernet && !roce ? "4: RNIC" : "1: CA");
    files.put("node_guid", guid(node.getGuid()));
    files.put("sys_image_guid", guid(node.getSystemImageGuid()));
    for (Port port : ports) {
      String at = folder(port);
      int physical = port.getPhysicalStateValue();
      files.put(at + "state", port.getStateValue() + ": " + port.getState());
      files.put(at + "phys_state", physical + ": " + PHYSICAL_STATES.get(physical));
      files.put(at + "rate", rate(port));
      files.put(at + "link_layer", ethernet ? "Ethernet" : "InfiniBand");
      files.put(at + "lid", "0x" + Integer.toHexString(port.getLid()));
      files.put(at + "lid_mask_count", Integer.toString(port.getLmc()));
      addTraffic(at + "counters/", port.getCounters());
      addErrors(at + "counters/", port.getNarrowCounters());
    }
  }

  Map<String, String> files() {
    return files;
  }

  /** They are the whole adapter's, and stand under the port that its connections use. */
  void addHwCounters(TransportCounters counted) {
    Port port =
        ports.stream().filter(p -> !p.getPeer().isEmpty()).findFirst().orElse(ports.getFirst());
    String at = folder(port) + "hw_counters/";
    TransportCounters.getDescriptor()
        .getFields()
        .forEach(field -> wide(at + field.getName(), (long) counted.getField(field)));
  }

  private void addTraffic(String at, PortCounters counters) {
    wide(at + "port_xmit_data", counters.getPortXmitData());
    wide(at + "port_rcv_data", counters.getPortRcvData());
    wide(at + "port_xmit_packets", counters.getPortXmitPkts());
    wide(at + "port_rcv_packets", counters.getPortRcvPkts());
    wide(at + "unicast_xmit_packets", counters.getPortUnicastXmitPkts());
    wide(at + "unicast_rcv_packets", counters.getPortUnicastRcvPkts());
    wide(at + "multicast_xmit_packets", counters.getPortMulticastXmitPkts());
    wide(at + "multicast_rcv_packets", counters.getPortMulticastRcvPkts());
  }

  private void addErrors(String at, NarrowPortCounters counters) {
    narrow(at + "symbol_error", counters.getSymbolErrorCounter());
    narrow(at + "link_error_recovery", counters.getLinkErrorRecoveryCounter());
    narrow(at + "link_downed", counters.getLinkDownedCounter());
    narrow(at + "port_rcv_errors", counters.getPortRcvErrors());
    narrow(at + "port_rcv_remote_physical_errors", counters.getPortRcvRemotePhysicalErrors());
    narrow(at + "port_rcv_switch_relay_errors", counters.getPortRcvSwitchRelayErrors());
    narrow(at + "port_xmit_discards", counters.getPortXmitDiscards());
    narrow(at + "port_xmit_constraint_errors", counters.getPortXmitConstraintErrors());
    narrow(at + "port_rcv_constraint_errors", counters.getPortRcvConstraintErrors());
    narrow(at + "local_link_integrity_errors", counters.getLocalLinkIntegrityErrors());
    narrow(at + "excessive_buffer_overrun_errors", counters.getExcessiveBufferOverrunErrors());
    narrow(at + "VL15_dropped", counters.getVl15Dropped());
    narrow(at + "port_xmit_wait", counters.getPortXmitWait());
  }

  private void narrow(String path, int value) {
    wide(path, Integer.toUnsignedLong(value));
  }

  private void wide(String path, long value) {
    files.put(path, node.getUnresponsive() ? NO_PMA : Long.toUnsignedString(value));
  }

  private String folder(Port port) {
    return "ports/" + (ports.indexOf(port) + 1) + "/";
  }

  /** Readers need a rate even from a port with no link. */
  private static String rate(Port port) {
    Integer tenths = LANE_RATES.get(port.getSpeed());
    if (tenths == null) {
      return "0 Gb/sec (4X SDR)";
    }
    long lanes = Long.parseLong(port.getWidth().replace("X", ""));
    String gbps = BigDecimal.valueOf(lanes * tenths, 1).stripTrailingZeros().toPlainString();
    return "%s Gb/sec (%s %s)".formatted(gbps, port.getWidth(), port.getSpeed());
  }

  private static String guid(String text) {
    String digits = text.isEmpty() ? "0".repeat(16) : text.substring("0x".length());
    return String.join(":", Splitter.fixedLength(4).split(digits));
  }
}
