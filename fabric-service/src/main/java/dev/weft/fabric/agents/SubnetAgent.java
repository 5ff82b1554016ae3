package dev.weft.fabric.agents;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Topology;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.MadHeader;
import dev.weft.wire.mad.Smp;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.List;

/** Each node's subnet management agent, as far as it reads. */
final class SubnetAgent {
  /** About a second: 4.096 microseconds times two to this power. */
  private static final int PACKET_LIFE_TIME = 18;

  private SubnetAgent() {}

  /** A new MAD that holds an attribute of a port itself. */
  static byte[] read(Subnet subnet, EndPort at, int attribute) {
    byte[] mad = new byte[MadHeader.MAD_LENGTH];
    Mad.ATTRIBUTE.set(mad, attribute);
    var _ = get(subnet, at, mad);
    return mad;
  }

  /** Fills in the attribute that a MAD asks for, and returns the status. */
  static int get(Subnet subnet, EndPort at, byte[] mad) {
    Smp.clearData(mad);
    int node = subnet.cabled.nodeOf(at.port());
    boolean isSwitch = subnet.nodes.isSwitch(node);
    return switch (Mad.ATTRIBUTE.get(mad)) {
      case Smp.NodeInfo.ID -> nodeInfo(subnet, node, at, mad);
      case Smp.NODE_DESCRIPTION -> description(subnet.nodes.description(node), mad);
      case Smp.PortInfo.ID -> PortInfos.get(subnet, at, mad);
      case Smp.MlnxPortInfo.ID -> PortInfos.getMellanox(subnet, at, mad);
      case Smp.PKEY_TABLE -> pkeys(subnet, at, mad);
      case Smp.SwitchInfo.ID -> isSwitch ? switchInfo(subnet, mad) : Mad.UNSUPPORTED_ATTRIBUTE;
      case Smp.LINEAR_FORWARDING_TABLE ->
          isSwitch ? forwarding(subnet, node, mad) : Mad.UNSUPPORTED_ATTRIBUTE;
      case Smp.SmInfo.ID ->
          subnet.hasManagerAt(at.port()) ? smInfo(subnet, mad) : Mad.UNSUPPORTED_ATTRIBUTE;
      default -> Mad.UNSUPPORTED_ATTRIBUTE;
    };
  }

  private static int nodeInfo(Subnet subnet, int node, EndPort at, byte[] mad) {
    NodeInfo info = subnet.nodes.info(node);
    Smp.NodeInfo.BASE_VERSION.set(mad, 1);
    Smp.NodeInfo.CLASS_VERSION.set(mad, Smp.VERSION);
    Smp.NodeInfo.TYPE.set(
        mad,
        switch (info.type()) {
          case SWITCH -> Smp.NodeInfo.SWITCH;
          case ROUTER -> Smp.NodeInfo.ROUTER;
          default -> Smp.NodeInfo.CA;
        });
    Smp.NodeInfo.PORT_COUNT.set(mad, info.portCount());
    Smp.NodeInfo.SYSTEM_IMAGE_GUID.set(mad, info.systemImageGuid());
    Smp.NodeInfo.GUID.set(mad, info.guid());
    Smp.NodeInfo.PORT_GUID.set(mad, subnet.portGuid(at.port()));
    Smp.NodeInfo.PARTITION_CAP.set(mad, PartitionSet.TABLE_LENGTH);
    Smp.NodeInfo.DEVICE_ID.set(mad, info.deviceId());
    Smp.NodeInfo.LOCAL_PORT.set(mad, at.number());
    Smp.NodeInfo.VENDOR_ID.set(mad, info.vendorId());
    return Mad.OK;
  }

  /** One that is too long ends at a whole character. */
  private static int description(String text, byte[] mad) {
    var field = ByteBuffer.wrap(mad, Smp.DATA, Smp.DATA_LENGTH);
    var _ = UTF_8.newEncoder().encode(CharBuffer.wrap(text), field, true);
    return Mad.OK;
  }

  private static int switchInfo(Subnet subnet, byte[] mad) {
    Smp.SwitchInfo.LINEAR_FDB_CAP.set(mad, Topology.MAX_LID + 1);
    Smp.SwitchInfo.LINEAR_FDB_TOP.set(mad, Math.max(0, subnet.cabled.lidLimit() - 1));
    Smp.SwitchInfo.LIFE_TIME.set(mad, PACKET_LIFE_TIME);
    return Mad.OK;
  }

  private static int forwarding(Subnet subnet, int node, byte[] mad) {
    long block = Mad.MODIFIER.getLong(mad);
    if (block > Topology.MAX_LID / Smp.DATA_LENGTH) {
      return Mad.INVALID_VALUE;
    }
    int first = (int) block * Smp.DATA_LENGTH;
    for (int i = 0; i < Smp.DATA_LENGTH; i++) {
      mad[Smp.DATA + i] = (byte) subnet.epoch.tables().portFor(node, first + i);
    }
    return Mad.OK;
  }

  /** The modifier is port:16 block:16. Only a switch's port 0 has a table. */
  private static int pkeys(Subnet subnet, EndPort at, byte[] mad) {
    int modifier = Mad.MODIFIER.get(mad);
    int first = (char) modifier * Smp.PKEYS_PER_BLOCK;
    boolean external = subnet.cabled.onSwitch(at.port()) && modifier >>> Short.SIZE != 0;
    if (external || first >= PartitionSet.TABLE_LENGTH) {
      return Mad.INVALID_VALUE;
    }
    List<Integer> table = PartitionSet.of(subnet.epoch).table(subnet.cabled, at.port());
    for (int i = 0; i < Smp.PKEYS_PER_BLOCK; i++) {
      Bytes.put16(mad, Smp.DATA + i * Short.BYTES, Pkey.at(table, first + i));
    }
    return Mad.OK;
  }

  private static int smInfo(Subnet subnet, byte[] mad) {
    Smp.SmInfo.GUID.set(mad, subnet.portGuid(subnet.managerPort));
    Smp.SmInfo.ACTIVITY.set(mad, subnet.epoch.number());
    Smp.SmInfo.STATE.set(mad, Smp.SmInfo.MASTER);
    return Mad.OK;
  }
}
