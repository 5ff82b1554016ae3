package dev.weft.fabric.routing;

import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Fabric.SubnetManager;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import org.jspecify.annotations.Nullable;

/** A pure function: the same topology and previous tables give the same tables. */
public interface RoutingEngine {
  Engine kind();

  default boolean isExternal() {
    return kind() == Engine.SUBNET_MANAGER;
  }

  /**
   * Routes over the links that are up.
   *
   * @param previous the tables that this engine made last, or null to start from scratch. One that
   *     does not change is the same array in the answer
   */
  ForwardingTables route(Topology active, @Nullable ForwardingTables previous);

  /** The default engine. */
  static RoutingEngine of(LinkLayer linkLayer) {
    return of(linkLayer, Engine.BALANCED);
  }

  /** The engine that a user names. Only Ethernet is lossy, and may have credit loops. */
  static RoutingEngine of(LinkLayer linkLayer, Engine kind) {
    return switch (kind) {
      case ENGINE_UNSPECIFIED, BALANCED ->
          new Router(Engine.BALANCED, linkLayer != LinkLayer.ETHERNET);
      case MINHOP -> new Router(kind, false);
      case UPDOWN -> new Router(kind, true);
      case FILE, SUBNET_MANAGER, UNRECOGNIZED ->
          throw ApiException.invalidArgument(
              "INVALID_ROUTING_ENGINE",
              "routingEngine: must be BALANCED, MINHOP or UPDOWN. To use an OpenSM dump, POST it"
                  + " to /v1/fabrics/{id}:loadRoutes. To run OpenSM itself, make the fabric with subnetManager EXTERNAL.");
    };
  }

  /** The engine of a new fabric. */
  static RoutingEngine of(LinkLayer linkLayer, Engine kind, SubnetManager manager) {
    if (manager != SubnetManager.EXTERNAL) {
      return of(linkLayer, kind);
    }
    if (linkLayer == LinkLayer.ETHERNET) {
      throw ApiException.invalidArgument(
          "NO_LIDS", "subnetManager: Ethernet has none. Leave it out, or use INFINIBAND.");
    }
    if (linkLayer == LinkLayer.OMNI_PATH) {
      throw ApiException.invalidArgument(
          "WRONG_LINK_LAYER",
          "subnetManager: Weft serves none of Omni-Path's management datagrams. Leave it out, or use INFINIBAND.");
    }
    if (kind != Engine.ENGINE_UNSPECIFIED && kind != Engine.SUBNET_MANAGER) {
      throw ApiException.invalidArgument(
          "INVALID_ROUTING_ENGINE",
          "routingEngine: an external subnet manager does the routing. Leave it out, and choose"
              + " the engine there, as with opensm -R.");
    }
    return external();
  }

  /** Routes nothing: the tables start empty, and a subnet manager fills them. */
  static RoutingEngine external() {
    return unchanging(Engine.SUBNET_MANAGER, ForwardingTables.NONE);
  }

  /** Leaves tables as they are whatever happens, as a stopped subnet manager would. */
  static RoutingEngine keeping(ForwardingTables tables) {
    return unchanging(Engine.FILE, tables);
  }

  private static RoutingEngine unchanging(Engine kind, ForwardingTables tables) {
    return new RoutingEngine() {
      @Override
      public Engine kind() {
        return kind;
      }

      @Override
      public ForwardingTables route(Topology active, @Nullable ForwardingTables previous) {
        return tables;
      }
    };
  }
}
