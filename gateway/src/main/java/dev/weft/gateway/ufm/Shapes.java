package dev.weft.gateway.ufm;

import static dev.weft.gateway.json.JsonWriter.object;

import com.google.common.primitives.UnsignedLong;
import dev.weft.api.internal.v1.UfmSystem;
import dev.weft.api.internal.v1.UfmSystem.End;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.PortCounters;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Ports, systems and links as UFM's JSON objects. */
final class Shapes {
  private static final String UNKNOWN = "N/A";
  private static final DateTimeFormatter CTIME =
      DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss yyyy", Locale.US).withZone(ZoneOffset.UTC);

  private Shapes() {}

  static String name(End port) {
    return guid(port.getGuid()) + "_" + port.getNumber();
  }

  static String path(End port) {
    String kind = port.getAdapter() == 0 ? "Switch" : "Computer";
    return "default / " + kind + ": " + port.getSystemName() + " / NA / " + dname(port);
  }

  static Object port(UfmSystem system, UfmSystem.Port port) {
    End near = port.getNear();
    End far = port.getFar();
    boolean up = port.getLanes() > 0;
    boolean cabled = port.hasFar();
    Map<String, Object> view =
        object(
            "name", name(near),
            "guid", guid(near.getGuid()),
            "number", near.getNumber(),
            "external_number", near.getNumber(),
            "dname", dname(near),
            "lid", near.getLid(),
            "description", kind(system.getType()) + " IB Port",
            "node_description", description(near),
            "systemID", guid(system.getGuid()),
            "system_name", system.getName(),
            "path", path(near),
            "logical_state", logicalState(port),
            "physical_state", physicalState(port),
            "active_speed", up ? port.getSpeed() : Optional.empty(),
            "active_width", up ? port.getLanes() + "x" : Optional.empty(),
            "severity", severity(isTroubled(port)),
            "peer", cabled ? name(far) : UNKNOWN,
            "peer_guid", cabled ? guid(far.getGuid()) : UNKNOWN,
            "peer_lid", far.getLid(),
            "peer_port_dname", cabled ? dname(far) : UNKNOWN,
            "peer_node_guid", cabled ? guid(far.getSystemGuid()) : UNKNOWN,
            "peer_node_name", cabled ? far.getSystemName() : UNKNOWN,
            "peer_node_description", cabled ? description(far) : UNKNOWN);
    if (near.hasCounters()) {
      view.put("counters", counters(near.getCounters()));
    }
    return view;
  }

  static Object system(UfmSystem system) {
    List<UfmSystem.Port> ports = system.getPortsList();
    boolean troubled = ports.stream().anyMatch(Shapes::isTroubled);
    String type = kind(system.getType()).toLowerCase(Locale.ROOT);
    return object(
        "guid",
        guid(system.getGuid()),
        "name",
        guid(system.getGuid()),
        "system_guid",
        guid(system.getGuid()),
        "system_name",
        system.getName(),
        "type",
        system.getType() == Node.Type.CA ? "host" : type,
        "ip",
        "0.0.0.0",
        "state",
        ports.stream().anyMatch(port -> port.getLanes() > 0) ? "active" : "inactive",
        "severity",
        system.getUnresponsive() ? "Critical" : severity(troubled),
        "capabilities",
        Actions.NAMES,
        "ports",
        ports.stream().map(port -> name(port.getNear())));
  }

  static Object link(UfmSystem.Port port, boolean cableInfo) {
    Map<String, Object> view =
        object(
            "name",
            name(port.getNear()) + ":" + name(port.getFar()),
            "width",
            port.getLanes() + "x",
            "severity",
            severity(port.getDegraded()),
            "capabilities",
            List.of());
    putEnd(view, "source_", port.getNear());
    putEnd(view, "destination_", port.getFar());
    if (cableInfo) {
      view.put("cable_info", Map.of()); // Weft's cables have no EEPROM.
    }
    return view;
  }

  /** UFM calls the port that was marked the peer, and the far end the unhealthy one. */
  static Object unhealthy(UfmSystem.Port port) {
    Map<String, Object> view =
        object(
            "Condition", List.of("MANUAL"),
            "State", severity(true),
            "StatusTime", CTIME.format(Instant.ofEpochMilli(port.getIsolatedMillis())),
            "PeerLID", Integer.toString(port.getNear().getLid()));
    putMarked(view, "Peer", port.getNear());
    putMarked(view, "Unhealthy", port.getFar());
    return view;
  }

  private static void putMarked(Map<String, Object> view, String side, End end) {
    view.put(side + "GUID", guid(end.getGuid()));
    view.put(side + "Node", end.getSystemName());
    view.put(side + "Port", end.getSystemName() + "/" + dname(end));
    view.put(side + "PortNumber", end.getNumber());
    view.put(side + "PortDname", dname(end));
  }

  private static void putEnd(Map<String, Object> link, String side, End end) {
    link.put(side + "guid", guid(end.getSystemGuid()));
    link.put(side + "port", Integer.toString(end.getNumber()));
    link.put(side + "port_name", name(end));
    link.put(side + "port_dname", dname(end));
    link.put(side + "port_node_description", description(end));
    if (end.hasCounters()) {
      link.put(side + "port_counters", counters(end.getCounters()));
    }
  }

  /** Under the names of UFM's monitoring attributes. Its guide has the MB ones in 4-octet words. */
  private static Object counters(PortCounters counters) {
    return object(
        "Infiniband_MBOut", count(counters.getPortXmitData()),
        "Infiniband_MBIn", count(counters.getPortRcvData()),
        "Infiniband_PckOut", count(counters.getPortXmitPkts()),
        "Infiniband_PckIn", count(counters.getPortRcvPkts()),
        "Infiniband_SymbolErrors", count(counters.getSymbolErrorCounter()),
        "Infiniband_LinkRecovers", count(counters.getLinkErrorRecoveryCounter()),
        "Infiniband_LinkDowned", count(counters.getLinkDownedCounter()),
        "Infiniband_RcvErrors", count(counters.getPortRcvErrors()),
        "Infiniband_RcvRemotePhysErrors", count(counters.getPortRcvRemotePhysicalErrors()),
        "Infiniband_RcvSwRelayErrors", count(counters.getPortRcvSwitchRelayErrors()),
        "Infiniband_XmtDiscards", count(counters.getPortXmitDiscards()),
        "Infiniband_XmtConstraintErrors", count(counters.getPortXmitConstraintErrors()),
        "Infiniband_RcvConstraintErrors", count(counters.getPortRcvConstraintErrors()),
        "Infiniband_LinkIntegrityErrors", count(counters.getLocalLinkIntegrityErrors()),
        "Infiniband_ExcBufOverrunErrors", count(counters.getExcessiveBufferOverrunErrors()),
        "Infiniband_VL15Dropped", count(counters.getVl15Dropped()),
        "Infiniband_XmitWait", count(counters.getPortXmitWait()));
  }

  private static Object count(long unsigned) {
    return UnsignedLong.fromLongBits(unsigned);
  }

  private static String logicalState(UfmSystem.Port port) {
    return switch (port.getState()) {
      case ACTIVE -> "Active";
      case ARMED -> "Armed";
      case INIT -> "Initialize";
      default -> "Down";
    };
  }

  private static String physicalState(UfmSystem.Port port) {
    return switch (port.getPhysicalState()) {
      case LINK_UP -> "Link Up";
      case DISABLED -> "Disabled";
      default -> "Polling";
    };
  }

  private static String kind(Node.Type type) {
    return switch (type) {
      case SWITCH -> "Switch";
      case ROUTER -> "Router";
      default -> "Computer";
    };
  }

  private static boolean isTroubled(UfmSystem.Port port) {
    return port.getDegraded() || (port.hasFar() && port.getLanes() == 0);
  }

  private static String severity(boolean troubled) {
    return troubled ? "Warning" : "Info";
  }

  private static String dname(End port) {
    return (port.getAdapter() == 0 ? "" : "HCA-" + port.getAdapter() + "/") + port.getNumber();
  }

  private static String description(End port) {
    return port.getDescription() + (port.getAdapter() == 0 ? ":" + port.getNumber() : "");
  }

  private static String guid(long guid) {
    return HexFormat.of().toHexDigits(guid);
  }
}
