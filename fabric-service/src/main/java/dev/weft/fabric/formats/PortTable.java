package dev.weft.fabric.formats;

import dev.weft.api.v1.Node;
import dev.weft.fabric.formats.Listing.Address;
import dev.weft.fabric.formats.Listing.CableEnd;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import dev.weft.kit.resource.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the nodes in a form that has a line for each port, and none for a node. */
final class PortTable {
  /** A port, as its own line or its peer's describes it. */
  record Side(
      Node.Type type, long nodeGuid, long portGuid, int lid, int number, String description) {}

  /** A port's line. It has no peer if it is down, and no rate if the tool could not name it. */
  record Row(int line, Side own, @Nullable Side peer, @Nullable LinkRate rate) {}

  /** A node, as its first line describes it. It has as many ports as its highest. */
  private static final class Found {
    final Row first;
    final int index;
    final Map<Integer, Row> rows = new HashMap<>(2);
    int portCount;

    Found(Row first, int index) {
      this.first = first;
      this.index = index;
    }
  }

  private final Findings findings;
  private final List<Row> rows = new ArrayList<>();
  private final Map<Long, Found> nodes = new LinkedHashMap<>();

  PortTable(Findings findings) {
    this.findings = findings;
  }

  void add(Row row) {
    Side own = row.own();
    if (own.number() < 1 || own.number() > Topology.MAX_NODE_PORTS) {
      throw Findings.refusal(row.line(), "A port's number is 1 to 254, not " + own.number() + ".");
    }
    Found node = nodes.computeIfAbsent(own.nodeGuid(), _ -> new Found(row, nodes.size()));
    TopologyBuilder.checkLimit(nodes.size(), Topology.MAX_LID, "unicast LIDs");
    TopologyBuilder.checkLimit(rows.size() + 1L, TopologyBuilder.MAX_PORTS, "ports");
    compare(row, node.first);
    Row earlier = node.rows.put(own.number(), row);
    if (earlier != null) {
      throw Findings.portTwice(row.line(), own.number(), earlier.line());
    }
    node.portCount = Math.max(node.portCount, own.number());
    rows.add(row);
  }

  /**
   * Lists the nodes and cables.
   *
   * @param wholeRun the file is no excerpt, so only a cut can explain a cable with one end
   */
  Listing finish(boolean wholeRun) {
    for (Row row : List.copyOf(rows)) {
      if (row.peer() != null) {
        addFarEnd(row, row.peer(), wholeRun);
      }
    }
    var listing = new Listing();
    for (Found node : nodes.values()) {
      Side side = node.first.own();
      var info =
          new NodeInfo(side.nodeGuid(), side.type(), node.portCount, side.description(), 0, 0, 0);
      int index = listing.add(node.first.line(), info, findings);
      if (side.type() == Node.Type.SWITCH) {
        listing.add(new Address(node.first.line(), index, 1, side.portGuid(), side.lid(), 0));
      }
    }
    for (Row row : rows) {
      Side own = row.own();
      Side peer = row.peer();
      Found node = nodes.get(own.nodeGuid());
      if (peer != null && node != null) {
        if (own.type() != Node.Type.SWITCH) {
          listing.add(
              new Address(row.line(), node.index, own.number(), own.portGuid(), own.lid(), 0));
        }
        listing.add(
            new CableEnd(
                row.line(),
                node.index,
                own.number(),
                peer.nodeGuid(),
                peer.number(),
                peer.lid(),
                row.rate(),
                false));
      }
    }
    return listing;
  }

  /** A line describes both ends of its cable, so an excerpt need not list the far one. */
  private void addFarEnd(Row row, Side peer, boolean wholeRun) {
    Found node = nodes.get(peer.nodeGuid());
    Row other = node == null ? null : node.rows.get(peer.number());
    if (other != null && other.peer() != null) {
      return;
    }
    String cable = Findings.cable(row.own().number(), peer.number(), peer.nodeGuid());
    if (other != null) {
      throw Findings.refusal(
          row.line(),
          "%s, but line %s shows that port with no cable. Correct one of the two, or scan again."
              .formatted(cable, other.line()));
    }
    if (wholeRun) {
      throw Findings.cutOff(row.line(), cable + ", but that port has no line.");
    }
    findings.warn(
        row.line(),
        cable + ", which has no line. The cable is kept, but the file is an excerpt or cut off.");
    add(new Row(row.line(), /* own= */ peer, /* peer= */ row.own(), row.rate()));
  }

  private void compare(Row row, Row first) {
    Side here = row.own();
    Side there = first.own();
    if (here.type() != there.type()) {
      throw Findings.refusal(
          row.line(),
          "%s is a %s here and a %s on line %s. Give each node a GUID of its own."
              .formatted(Names.guid(here.nodeGuid()), here.type(), there.type(), first.line()));
    }
    if (!here.description().equals(there.description())) {
      findings.warn(
          row.line(),
          "The description is %s here and %s on line %s, which counts."
              .formatted(
                  Findings.quote(here.description()),
                  Findings.quote(there.description()),
                  first.line()));
    }
    if (here.type() == Node.Type.SWITCH && here.lid() != there.lid()) {
      findings.warn(
          row.line(),
          "The switch's LID is %s here and %s on line %s, which counts."
              .formatted(here.lid(), there.lid(), first.line()));
    }
  }
}
