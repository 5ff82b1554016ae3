package dev.weft.fabric.registry;

import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the node that a user means: by name, GUID or unique description. */
public final class NodeFinder {
  private static final Pattern GUID = Pattern.compile("0[xX](\\p{XDigit}{1,16})|(\\p{XDigit}{16})");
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
    Matcher guid = GUID.matcher(id);
    if (guid.matches()) {
      int node = nodes.withGuid(Long.parseUnsignedLong(guid.group(guid.start(1) < 0 ? 2 : 1), 16));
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
}
