package dev.weft.fabric.formats;

import com.google.common.collect.Comparators;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.SetMultimap;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Writes a fabric as cabled, as the tree form of Slurm's topology.conf. Slurm lets a job span the
 * hosts under one switch, so each island of connected switches gets one that has all of its hosts
 * below it, and no switch spans two islands.
 */
public final class SlurmWriter {
  private final Topology topology;
  private final NodeTable nodes;
  private final Writer out;
  private final String[] names;

  /** The hosts that are cabled to each switch. */
  private final SetMultimap<Integer, String> cabled =
      MultimapBuilder.hashKeys().hashSetValues().build();

  /** The hosts that are listed under each switch. */
  private final SetMultimap<Integer, String> listed =
      MultimapBuilder.hashKeys().hashSetValues().build();

  private final Map<String, Integer> leafOfHost = new HashMap<>();
  private final BitSet written = new BitSet();
  private int roots;

  private SlurmWriter(Topology topology, Writer out) {
    this.topology = topology;
    this.nodes = topology.nodes();
    this.out = out;
    names = SlurmNames.switches(nodes);
  }

  public static void write(String name, Topology topology, Writer out) throws IOException {
    out.write("# topology.conf of " + name + ", for TopologyPlugin=topology/tree\n");
    var writer = new SlurmWriter(topology, out);
    List<List<Integer>> islands = writer.islands();
    writer.placeHosts(islands);
    for (List<Integer> island : islands) {
      writer.writeIsland(island);
    }
    writer.writeLeftOut();
  }

  private List<List<Integer>> islands() {
    List<List<Integer>> islands = new ArrayList<>();
    var seen = new BitSet();
    for (int node = 0; node < nodes.count(); node++) {
      if (nodes.isSwitch(node) && !seen.get(node)) {
        List<Integer> island = new ArrayList<>();
        for (List<Integer> ring = List.of(node); !ring.isEmpty(); ring = beyond(ring, seen)) {
          island.addAll(ring);
        }
        islands.add(island);
      }
    }
    return islands;
  }

  /** Gives a host its fullest leaf in its largest island, so that neighbours choose alike. */
  private void placeHosts(List<List<Integer>> islands) {
    for (int node = 0; node < nodes.count(); node++) {
      IntStream leaves = switchesAround(node);
      SlurmNames.host(nodes, node).ifPresent(host -> leaves.forEach(at -> cabled.put(at, host)));
    }
    int[] islandSize = new int[nodes.count()];
    int[] islandOf = new int[nodes.count()];
    for (List<Integer> island : islands) {
      int size = island.stream().mapToInt(node -> cabled.get(node).size()).sum();
      for (int node : island) {
        islandSize[node] = size;
        islandOf[node] = island.getFirst();
      }
    }
    Comparator<Integer> best =
        Comparator.<Integer>comparingInt(leaf -> -islandSize[leaf])
            .thenComparingInt(leaf -> islandOf[leaf])
            .thenComparingInt(leaf -> -cabled.get(leaf).size())
            .thenComparing(leaf -> names[leaf]);
    for (Map.Entry<Integer, String> cable : cabled.entries()) {
      leafOfHost.merge(cable.getValue(), cable.getKey(), (a, b) -> Comparators.min(a, b, best));
    }
    leafOfHost.forEach((host, leaf) -> listed.put(leaf, host));
  }

  /** Climbs from the switches that have hosts, until a level has a switch above all of them. */
  private void writeIsland(List<Integer> island) throws IOException {
    List<Integer> leaves = byName(island.stream().filter(listed::containsKey).toList());
    Map<Integer, Integer> leafIndex = new HashMap<>();
    for (int leaf : leaves) {
      leafIndex.put(leaf, leafIndex.size());
      written.set(leaf);
      out.write("SwitchName=" + names[leaf] + " Nodes=" + Hostlist.of(listed.get(leaf)) + "\n");
    }
    Set<Integer> tops = new LinkedHashSet<>(leaves);
    Map<Integer, BitSet> leavesBelow = new HashMap<>();
    var seen = new BitSet();
    List<Integer> level = island.stream().filter(cabled::containsKey).toList();
    boolean joined = leaves.size() <= 1;
    while (!joined && !level.isEmpty()) {
      level = byName(beyond(level, seen));
      List<Integer> parents = new ArrayList<>();
      for (int node : level) {
        List<Integer> children = switchesAround(node).filter(written::get).boxed().toList();
        if (!children.isEmpty()) {
          var below = new BitSet();
          for (int child : children) {
            below.or(leavesBelow.getOrDefault(child, new BitSet(0)));
            if (leafIndex.containsKey(child)) {
              below.set(leafIndex.get(child));
            }
            tops.remove(child);
          }
          leavesBelow.put(node, below);
          joined |= below.cardinality() == leaves.size();
          parents.add(node);
          writeParent(names[node], children);
        }
      }
      parents.forEach(written::set); // Only now, so that none is the child of its own level.
      tops.addAll(parents);
    }
    if (!joined) {
      out.write("# Not a real switch: these are connected, but no switch is above them all.\n");
      writeParent(SlurmNames.root(++roots), tops);
    }
  }

  private void writeParent(String name, Collection<Integer> children) throws IOException {
    String list = Hostlist.of(children.stream().map(child -> names[child]).toList());
    out.write("SwitchName=" + name + " Switches=" + list + "\n");
  }

  private void writeLeftOut() throws IOException {
    int aggregationNodes = 0;
    for (int node = 0; node < nodes.count(); node++) {
      if (!nodes.exists(node) || written.get(node)) {
        continue;
      }
      String host = SlurmNames.host(nodes, node).orElse("");
      if (nodes.isSwitch(node)) {
        leaveOut(node, "not needed in the tree");
      } else if (nodes.isAggregationNode(node)) {
        aggregationNodes++;
      } else if (!leafOfHost.containsKey(host)) {
        leaveOut(node, host.isEmpty() ? "no host name" : "not cabled to a switch");
      }
    }
    if (aggregationNodes > 0) {
      out.write("# Left out, SHARP nodes inside switches: " + aggregationNodes + "\n");
    }
  }

  private void leaveOut(int node, String why) throws IOException {
    out.write(
        "# Left out, %s: %s \"%s\"\n"
            .formatted(
                why, Names.guid(nodes.guid(node)), ExportNotes.plain(nodes.description(node))));
  }

  /** Marks some switches as seen, and returns the unseen ones next to them. */
  private List<Integer> beyond(List<Integer> switches, BitSet seen) {
    switches.forEach(seen::set);
    return switches.stream()
        .flatMapToInt(this::switchesAround)
        .filter(node -> !seen.get(node))
        .distinct()
        .boxed()
        .toList();
  }

  private IntStream switchesAround(int node) {
    return topology
        .cabledPorts(node)
        .map(port -> topology.nodeOf(topology.peer(port)))
        .filter(nodes::isSwitch);
  }

  private List<Integer> byName(List<Integer> switches) {
    return switches.stream().sorted(Comparator.comparing(node -> names[node])).toList();
  }
}
