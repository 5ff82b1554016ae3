package dev.weft.fabric.subnet;

import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.topology.Topology;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.Settable;
import dev.weft.wire.mad.Smp;
import org.jspecify.annotations.Nullable;

/**
 * The 64 bytes of one node that an SMP reads or sets.
 *
 * @param number a port's number, or 0 for a switch itself. For multicast, the position of 16 ports
 * @param block a part of a table. For SL to VL on a switch, the port entered
 */
record Slot(int node, Settable attribute, int number, int block) {
  static final int MULTICAST_LIDS = 1024;
  static final int PKEY_BLOCKS = PartitionSet.TABLE_LENGTH / Smp.PKEYS_PER_BLOCK;

  private static final int MULTICAST_LIDS_PER_BLOCK = 32;
  private static final int PORTS_PER_POSITION = 16;
  private static final int ARBITRATION_BLOCKS = 4;

  /** What a MAD names at the port that it reached, or null if the node has no such thing. */
  static @Nullable Slot named(Settable attribute, byte[] mad, Topology topology, int entered) {
    int node = topology.nodeOf(entered);
    int ports = topology.nodes().portCount(node);
    int modifier = Mad.MODIFIER.get(mad);
    int low = modifier & 0xFF;
    int high = modifier >>> 16;
    boolean isSwitch = topology.onSwitch(entered);
    int own = topology.number(entered);
    int chosen = isSwitch ? low : own;
    Slot slot =
        switch (attribute) {
          case SWITCH_INFO -> new Slot(node, attribute, 0, 0);
          case PORT_INFO -> new Slot(node, attribute, low == 0 ? chosen : low, 0);
          case PKEY_TABLE -> new Slot(node, attribute, isSwitch ? high : own, modifier & 0xFFFF);
          case SL_TO_VL_TABLE -> new Slot(node, attribute, chosen, isSwitch ? modifier >>> 8 : 0);
          case VL_ARBITRATION_TABLE -> new Slot(node, attribute, chosen, high);
          case LINEAR_FORWARDING_TABLE -> new Slot(node, attribute, 0, modifier);
          case MULTICAST_FORWARDING_TABLE ->
              new Slot(node, attribute, modifier >>> 28, modifier & 0x1FF);
        };
    return slot.number <= ports && slot.exists(isSwitch, ports) ? slot : null;
  }

  static Slot portInfo(int node, int number) {
    return new Slot(node, Settable.PORT_INFO, number, 0);
  }

  /** The id of its port, or for a switch itself, of the first. */
  int port(Topology topology) {
    return topology.nodes().port(node, Math.max(1, number));
  }

  /** Says whether it belongs to a port that has a LID: a host's, or a switch's port 0. */
  boolean isAtEndPort(Topology topology) {
    return number == 0 || !topology.nodes().isSwitch(node);
  }

  private boolean exists(boolean isSwitch, int ports) {
    return switch (attribute) {
      case SWITCH_INFO -> isSwitch;
      case PORT_INFO -> true;
      case PKEY_TABLE -> block < PKEY_BLOCKS && !(isSwitch && number != 0);
      case SL_TO_VL_TABLE -> block <= ports;
      case VL_ARBITRATION_TABLE -> block >= 1 && block <= ARBITRATION_BLOCKS;
      case LINEAR_FORWARDING_TABLE ->
          isSwitch && block >= 0 && block <= Topology.MAX_LID / Smp.DATA_LENGTH;
      case MULTICAST_FORWARDING_TABLE ->
          isSwitch
              && block < MULTICAST_LIDS / MULTICAST_LIDS_PER_BLOCK
              && number * PORTS_PER_POSITION <= ports;
    };
  }
}
