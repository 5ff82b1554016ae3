package dev.weft.fabric.formats;

import dev.weft.api.v1.Node;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import java.io.IOException;
import java.io.Writer;
import java.util.HexFormat;
import java.util.function.IntUnaryOperator;

/**
 * Writes a fabric as ibnetdiscover prints one, in a way that ibsim loads. As in a discovery, links
 * have their present rates and one that is down is not there; its lines are comments.
 */
public final class IbnetdiscoverWriter {
  private final Topology cabled;
  private final Topology active;
  private final NodeTable nodes;
  private final IntUnaryOperator shownLid;
  private final String[] ids;
  private final String[] peerDescriptions;

  private IbnetdiscoverWriter(Topology cabled, Topology active, IntUnaryOperator shownLid) {
    this.cabled = cabled;
    this.active = active;
    this.shownLid = shownLid;
    nodes = cabled.nodes();
    ids = new String[nodes.count()];
    peerDescriptions = new String[nodes.count()];
    for (int node = 0; node < nodes.count(); node++) {
      String kind = nodes.isSwitch(node) ? "S" : nodes.type(node) == Node.Type.CA ? "H" : "R";
      ids[node] = '"' + kind + "-" + HexFormat.of().toHexDigits(nodes.guid(node)) + '"';
      // ibsim takes an equals sign anywhere in a port line for an option.
      peerDescriptions[node] = ExportNotes.plain(nodes.description(node)).replace('=', ' ');
    }
  }

  /**
   * Writes every node. A fabric that shows no LIDs has 0 for each, as before a subnet manager has
   * run.
   */
  public static void write(Topology cabled, Topology active, IntUnaryOperator shownLid, Writer out)
      throws IOException {
    var writer = new IbnetdiscoverWriter(cabled, active, shownLid);
    out.write("#\n" + ExportNotes.FIRST_LINE + "\n#\n\n");
    for (int node = 0; node < cabled.nodes().count(); node++) {
      if (cabled.nodes().exists(node)) {
        writer.record(node, out);
      }
    }
    out.write(ExportNotes.LAST_LINE + "\n");
  }

  private void record(int node, Writer out) throws IOException {
    NodeInfo info = nodes.info(node);
    String description = ExportNotes.plain(info.description());
    if (!description.equals(info.description())) {
      ExportNotes.writeExact(info.description(), out);
    }
    out.write("vendid=0x" + Integer.toHexString(info.vendorId()) + "\n");
    out.write("devid=0x" + Integer.toHexString(info.deviceId()) + "\n");
    if (info.systemImageGuid() != 0) {
      out.write("sysimgguid=0x" + Long.toHexString(info.systemImageGuid()) + "\n");
    }
    int first = nodes.firstPort(node);
    String guid = "guid=0x" + Long.toHexString(info.guid());
    out.write(
        switch (info.type()) {
          case SWITCH -> "switch" + guid + portGuid(first) + "\nSwitch\t";
          case CA -> "ca" + guid + "\nCa\t";
          default -> "rt" + guid + "\nRt\t";
        });
    out.write(info.portCount() + " " + ids[node] + "\t\t# \"" + description + '"');
    out.write(nodes.isSwitch(node) ? " base port 0 " + address(first) + "\n" : "\n");
    for (int port = first; port < first + info.portCount(); port++) {
      if (active.isCabled(port)) {
        port(port, active.rate(port), out);
      } else if (cabled.isCabled(port)) {
        out.write("# Down: ");
        port(port, cabled.rate(port), out);
      }
    }
    out.write('\n');
  }

  private void port(int port, LinkRate rate, Writer out) throws IOException {
    int peer = cabled.peer(port);
    out.write(number(port) + "\t" + ids[cabled.nodeOf(peer)] + number(peer) + "\t\t# ");
    if (!cabled.onSwitch(port)) {
      out.write(address(port) + " ");
    }
    out.write('"' + peerDescriptions[cabled.nodeOf(peer)] + "\" lid " + lid(peer) + " " + rate);
    // ibsim reads no rate on a router's line, and stops if the two ends then share no width.
    if (nodes.type(cabled.nodeOf(port)) == Node.Type.ROUTER && rate.lanes() != 4) {
      out.write(" w=" + rate.widthMask());
    }
    out.write('\n');
  }

  private String number(int port) {
    return "[" + cabled.number(port) + "]" + (cabled.onSwitch(port) ? "" : portGuid(port) + " ");
  }

  private String portGuid(int port) {
    return "(" + Long.toHexString(cabled.portGuid(port)) + ")";
  }

  private String address(int port) {
    return "lid " + lid(port) + " lmc " + cabled.lmc(port);
  }

  private int lid(int port) {
    return shownLid.applyAsInt(cabled.lid(port));
  }
}
