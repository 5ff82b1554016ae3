package dev.weft.fabric.registry;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Node;
import dev.weft.fabric.topology.GrowingTree;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Journal;
import java.util.List;
import java.util.Locale;

/**
 * The fabrics of adapters that name none. Each is made on demand and doubles when it is full, so
 * the work of growing stays in proportion to its size.
 */
public final class DefaultFabrics {
  private static final int FIRST_HOSTS = 8;

  private final Fabrics fabrics;
  private final Epochs epochs;
  private final Journal journal;

  public DefaultFabrics(Fabrics fabrics, Epochs epochs, Journal journal) {
    this.epochs = epochs;
    this.fabrics = fabrics;
    this.journal = journal;
  }

  public static String name(LinkLayer linkLayer) {
    return Fabrics.COLLECTION + "/default-" + linkLayer.name().toLowerCase(Locale.ROOT);
  }

  public static boolean isDefault(String name) {
    return name.equals(name(LinkLayer.INFINIBAND)) || name.equals(name(LinkLayer.ETHERNET));
  }

  /**
   * Makes room for more adapters, unless another call just has. Call it outside the ledger.
   *
   * @param full the number of the epoch that had no free host, or 0 if there was no fabric
   */
  public synchronized void grow(LinkLayer linkLayer, long full) {
    String name = name(linkLayer);
    LiveFabric fabric = fabrics.named(name);
    if (fabric == null) {
      Topology first = GrowingTree.generate(FIRST_HOSTS);
      var _ = fabrics.add(fabrics.draft(name, linkLayer, first, List.of()), journal::append);
    } else if (fabric.latest().number() == full) {
      int hosts = fabric.latest().topology().nodes().count(Node.Type.CA);
      if (hosts == GrowingTree.MAX_HOSTS) {
        throw ApiException.resourceExhausted(
            "NO_FREE_HOST",
            "%s is full at %s adapters. Delete some, or name another fabric."
                .formatted(name, hosts));
      }
      Topology larger = GrowingTree.generate(Math.min(2 * hosts, GrowingTree.MAX_HOSTS));
      epochs.change(fabric, change -> change.recable(larger));
    }
  }
}
