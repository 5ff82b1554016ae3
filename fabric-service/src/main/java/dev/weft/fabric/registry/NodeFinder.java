package dev.weft.fabric.registry;

import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the node, port or cable that a user means. A node goes by name, GUID or description. */
public final class NodeFinder {
  private static final Pattern GUID = Pattern.compile("0[xX](\\p{XDigit}{1,16})|(\\p{XDigit}{16})");
  private static final Pattern PORT = Pattern.compile("(.+)/ports/(\\d{1,9})");
  private static final Pattern CABLE = Pattern.compile("fabrics/[^/]+/cables/(.+)-(\\d{1,9})");
  private static final int MAX_CANDIDATES_SHOWN = 8;

  private NodeFinder() {}

  /** Says whether a reference is a whole name, which starts with its fabric's. */
  public static boolean isName(String reference) {
    return reference.startsWith(Fabrics.COLLECTION + "/");
  }

  public static int find(LiveFabric fabric, Topology topology, String reference) {
    String id = reference;
    if (isName(reference)) {
      String prefix = fabric.name() + "/nodes/";
      if (!reference.startsWith(prefix)) {
        throw ApiException.invalidArgument(
            "INVALID_NAME",
            "\"%s\" is not a name of the form %s{guid}.".formatted(reference, prefix));
      }
      id = reference.substring(prefix.length());
    }
    NodeTable nodes = topology.nodes();
    OptionalLong guid = parseGuid(id);
    if (guid.isPresent()) {
      int node = nodes.withGuid(guid.getAsLong());
      if (node != Topology.NONE) {
        return node;
      }
    }
    int[] found = nodes.withDescription(id);
    if (found.length == 0) {
      throw ApiException.notFound(
          "NODE_NOT_FOUND",
          "%s has no node with the GUID or description \"%s\". GET /v1/%s/nodes lists its nodes."
              .formatted(fabric.name(), id, fabric.name()));
    }
    if (found.length > 1) {
      String candidates =
          Arrays.stream(found)
              .limit(MAX_CANDIDATES_SHOWN)
              .mapToObj(node -> Names.guid(nodes.guid(node)))
              .collect(
                  Collectors.joining(
                      ", ", "", found.length > MAX_CANDIDATES_SHOWN ? ", ..." : "."));
      throw ApiException.invalidArgument(
          "AMBIGUOUS_NODE",
          "%s nodes of %s are described as \"%s\". Name one by its GUID: %s"
              .formatted(found.length, fabric.name(), id, candidates));
    }
    return found[0];
  }

  /** Finds a port by its name, or by a node and {@code /ports/} and its number. */
  public static int findPort(LiveFabric fabric, Topology topology, String reference) {
    return port(fabric, topology, reference, PORT, "nodes/{guid}/ports/{number}");
  }

  /** Finds the end of a cable that its name gives. */
  public static int findCable(LiveFabric fabric, Topology topology, String name) {
    int port = port(fabric, topology, name, CABLE, "cables/{guid}-{number}");
    if (!topology.isCabled(port)) {
      throw ApiException.notFound(
          "CABLE_NOT_FOUND",
          "%s has no cable. GET /v1/%s/cables lists the cables."
              .formatted(fabric.portName(topology, port), fabric.name()));
    }
    return port;
  }

  public static OptionalLong parseGuid(String text) {
    Matcher guid = GUID.matcher(text);
    return guid.matches()
        ? OptionalLong.of(Long.parseUnsignedLong(guid.group(guid.start(1) < 0 ? 2 : 1), 16))
        : OptionalLong.empty();
  }

  private static int port(
      LiveFabric fabric, Topology topology, String reference, Pattern pattern, String form) {
    Matcher parts = pattern.matcher(reference);
    if (!parts.matches()) {
      throw ApiException.invalidArgument(
          "INVALID_NAME",
          "\"%s\" is not a name of the form fabrics/{id}/%s.".formatted(reference, form));
    }
    int node = find(fabric, topology, parts.group(1));
    int port = topology.nodes().port(node, Integer.parseInt(parts.group(2)));
    if (port == Topology.NONE) {
      throw ApiException.notFound(
          "PORT_NOT_FOUND",
          "%s does not exist. That node has ports 1 to %s."
              .formatted(reference, topology.nodes().portCount(node)));
    }
    return port;
  }
}
