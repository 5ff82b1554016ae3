package dev.weft.fabric.subnet;

import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.Feature;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** The fabrics that have an external subnet manager. */
public final class Subnets implements Feature, AutoCloseable {
  final Epochs epochs;
  final Journal journal;
  final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("subnet-", 0).daemon().factory());

  private final Map<Long, ManagedSubnet> byUid = new ConcurrentHashMap<>();

  /** Puts what managers have set back in force. */
  public Subnets(ServiceKit kit, Fabrics fabrics, Epochs epochs) {
    this.epochs = epochs;
    journal = kit.journal();
    AttributeStore.load(kit.database())
        .forEach(
            (uid, attributes) -> {
              LiveFabric fabric = Objects.requireNonNull(fabrics.withUid(uid));
              var subnet = new ManagedSubnet(this, fabric, attributes);
              byUid.put(uid, subnet);
              epochs.restore(fabric, subnet::installPkeys);
            });
  }

  /** Returns null for a fabric that Weft manages. */
  public @Nullable ManagedSubnet of(LiveFabric fabric) {
    return fabric.latest().isExternallyManaged()
        ? byUid.computeIfAbsent(fabric.uid(), _ -> new ManagedSubnet(this, fabric, new HashMap<>()))
        : null;
  }

  @Override
  public void onEpoch(EpochChange change, Epoch next) {
    ManagedSubnet subnet = of(change.fabric());
    if (subnet != null) {
      subnet.onEpoch(change, next);
    }
  }

  @Override
  public void onDelete(LiveFabric fabric, List<Row> rows) {
    ManagedSubnet subnet = byUid.remove(fabric.uid());
    if (subnet != null) {
      rows.add(AttributeStore.deleteRow(fabric.uid()));
    }
  }

  /** Waits for the Sets that have been answered to reach an epoch. */
  @Override
  public void close() {
    threads.close();
  }
}
