package dev.weft.fabric.ufm;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.weft.api.internal.v1.UfmSystem;
import dev.weft.fabric.formats.SlurmNames;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A topology as UFM groups it: the adapters of one host are one system. A system goes by the index
 * of its first node.
 */
final class Systems {
  private static final Pattern PORT_NAME = Pattern.compile("(\\w+)_(\\d{1,3})");
  // So that finding one port or host costs the same on any fabric.
  private static final LoadingCache<Topology, Index> INDEXES =
      CacheBuilder.newBuilder().weakKeys().maximumSize(16).build(CacheLoader.from(Index::new));

  final Topology topology;
  private final NodeTable nodes;
  private final Index index;

  private static final class Index {
    final int[] systemOfNode;
    final int[] nextInSystem;
    final int[] placeInSystem;
    final String[] names;
    final ListMultimap<String, Integer> byName = ArrayListMultimap.create(16, 1);
    final Map<Long, Integer> nodeOfPortGuid = new HashMap<>();

    Index(Topology topology) {
      NodeTable nodes = topology.nodes();
      systemOfNode = new int[nodes.count()];
      nextInSystem = new int[nodes.count()];
      placeInSystem = new int[nodes.count()];
      names = new String[nodes.count()];
      Arrays.fill(nextInSystem, Topology.NONE);
      Map<String, Integer> lastOfHost = new HashMap<>();
      for (int node : IntStream.range(0, nodes.count()).filter(nodes::exists).toArray()) {
        Optional<String> host = SlurmNames.host(nodes, node);
        names[node] = host.orElse(nodes.description(node));
        Integer earlier = host.isPresent() ? lastOfHost.put(host.get(), node) : null;
        if (earlier == null) {
          systemOfNode[node] = node;
          placeInSystem[node] = nodes.isSwitch(node) ? 0 : 1;
          byName.put(names[node], node);
        } else {
          systemOfNode[node] = systemOfNode[earlier];
          placeInSystem[node] = placeInSystem[earlier] + 1;
          nextInSystem[earlier] = node;
        }
        if (!nodes.isSwitch(node)) {
          nodes.ports(node).forEach(port -> nodeOfPortGuid.put(guid(topology, port), node));
        }
      }
    }
  }

  Systems(Topology topology) {
    this.topology = topology;
    nodes = topology.nodes();
    index = INDEXES.getUnchecked(topology);
  }

  IntStream all() {
    return IntStream.range(0, nodes.count())
        .filter(node -> nodes.exists(node) && systemOf(node) == node);
  }

  /** The systems with a name, or the one with a GUID. */
  List<Integer> find(String reference) {
    int node = withGuid(reference);
    return node == Topology.NONE ? index.byName.get(reference) : List.of(systemOf(node));
  }

  List<Integer> require(String reference) {
    List<Integer> found = find(reference);
    if (found.isEmpty()) {
      throw ApiException.notFound(
          "SYSTEM_NOT_FOUND",
          "No system has the name or GUID \"%s\". GET /resources/systems lists them."
              .formatted(reference));
    }
    return found;
  }

  /** Finds a port by its own GUID or its node's, an underscore, and its number. */
  int requirePort(String name) {
    Matcher parts = PORT_NAME.matcher(name.strip());
    int node = parts.matches() ? withGuid(parts.group(1)) : Topology.NONE;
    int port = node == Topology.NONE ? node : nodes.port(node, Integer.parseInt(parts.group(2)));
    if (port == Topology.NONE) {
      throw ApiException.notFound(
          "PORT_NOT_FOUND",
          "There is no port \"%s\". Name one as GUID_NUMBER; GET /resources/ports lists them."
              .formatted(name));
    }
    return port;
  }

  int systemOf(int node) {
    return index.systemOfNode[node];
  }

  String name(int system) {
    return index.names[system];
  }

  IntStream nodes(int system) {
    return IntStream.iterate(system, n -> n != Topology.NONE, n -> index.nextInSystem[n]);
  }

  IntStream ports(int system) {
    return nodes(system).flatMap(nodes::ports);
  }

  UfmSystem.End.Builder end(int port) {
    int node = topology.nodeOf(port);
    return UfmSystem.End.newBuilder()
        .setGuid(guid(topology, port))
        .setNumber(topology.number(port))
        .setLid(topology.lid(port))
        .setSystemGuid(nodes.guid(systemOf(node)))
        .setSystemName(name(node))
        .setDescription(nodes.description(node))
        .setAdapter(index.placeInSystem[node]);
  }

  /** A host port's own GUID, where that is known, or else its node's. */
  static long guid(Topology topology, int port) {
    long own = topology.onSwitch(port) ? 0 : topology.portGuid(port);
    return own != 0 ? own : topology.nodes().guid(topology.nodeOf(port));
  }

  private int withGuid(String text) {
    long guid = NodeFinder.parseGuid(text).orElse(0);
    return index.nodeOfPortGuid.getOrDefault(guid, nodes.withGuid(guid));
  }
}
