package dev.weft.fabric.agents;

import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds the port that a client's SIM_HOST names. */
final class SimHost {
  /** The id of a node in ibnetdiscover's output. */
  private static final Pattern NODE_ID = Pattern.compile("[HSR]-(?=\\p{XDigit}{16}$)");

  private SimHost() {}

  /** Takes a description, a GUID or a host name, or nothing for the subnet manager's port. */
  static int port(Subnet subnet, String name) {
    if (name.isEmpty()) {
      if (subnet.managerPort == Topology.NONE) {
        throw ApiException.notFound("NODE_NOT_FOUND", "The fabric has no node to run on.");
      }
      return subnet.managerPort;
    }
    NodeTable nodes = subnet.nodes;
    IntStream withGuid =
        NodeFinder.parseGuid(NODE_ID.matcher(name).replaceFirst("")).stream()
            .mapToInt(nodes::withGuid)
            .filter(node -> node != Topology.NONE);
    String prefix = name + " ";
    IntStream ofHost =
        IntStream.range(0, nodes.count())
            .filter(node -> nodes.exists(node) && nodes.description(node).startsWith(prefix));
    IntStream exact = IntStream.concat(withGuid, IntStream.of(nodes.withDescription(name)));
    return subnet.cabled.mainPort(
        IntStream.concat(exact, ofHost)
            .findFirst()
            .orElseThrow(
                () ->
                    ApiException.notFound(
                        "NODE_NOT_FOUND",
                        "SIM_HOST is \"%s\", which is no node's description, GUID or host name."
                            .formatted(name))));
  }
}
