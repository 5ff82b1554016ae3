package dev.weft.fabric.formats;

import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a topology file says, in any form, before any of it is checked against the rest. */
record Listing(List<NodeLine> nodes, List<Address> addresses, List<CableEnd> ends, int lastLine) {
  /** A node. */
  record NodeLine(int line, NodeInfo info) {}

  /** The address of a host's port, or with number 1, of a switch. {@code node} is an index. */
  record Address(int line, int node, int number, long guid, int lid, int lmc) {}

  /**
   * A cable as one of its ends sees it.
   *
   * @param peerLid 0 if not given
   * @param rate null if the tool could not name it
   * @param mayBeCut the file stops on this line, with no line end
   */
  record CableEnd(
      int line,
      int node,
      int number,
      long peerGuid,
      int peerNumber,
      int peerLid,
      @Nullable LinkRate rate,
      boolean mayBeCut) {}
}
