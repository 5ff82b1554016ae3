package dev.weft.fabric.registry;

import dev.weft.api.v1.Port;
import dev.weft.fabric.topology.Topology;
import java.util.BitSet;
import java.util.Map;
import java.util.stream.IntStream;

/** How far an external subnet manager has brought each port since its link came up. Immutable. */
final class PortStates {
  static final Facets.Key<PortStates> FACET =
      new Facets.Key<>(new PortStates(new BitSet(), new BitSet()));

  private final BitSet armed; // Active ports too.
  private final BitSet active;

  private PortStates(BitSet armed, BitSet active) {
    this.armed = armed;
    this.active = active;
  }

  /** The state of a port that has a link. */
  Port.State of(int port) {
    return active.get(port)
        ? Port.State.ACTIVE
        : armed.get(port) ? Port.State.ARMED : Port.State.INIT;
  }

  PortStates with(Map<Integer, Port.State> changes) {
    var next = new PortStates((BitSet) armed.clone(), (BitSet) active.clone());
    changes.forEach(
        (port, state) -> {
          next.armed.set(port, state != Port.State.INIT);
          next.active.set(port, state == Port.State.ACTIVE);
        });
    return next;
  }

  /** These states, with some ports back in INIT. */
  PortStates without(BitSet fallen) {
    PortStates next = with(Map.of());
    next.armed.andNot(fallen);
    next.active.andNot(fallen);
    return next;
  }

  IntStream changedFrom(PortStates before) {
    var changed = (BitSet) armed.clone();
    changed.xor(before.armed);
    var activated = (BitSet) active.clone();
    activated.xor(before.active);
    changed.or(activated);
    return changed.stream();
  }

  /** Keeps the links whose two ends are active and have an address. */
  Topology carrying(Topology linked) {
    var idle = new BitSet();
    for (int port = 0; port < linked.portCount(); port++) {
      if (linked.isCabled(port) && (!active.get(port) || linked.lid(port) == 0)) {
        idle.set(port);
        idle.set(linked.peer(port));
      }
    }
    return linked.withLinks(idle, Map.of());
  }
}
