package dev.weft.fabric.routing;

import dev.weft.fabric.topology.Topology;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Carries tables over to a changed topology, replacing only the entries that are no longer allowed.
 *
 * <p>Routes to what has become unreachable are ended where their link is down, and otherwise left
 * for its return. So a host's link changes one table, not all of them.
 */
final class Repair {
  final TableDraft draft;

  /** The links that were not there before. */
  final BitSet addedLinks = new BitSet();

  private final SwitchGraph before;
  private final SwitchGraph graph;
  private final ForwardingTables previous;
  private final NextHops hops;
  private final BitSet staleLids = new BitSet();
  private final int[] turn; // By switch, so that replaced entries take its choices in turn.
  private boolean linksLost;

  Repair(SwitchGraph before, ForwardingTables previous, SwitchGraph graph, boolean upDown) {
    this.before = before;
    this.previous = previous;
    this.graph = graph;
    draft = new TableDraft(graph, previous);
    hops = new NextHops(graph, upDown);
    turn = new int[graph.size];
    boolean turned = false;
    for (int s = 0; s < graph.size; s++) {
      endLostRoutes(s);
      turned |= compareLinks(s);
    }
    boolean reordered = upDown && turned;
    if (reordered) {
      forgetUnreachable();
    }
    if (reordered || !addedLinks.isEmpty()) {
      staleLids.set(0, graph.topology.lidLimit());
    }
  }

  /** Says whether a link between switches has gone. */
  boolean hasLostLinks() {
    return linksLost;
  }

  /** Gives every connected pair a route again. */
  void run() {
    int[] lids = new int[graph.topology.lidLimit()];
    for (int target : graph.switchOfNode) {
      int count = target == SwitchGraph.NONE ? 0 : collectStale(target, lids);
      if (count > 0) {
        hops.search(target);
        for (int i = 1; i < hops.count; i++) {
          replaceEntries(hops.order[i], lids, count);
        }
      }
    }
  }

  /** The routes on each link, worked out from those before the repair if the hosts are the same. */
  int[] loads(int @Nullable [] loadBefore) {
    int[] hosts = graph.hosts();
    if (loadBefore == null || !Arrays.equals(hosts, before.hosts())) {
      return RouteTree.loads(draft);
    }
    int[] kept = loadBefore.clone();
    int[] load = new int[graph.linkCount];
    var oldTree = new RouteTree(new TableDraft(before, previous));
    var newTree = new RouteTree(draft);
    for (int host : hosts) {
      if (draft.changedLids.get(graph.topology.lid(host))) {
        oldTree.trace(host);
        oldTree.addTo(kept, -1);
        newTree.trace(host);
        newTree.addTo(load, 1);
      }
    }
    for (int link = 0; link < load.length; link++) {
      load[link] += kept[before.linkOfPort(graph.linkPort[link])];
    }
    return load;
  }

  private void endLostRoutes(int s) {
    Topology old = before.topology;
    int node = graph.node[s];
    if (node >= old.nodes().count()) {
      return;
    }
    for (int port = old.nodes().firstPort(node); port < old.nodes().firstPort(node + 1); port++) {
      if (old.isCabled(port) && old.peer(port) != graph.topology.peer(port)) {
        linksLost |= old.onSwitch(old.peer(port));
        var lids = new BitSet();
        ForwardingTables.addLidsSentBy(draft.rows[s], (byte) old.number(port), lids);
        lids.stream().forEach(lid -> draft.set(s, lid, TableDraft.NO_ROUTE));
        staleLids.or(lids);
      }
    }
  }

  /** Notes a switch's new links, and says whether any other has turned. */
  private boolean compareLinks(int s) {
    Topology old = before.topology;
    boolean turned = false;
    for (int link = graph.firstLink[s]; link < graph.firstLink[s + 1]; link++) {
      int port = graph.linkPort[link];
      if (port >= old.portCount() || old.peer(port) != graph.topology.peer(port)) {
        addedLinks.set(link);
      } else {
        int next = graph.linkTarget[link];
        boolean wasUp = before.switchOfNode[graph.node[next]] < before.switchOfNode[graph.node[s]];
        turned |= wasUp != (next < s);
      }
    }
    return turned;
  }

  /** Under a new order, the routes that were left could close a credit loop. */
  private void forgetUnreachable() {
    for (int lid = 0; lid < graph.topology.lidLimit(); lid++) {
      int last = graph.lastSwitch(graph.topology.portOfLid(lid));
      int island = last == SwitchGraph.NONE ? SwitchGraph.NONE : graph.island[last];
      for (int s = 0; s < graph.size; s++) {
        if (graph.island[s] != island) {
          draft.set(s, lid, TableDraft.NO_ROUTE);
        }
      }
    }
  }

  /** Has a switch deliver to its end ports, and lists their LIDs whose routes need checking. */
  private int collectStale(int target, int[] lids) {
    int count = 0;
    for (int port : graph.endPorts[target]) {
      int base = graph.topology.lid(port);
      for (int lid = base; lid < base + (1 << graph.topology.lmc(port)); lid++) {
        if (staleLids.get(lid) || draft.rows[target][lid] != graph.lastEntry(port)) {
          draft.set(target, lid, graph.lastEntry(port));
          lids[count++] = lid;
        }
      }
    }
    return count;
  }

  private void replaceEntries(int s, int[] lids, int count) {
    for (int i = 0; i < count; i++) {
      if (!hops.allows(s, draft.rows[s][lids[i]])) {
        turn[s] = turn[s] == 0 ? s + lids[i] : turn[s] + 1;
        int link = hops.links[graph.firstLink[s] + turn[s] % hops.choiceCount[s]];
        draft.set(s, lids[i], graph.linkPortNumber[link]);
      }
    }
  }
}
