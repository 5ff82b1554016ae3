package dev.weft.fabric.routing;

import dev.weft.fabric.topology.Topology;
import java.util.Arrays;

/**
 * Fills tables from scratch, so that each switch spreads its routes evenly over its choices.
 *
 * <p>A switch sends each host to its least loaded link. Only routes that really cross the switch
 * are load. Otherwise a spine, which sees every n-th host, would send all that it sees to one core.
 */
final class TableFiller {
  private final SwitchGraph graph;
  private final byte[][] rows;
  private final NextHops hops;
  private final int[] load;
  private final int[] arriving; // Routes from other switches, by switch and then by host.
  private final int[] hostLids = new int[Topology.MAX_NODE_PORTS];
  private final int[] otherLids = new int[Topology.MAX_LID];
  private final int[] baseLids = new int[Topology.MAX_LID]; // Of each of the other LIDs.
  private int hosts;
  private int others;

  private TableFiller(TableDraft draft, boolean upDown) {
    graph = draft.graph;
    rows = draft.rows;
    hops = new NextHops(graph, upDown);
    load = new int[graph.linkCount];
    arriving = new int[graph.size * Arrays.stream(graph.hostCount).max().orElse(0)];
  }

  /** Overwrites every entry that has a route, and returns the routes on each link. */
  static int[] fill(TableDraft draft, boolean upDown) {
    var filler = new TableFiller(draft, upDown);
    // In the order of the LIDs, mostly, so that neighbouring entries are written together.
    for (int target : draft.graph.switchOfNode) {
      if (target != SwitchGraph.NONE) {
        filler.fill(target);
      }
    }
    return filler.load;
  }

  private void fill(int target) {
    hosts = 0;
    others = 0;
    for (int port : graph.endPorts[target]) {
      int base = graph.topology.lid(port);
      for (int lid = base; lid < base + (1 << graph.topology.lmc(port)); lid++) {
        rows[target][lid] = graph.lastEntry(port);
        if (lid == base && graph.isHost(port)) {
          hostLids[hosts++] = lid;
        } else {
          baseLids[others] = base;
          otherLids[others++] = lid;
        }
      }
    }
    hops.search(target);
    Arrays.fill(arriving, 0, graph.size * hosts, 0);
    for (int i = hops.count - 1; i > 0; i--) {
      spreadHosts(hops.order[i]);
      spreadOthers(hops.order[i]);
    }
  }

  private void spreadHosts(int s) {
    int[] links = hops.links;
    byte[] row = rows[s];
    int first = graph.firstLink[s];
    int end = first + hops.choiceCount[s];
    int choice = end - 1;
    int least = -1;
    int idle = first;
    for (int h = 0; h < hosts; h++) {
      int routes = graph.hostCount[s] + arriving[s * hosts + h];
      if (routes == 0) {
        row[hostLids[h]] = graph.linkPortNumber[links[idle]];
        idle = idle + 1 == end ? first : idle + 1;
        continue;
      }
      while (load[links[choice]] > least) {
        if (++choice == end) {
          choice = first;
          least = leastLoad(first, end);
        }
      }
      int link = links[choice];
      row[hostLids[h]] = graph.linkPortNumber[link];
      load[link] += routes;
      arriving[graph.linkTarget[link] * hosts + h] += routes;
    }
  }

  /** A port's further LIDs exist to offer other paths, so each takes the choice after the last. */
  private void spreadOthers(int s) {
    int first = graph.firstLink[s];
    for (int i = 0; i < others; i++) {
      int lid = otherLids[i];
      int choice = lid == baseLids[i] ? lid : choiceOf(s, rows[s][lid - 1]) + 1;
      rows[s][lid] = graph.linkPortNumber[hops.links[first + choice % hops.choiceCount[s]]];
    }
  }

  private int choiceOf(int s, byte entry) {
    int first = graph.firstLink[s];
    return Arrays.binarySearch(hops.links, first, first + hops.choiceCount[s], graph.link(s, entry))
        - first;
  }

  private int leastLoad(int first, int end) {
    int least = Integer.MAX_VALUE;
    for (int i = first; i < end; i++) {
      least = Math.min(least, load[hops.links[i]]);
    }
    return least;
  }
}
