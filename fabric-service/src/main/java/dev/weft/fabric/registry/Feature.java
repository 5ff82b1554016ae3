package dev.weft.fabric.registry;

import dev.weft.kit.store.Row;
import java.util.List;

/** A part of the service that keeps something for each fabric. See {@link Fabrics#follow}. */
public interface Feature {
  /**
   * Sees each epoch after a fabric's first, once it is routed and before it is applied. This runs
   * outside the ledger, so it may be slow, and must change nothing except through {@link
   * EpochChange#onApply}, because the change can still be refused.
   */
  default void onEpoch(EpochChange change, Epoch next) {}

  /** Adds the rows that go with a fabric's deletion. Called while holding the ledger. */
  default void onDelete(LiveFabric fabric, List<Row> rows) {}
}
