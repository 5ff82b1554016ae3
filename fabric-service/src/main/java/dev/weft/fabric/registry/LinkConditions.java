package dev.weft.fabric.registry;

import dev.weft.fabric.topology.Topology;
import java.util.BitSet;

/** What holds a fabric's links down or slows them. */
public interface LinkConditions {
  /** The facet that an epoch's active topology follows from. */
  Facets.Key<LinkConditions> KEY = new Facets.Key<>(cabled -> cabled);

  /** A pure function. See {@link Epoch#active}. */
  Topology active(Topology cabled);

  /** The ports whose link fell between two epochs, even if it is back. This is the later one's. */
  default BitSet fallen(Epoch previous, Epoch next) {
    return new BitSet();
  }
}
