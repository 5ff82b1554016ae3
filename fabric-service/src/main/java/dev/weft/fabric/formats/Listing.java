package dev.weft.fabric.formats;

import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a topology file says, in any form, before any of it is checked against the rest. */
record Listing(List<NodeLine> nodes, List<Address> addresses, List<CableEnd> ends) {
  private static final int MAX_DESCRIPTION_LENGTH = 255;
  private static final char NOT_TEXT = '\uFFFD';

  /** A node. */
  record NodeLine(int line, NodeInfo info) {}

  /** The address of a host's port, or with number 1, of a switch. {@code node} is an index. */
  record Address(int line, int node, int number, long guid, int lid, int lmc) {}

  /**
   * A cable as one of its ends sees it.
   *
   * @param peerLid 0 if not given
   * @param rate null if the tool could not name it
   * @param mayBeCut the file stops in or right after the rate, with no line end
   */
  record CableEnd(
      int line,
      int node,
      int number,
      long peerGuid,
      int peerNumber,
      int peerLid,
      @Nullable LinkRate rate,
      boolean mayBeCut) {

    CableEnd withPeerGuid(long guid) {
      return new CableEnd(line, node, number, guid, peerNumber, peerLid, rate, mayBeCut);
    }
  }

  Listing() {
    this(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
  }

  /** Adds a node, and returns its index. */
  int add(int line, NodeInfo info, Findings findings) {
    TopologyBuilder.checkLimit(nodes.size() + 1L, Topology.MAX_LID, "unicast LIDs");
    if (info.description().codePointCount(0, info.description().length())
        > MAX_DESCRIPTION_LENGTH) {
      throw Findings.refusal(line, "The description is over 255 characters long. Shorten it.");
    }
    String description = info.description().replace('\0', NOT_TEXT);
    if (description.indexOf(NOT_TEXT) >= 0) {
      findings.warn(line, "The description has bytes that are not UTF-8 text, shown as U+FFFD.");
    }
    nodes.add(
        new NodeLine(
            line,
            new NodeInfo(
                info.guid(),
                info.type(),
                info.portCount(),
                description,
                info.systemImageGuid(),
                info.vendorId(),
                info.deviceId())));
    return nodes.size() - 1;
  }

  void add(Address address) {
    addresses.add(address);
  }

  void add(CableEnd end) {
    TopologyBuilder.checkLimit(ends.size() + 1L, TopologyBuilder.MAX_PORTS, "ports");
    ends.add(end);
  }
}
