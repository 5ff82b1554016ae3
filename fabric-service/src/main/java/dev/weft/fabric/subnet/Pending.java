package dev.weft.fabric.subnet;

import com.google.common.collect.Maps;
import dev.weft.api.v1.Port;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.topology.Topology;
import dev.weft.wire.mad.Settable;
import dev.weft.wire.mad.Smp;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Sets that have been answered, and are in no epoch yet. */
final class Pending {
  final Map<Integer, Topology.Address> addresses = new HashMap<>();
  final Map<Integer, Port.State> states = new HashMap<>();
  final Map<Slot, byte[]> routes = new HashMap<>();
  final Map<Slot, byte[]> attributes = new HashMap<>();

  /** The epoch in which nodes last came or went, if partitions do not list them yet, or 0. */
  long recabledIn;

  boolean isEmpty() {
    return recabledIn == 0
        && addresses.isEmpty()
        && states.isEmpty()
        && routes.isEmpty()
        && attributes.isEmpty();
  }

  boolean changesPartitions() {
    return recabledIn != 0
        || attributes.keySet().stream().anyMatch(slot -> slot.attribute() == Settable.PKEY_TABLE);
  }

  Pending copy() {
    var copy = new Pending();
    copy.addresses.putAll(addresses);
    copy.states.putAll(states);
    copy.routes.putAll(routes);
    copy.attributes.putAll(attributes);
    copy.recabledIn = recabledIn;
    return copy;
  }

  /** Forgets what an epoch has taken, unless it has been set again since. */
  void removeAll(Pending taken) {
    taken.addresses.forEach(addresses::remove);
    taken.states.forEach(states::remove);
    taken.routes.forEach(routes::remove);
    taken.attributes.forEach(attributes::remove);
    if (recabledIn == taken.recabledIn) {
      recabledIn = 0;
    }
  }

  /** Puts these into an epoch. Sets that change no address, route or state make none. */
  void applyTo(EpochChange change) {
    Epoch previous = change.previous();
    Topology present = previous.topology();
    Topology topology =
        present.withAddresses(
            Maps.filterKeys(addresses, port -> present.nodes().exists(present.nodeOf(port))));
    ForwardingTables tables = tables(topology, previous.tables());
    Map<Integer, Port.State> moved =
        Maps.filterKeys(
            states, p -> previous.active().isCabled(p) && previous.state(p) != states.get(p));
    if (!topology.equals(present) || !tables.equals(previous.tables()) || !moved.isEmpty()) {
      change.configure(topology, tables, moved);
    }
    attributes.forEach(
        (slot, data) -> change.write(AttributeStore.row(change.fabric().uid(), slot, data)));
  }

  private ForwardingTables tables(Topology topology, ForwardingTables before) {
    Map<Integer, Integer> lengths = new HashMap<>();
    routes
        .keySet()
        .forEach(s -> lengths.merge(s.node(), (s.block() + 1) * Smp.DATA_LENGTH, Math::max));
    byte[][] tables = new byte[topology.nodes().count()][];
    Arrays.setAll(tables, before::of);
    lengths.forEach(
        (node, length) ->
            tables[node] =
                ForwardingTables.slice(tables[node], 0, Math.max(tables[node].length, length)));
    routes.forEach(
        (slot, ports) ->
            System.arraycopy(
                ports, 0, tables[slot.node()], slot.block() * Smp.DATA_LENGTH, ports.length));
    return lengths.keySet().stream().allMatch(node -> Arrays.equals(tables[node], before.of(node)))
        ? before
        : new ForwardingTables(tables);
  }
}
