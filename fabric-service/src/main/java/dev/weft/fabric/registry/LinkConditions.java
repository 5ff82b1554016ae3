package dev.weft.fabric.registry;

import dev.weft.fabric.topology.Topology;

/** What holds a fabric's links down or slows them. */
public interface LinkConditions {
  /** The facet that an epoch's active topology follows from. */
  Facets.Key<LinkConditions> KEY = new Facets.Key<>(cabled -> cabled);

  /** A pure function. See {@link Epoch#active}. */
  Topology active(Topology cabled);
}
