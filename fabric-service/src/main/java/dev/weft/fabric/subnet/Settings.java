package dev.weft.fabric.subnet;

import dev.weft.api.v1.Port;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.topology.Topology;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.mad.Settable;
import dev.weft.wire.mad.Smp;
import dev.weft.wire.mad.Smp.PortInfo;
import dev.weft.wire.mad.Smp.SwitchInfo;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * One externally managed fabric as its manager sees it: the latest epoch, under the Sets that are
 * in none yet. An epoch becomes the latest before its Sets stop being pending, so none is unseen.
 */
final class Settings {
  private static final int ARBITRATION_ENTRIES = 8;
  private static final int VL0_TO_VL7 = 4;

  private final LiveFabric fabric;
  private final Map<Slot, byte[]> attributes;
  private final Pending pending = new Pending();

  /** The switches whose PortStateChange is clear. After a start, each has news. */
  private final BitSet acknowledged = new BitSet();

  private boolean gathering;

  Settings(LiveFabric fabric, Map<Slot, byte[]> attributes) {
    this.fabric = fabric;
    this.attributes = attributes;
  }

  /** Says whether a Set's values are legal now. */
  synchronized boolean accepts(Slot slot, byte[] mad) {
    return switch (slot.attribute()) {
      case SWITCH_INFO -> SwitchInfo.LINEAR_FDB_TOP.get(mad) <= Topology.MAX_LID;
      case PORT_INFO -> {
        Epoch epoch = fabric.latest();
        int lid = PortInfo.LID.get(mad);
        boolean unicast = lid <= Topology.MAX_LID && lid % (1 << PortInfo.LMC.get(mad)) == 0;
        yield (unicast || !slot.isAtEndPort(epoch.topology()))
            && (slot.number() == 0
                || canStep(state(epoch, slot.port(epoch.topology())), PortInfo.STATE.get(mad)));
      }
      default -> true;
    };
  }

  /** Takes a Set that it {@link #accepts}. */
  synchronized void set(Slot slot, byte[] mad) {
    switch (slot.attribute()) {
      case LINEAR_FORWARDING_TABLE -> {
        pending.routes.put(slot, data(mad));
        return;
      }
      case PORT_INFO -> setPort(slot, mad);
      case SWITCH_INFO -> {
        if (SwitchInfo.PORT_STATE_CHANGE.get(mad) == 1) {
          acknowledged.set(slot.node());
        }
      }
      default -> {}
    }
    byte[] settings = new byte[mad.length];
    slot.attribute().copySettings(mad, settings);
    byte[] data = data(settings);
    if (!Arrays.equals(attributes.put(slot, data), data)) {
      pending.attributes.put(slot, data);
    }
  }

  /** Writes what has been set over an agent's answer. */
  synchronized void show(Slot slot, byte[] mad) {
    Epoch epoch = fabric.latest();
    switch (slot.attribute()) {
      case PORT_INFO -> showPort(slot, epoch, mad);
      case SWITCH_INFO -> {
        SwitchInfo.LINEAR_FDB_TOP.set(mad, 0);
        SwitchInfo.MULTICAST_FDB_CAP.set(mad, Slot.MULTICAST_LIDS);
        SwitchInfo.PORT_STATE_CHANGE.set(mad, acknowledged.get(slot.node()) ? 0 : 1);
      }
      case LINEAR_FORWARDING_TABLE -> putData(routeBlock(epoch, slot), mad);
      case PKEY_TABLE -> putData(pkeyBlock(slot), mad);
      default -> Smp.clearData(mad);
    }
    byte[] data = pending.routes.getOrDefault(slot, attributes.get(slot));
    if (data != null) {
      slot.attribute().copySettings(inMad(data), mad);
    }
  }

  /** The LID of the manager that a port answers to, or 0. */
  synchronized int managerLid(Topology topology, int port) {
    int number = topology.onSwitch(port) ? 0 : topology.number(port);
    byte[] data = attributes.get(Slot.portInfo(topology.nodeOf(port), number));
    return data == null ? 0 : PortInfo.SM_LID.get(inMad(data));
  }

  /** By port, the P_Key tables that have been set, with no empty entries at their ends. */
  synchronized Map<Integer, List<Integer>> pkeyTables(Topology topology) {
    Map<Integer, List<Integer>> tables = new HashMap<>();
    for (Slot slot : attributes.keySet()) {
      if (slot.attribute() == Settable.PKEY_TABLE) {
        tables.computeIfAbsent(slot.port(topology), _ -> pkeyTable(slot));
      }
    }
    return tables;
  }

  /** Says whether the caller must now gather what is pending, as nobody else does. */
  synchronized boolean startGathering() {
    boolean start = !gathering && !pending.isEmpty();
    gathering |= start;
    return start;
  }

  /** Says whether the one who gathers must go on. */
  synchronized boolean keepGathering() {
    gathering = !pending.isEmpty();
    return gathering;
  }

  synchronized Pending pending() {
    return pending.copy();
  }

  synchronized void gathered(Pending taken) {
    pending.removeAll(taken);
  }

  /** Forgets the states that ports were given before their link fell. */
  synchronized void linksFell(IntStream ports) {
    ports.forEach(pending.states::remove);
  }

  synchronized void nodesChanged(long epoch) {
    pending.recabledIn = epoch;
  }

  synchronized void portStatesChanged(BitSet switches) {
    acknowledged.andNot(switches);
  }

  private void setPort(Slot slot, byte[] mad) {
    Epoch epoch = fabric.latest();
    int port = slot.port(epoch.topology());
    var address = new Topology.Address(PortInfo.LID.get(mad), PortInfo.LMC.get(mad));
    if (slot.isAtEndPort(epoch.topology()) && !address.equals(address(epoch, port))) {
      pending.addresses.put(port, address);
    }
    int asked = PortInfo.STATE.get(mad);
    Port.State present = state(epoch, port);
    // The link may have fallen since the Set was accepted.
    if (slot.number() != 0 && asked != 0 && present != Port.State.DOWN && canStep(present, asked)) {
      if (asked == PortInfo.DOWN) { // The link trains again at once.
        pending.states.put(port, Port.State.INIT);
        pending.states.put(epoch.active().peer(port), Port.State.INIT);
      } else {
        pending.states.put(port, Port.State.forNumber(asked));
      }
    }
    if (PortInfo.OPERATIONAL_VLS.get(mad) == 0) { // No change.
      byte[] before = attributes.get(slot);
      PortInfo.OPERATIONAL_VLS.set(
          mad, before == null ? 1 : PortInfo.OPERATIONAL_VLS.get(inMad(before)));
    }
  }

  /** A port can stay, go down, or go one step up from INIT or ARMED. */
  private static boolean canStep(Port.State present, int asked) {
    return asked <= PortInfo.DOWN
        || asked == present.getNumber()
        || (asked == Port.State.ARMED_VALUE && present == Port.State.INIT)
        || (asked == Port.State.ACTIVE_VALUE && present == Port.State.ARMED);
  }

  private void showPort(Slot slot, Epoch epoch, byte[] mad) {
    int port = slot.port(epoch.topology());
    Topology.Address address = address(epoch, port);
    PortInfo.LID.set(mad, address.lid());
    PortInfo.LMC.set(mad, address.lmc());
    PortInfo.SM_LID.set(mad, 0);
    PortInfo.VL_CAP.set(mad, VL0_TO_VL7); // With one lane, a manager sets no tables for them.
    PortInfo.ARBITRATION_HIGH_CAP.set(mad, ARBITRATION_ENTRIES);
    PortInfo.ARBITRATION_LOW_CAP.set(mad, ARBITRATION_ENTRIES);
    if (slot.isAtEndPort(epoch.topology())) {
      int more = PortInfo.HAS_TRAPS | PortInfo.HAS_SL_MAPPING;
      PortInfo.CAPABILITIES.set(mad, PortInfo.CAPABILITIES.get(mad) | more);
    }
    if (slot.number() != 0) {
      PortInfo.STATE.set(mad, state(epoch, port).getNumber());
    }
  }

  private Port.State state(Epoch epoch, int port) {
    Port.State state = epoch.state(port);
    return state == Port.State.DOWN ? state : pending.states.getOrDefault(port, state);
  }

  private Topology.Address address(Epoch epoch, int port) {
    Topology topology = epoch.topology();
    return pending.addresses.getOrDefault(
        topology.endPort(port), new Topology.Address(topology.lid(port), topology.lmc(port)));
  }

  private List<Integer> pkeyTable(Slot any) {
    List<Integer> table = new ArrayList<>();
    for (int block = 0; block < Slot.PKEY_BLOCKS; block++) {
      byte[] keys = pkeyBlock(new Slot(any.node(), any.attribute(), any.number(), block));
      ByteBuffer.wrap(keys)
          .asCharBuffer()
          .chars()
          .forEach(k -> table.add(Pkey.key(k) == 0 ? 0 : k));
    }
    while (!table.isEmpty() && table.getLast() == 0) {
      table.removeLast();
    }
    return List.copyOf(table);
  }

  /** Until it is told otherwise, a port is a full member of the default partition. */
  private byte[] pkeyBlock(Slot slot) {
    byte[] set = attributes.get(slot);
    int first = slot.block() == 0 ? Pkey.FULL | Pkey.DEFAULT : 0;
    return set != null ? set : ByteBuffer.allocate(Smp.DATA_LENGTH).putChar((char) first).array();
  }

  private static byte[] routeBlock(Epoch epoch, Slot slot) {
    return ForwardingTables.slice(
        epoch.tables().of(slot.node()), slot.block() * Smp.DATA_LENGTH, Smp.DATA_LENGTH);
  }

  private static byte[] data(byte[] mad) {
    return Arrays.copyOfRange(mad, Smp.DATA, Smp.DATA + Smp.DATA_LENGTH);
  }

  private static byte[] inMad(byte[] data) {
    byte[] mad = new byte[Smp.PATH + Long.BYTES];
    putData(data, mad);
    return mad;
  }

  private static void putData(byte[] data, byte[] mad) {
    System.arraycopy(data, 0, mad, Smp.DATA, data.length);
  }
}
