package dev.weft.fabric.cabling;

import dev.weft.api.v1.CreateCableRequest;
import dev.weft.api.v1.CreateNodeRequest;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Node;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.faults.Faults;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.OmniPathLinks;
import dev.weft.fabric.topology.Recabling;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The edits that add and remove one node or one cable. */
public final class Cabling {
  private static final int SWITCH_PORTS = 36;
  // Quotes and line ends would break the files that a fabric is exported to.
  private static final Pattern DESCRIPTION = Pattern.compile("[^\"\\p{Cc}\\p{Zl}\\p{Zp}]*");

  private final Adapters adapters;

  public Cabling(Adapters adapters) {
    this.adapters = adapters;
  }

  /** Adds a node, which gets the highest index. */
  public void addNode(EpochChange change, CreateNodeRequest request) {
    Topology present = change.previous().topology();
    boolean isSwitch = request.getType() == Node.Type.SWITCH;
    if (!DESCRIPTION.matcher(request.getDescription()).matches()) {
      throw ApiException.invalidArgument(
          "INVALID_NODE", "A description has no control characters and no double quotes.");
    }
    if (isSwitch && request.getLmc() != 0) {
      throw ApiException.invalidArgument("INVALID_NODE", "A switch has one LID. Leave lmc out.");
    }
    var recabling = new Recabling(present);
    long guid = request.getGuid().isEmpty() ? recabling.newNodeGuid() : guid(request.getGuid());
    if (recabling.isTaken(guid)) {
      throw ApiException.alreadyExists(
          "GUID_IN_USE",
          "A node or a port of %s has the GUID %s. Choose another, or leave guid out."
              .formatted(change.fabric().name(), Names.guid(guid)));
    }
    String description =
        request.getDescription().isBlank()
            ? request.getType().name().toLowerCase(Locale.ROOT) + "-" + Names.guid(guid)
            : request.getDescription();
    int ports = request.getPortCount() != 0 ? request.getPortCount() : isSwitch ? SWITCH_PORTS : 1;
    NodeInfo node = NodeInfo.generated(guid, request.getType(), ports, description);
    apply(change, recabling.withNode(node, request.getLmc()), false);
  }

  public void removeNode(EpochChange change, String name, boolean force) {
    Topology present = change.previous().topology();
    int node = NodeFinder.find(change.fabric(), present, name);
    apply(change, Recabling.withoutNode(present, node), force);
  }

  public void addCable(EpochChange change, CreateCableRequest request) {
    Topology present = change.previous().topology();
    int port = freePort(change.fabric(), present, request.getFabricPort());
    int peer = freePort(change.fabric(), present, request.getPeerPort());
    if (port == peer) {
      throw ApiException.invalidArgument(
          "INVALID_CABLE", "fabricPort and peerPort are the same port. Name two.");
    }
    LinkRate usual =
        IntStream.of(port, peer)
            .flatMap(end -> present.cabledPorts(present.nodeOf(end)))
            .mapToObj(present::rate)
            .findFirst()
            .orElse(LinkRate.GENERATED);
    LinkRate rate = usual.with(request.getWidth(), request.getSpeed());
    if (change.fabric().linkLayer() == LinkLayer.OMNI_PATH) {
      OmniPathLinks.check(rate);
    }
    apply(change, new Recabling(present).withCable(port, peer, rate), false);
  }

  public void removeCable(EpochChange change, String name, boolean force) {
    Topology present = change.previous().topology();
    int port = NodeFinder.findCable(change.fabric(), present, name);
    apply(change, Recabling.withoutCable(present, port), force);
  }

  private void apply(EpochChange change, Topology next, boolean force) {
    LiveFabric fabric = change.fabric();
    Topology present = change.previous().topology();
    Faults.recable(change, next);
    adapters.follow(change, next, force);
    for (int port : next.linksChangedFrom(present).toArray()) {
      Topology cabled = next.isCabled(port) ? next : present;
      if (cabled.peer(port) > port) {
        String one = fabric.portName(cabled, port);
        String other = fabric.portName(cabled, cabled.peer(port));
        change.raise(
            next.isCabled(port) ? "CABLE_CREATED" : "CABLE_DELETED",
            fabric.cableName(cabled, port),
            "The cable from %s to %s was %s."
                .formatted(one, other, next.isCabled(port) ? "added" : "removed"),
            Map.of("fabricPort", one, "peerPort", other));
      }
    }
    for (int node : next.nodesChangedFrom(present).toArray()) {
      boolean added = next.nodes().exists(node);
      NodeInfo info = (added ? next : present).nodes().info(node);
      change.raise(
          added ? "NODE_CREATED" : "NODE_DELETED",
          fabric.nodeName(next, node),
          "The node \"%s\" was %s.".formatted(info.description(), added ? "added" : "removed"),
          Map.of("type", info.type().name(), "description", info.description()));
    }
  }

  private static int freePort(LiveFabric fabric, Topology topology, String name) {
    int port = NodeFinder.findPort(fabric, topology, name);
    if (topology.isCabled(port)) {
      throw ApiException.failedPrecondition(
          "PORT_IN_USE",
          "%s already has %s. Delete that, or choose another port."
              .formatted(fabric.portName(topology, port), fabric.cableName(topology, port)));
    }
    return port;
  }

  private static long guid(String text) {
    long guid = NodeFinder.parseGuid(text).orElse(0);
    if (guid == 0) {
      throw ApiException.invalidArgument(
          "INVALID_GUID",
          "\"%s\" is not a GUID. Use 0x and up to 16 hex digits, not all 0.".formatted(text));
    }
    return guid;
  }
}
