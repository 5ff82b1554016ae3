package dev.weft.fabric.routing;

import java.util.Arrays;
import java.util.BitSet;

/** Tables being made, by switch number. An inherited table is copied when it first changes. */
final class TableDraft {
  static final byte NO_ROUTE = (byte) ForwardingTables.NO_ROUTE;

  final SwitchGraph graph;

  /** Each has an entry for every LID. Only a draft that inherits none may be written directly. */
  final byte[][] rows;

  /** The LIDs for which {@link #set} has changed an entry. */
  final BitSet changedLids = new BitSet();

  private final boolean[] inherited;

  TableDraft(SwitchGraph graph, ForwardingTables start) {
    this.graph = graph;
    rows = new byte[graph.size][];
    inherited = new boolean[graph.size];
    int length = graph.topology.lidLimit();
    for (int s = 0; s < graph.size; s++) {
      byte[] row = start.of(graph.node[s]);
      inherited[s] = row.length >= length;
      rows[s] = inherited[s] ? row : Arrays.copyOf(row, length);
      Arrays.fill(rows[s], row.length, rows[s].length, NO_ROUTE);
    }
  }

  /** A draft on the very same arrays, for the same switches in another order. */
  TableDraft renumbered(SwitchGraph other) {
    var draft = new TableDraft(other, new ForwardingTables(byNode()));
    Arrays.fill(draft.inherited, false);
    return draft;
  }

  void set(int s, int lid, byte entry) {
    if (rows[s][lid] != entry) {
      if (inherited[s]) {
        rows[s] = rows[s].clone();
        inherited[s] = false;
      }
      rows[s][lid] = entry;
      changedLids.set(lid);
    }
  }

  byte[][] byNode() {
    byte[][] tables = ForwardingTables.blank(graph.topology);
    for (int s = 0; s < graph.size; s++) {
      tables[graph.node[s]] = rows[s];
    }
    return tables;
  }
}
