package dev.weft.fabric.registry;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Node;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.topology.Addressing;
import dev.weft.fabric.topology.GrowingTree;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Journal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The fabrics of adapters that name none. Each is made on demand and doubles when it is full, so
 * the work of growing stays in proportion to its size.
 */
public final class DefaultFabrics {
  private final Fabrics fabrics;
  private final Epochs epochs;
  private final Journal journal;

  public DefaultFabrics(Fabrics fabrics, Epochs epochs, Journal journal) {
    this.epochs = epochs;
    this.fabrics = fabrics;
    this.journal = journal;
  }

  public static String name(LinkLayer linkLayer) {
    return Fabrics.COLLECTION
        + "/default-"
        + linkLayer.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public static boolean isDefault(String name) {
    return Stream.of(LinkLayer.INFINIBAND, LinkLayer.ETHERNET, LinkLayer.OMNI_PATH)
        .anyMatch(linkLayer -> name.equals(name(linkLayer)));
  }

  /**
   * Makes room for more adapters, unless another call just has. Call it outside the ledger.
   *
   * @param full the topology that had no free host, which is empty if there was no fabric
   */
  public synchronized void grow(LinkLayer linkLayer, Topology full) {
    String name = name(linkLayer);
    LiveFabric fabric = fabrics.named(name);
    if (fabric == null) {
      Topology first = GrowingTree.grow(Topology.EMPTY);
      var _ =
          fabrics.add(
              fabrics.draft(
                  name,
                  new Addressing(linkLayer, 0),
                  RoutingEngine.of(linkLayer),
                  first,
                  List.of()),
              journal::append);
      return;
    }
    try {
      epochs.change(fabric, change -> grow(change, full));
    } catch (ApiException e) {
      if (fabrics.withUid(fabric.uid()) != null) { // Otherwise the caller's next try makes another.
        throw e;
      }
    }
  }

  private static void grow(EpochChange change, Topology full) {
    if (!change.previous().topology().equals(full)) {
      return;
    }
    String name = change.fabric().name();
    Topology larger = GrowingTree.grow(full);
    int hosts = larger.nodes().count(Node.Type.CA);
    if (hosts == full.nodes().count(Node.Type.CA)) {
      throw ApiException.resourceExhausted(
          "NO_FREE_HOST",
          "%s is full at %s hosts. Delete some adapters, or name another fabric."
              .formatted(name, hosts));
    }
    change.recable(larger);
    change.raise(
        "FABRIC_GROWN",
        name,
        "The fabric has grown to " + hosts + " hosts.",
        Map.of("caCount", Integer.toString(hosts)));
  }
}
