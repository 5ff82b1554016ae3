package dev.weft.fabric.agents;

import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Speed;
import dev.weft.fabric.topology.Topology;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.Smp.MlnxPortInfo;
import dev.weft.wire.mad.Smp.PortInfo;

/** Writes a port's PortInfo, and Mellanox's extension of it. */
final class PortInfos {
  private static final int CAPABILITIES =
      PortInfo.HAS_SYSTEM_IMAGE_GUID | PortInfo.HAS_EXT_SPEEDS | PortInfo.HAS_CAPABILITIES2;
  private static final int CAPABILITIES2 = PortInfo.HAS_2X | PortInfo.HAS_HDR | PortInfo.HAS_NDR;
  private static final int ONLY_VL0 = 1;

  /** What a port with no cable shows, as does a switch's port 0. */
  private static final LinkRate IDLE = new LinkRate(4, Speed.SDR);

  /** A port's rates: its cable's, what the port is limited to, and what the link runs at. */
  record Rates(LinkRate supported, LinkRate enabled, LinkRate active) {
    static Rates of(Subnet subnet, int port, boolean isPortZero) {
      if (isPortZero || !subnet.cabled.isCabled(port)) {
        return new Rates(IDLE, IDLE, IDLE);
      }
      LinkRate cable = subnet.cabled.rate(port);
      return new Rates(cable, subnet.limits.getOrDefault(port, cable), subnet.active.rate(port));
    }
  }

  private PortInfos() {}

  static int number(byte[] mad) {
    return Mad.MODIFIER.get(mad) & 0xFF;
  }

  static int get(Subnet subnet, EndPort at, byte[] mad) {
    int port = subnet.portAt(at, number(mad));
    if (port == Topology.NONE) {
      return Mad.INVALID_VALUE;
    }
    boolean isPortZero = isPortZero(subnet, port, mad);
    boolean isEndPort = isPortZero || !subnet.cabled.onSwitch(port);
    boolean up = isPortZero || subnet.active.isCabled(port);
    PortInfo.GID_PREFIX.set(mad, Mad.LINK_LOCAL_PREFIX);
    PortInfo.LID.set(mad, subnet.cabled.lid(port));
    PortInfo.LMC.set(mad, subnet.cabled.lmc(port));
    PortInfo.SM_LID.set(mad, subnet.cabled.lid(subnet.managerPort));
    PortInfo.CAPABILITIES.set(
        mad, CAPABILITIES | (isEndPort && subnet.hasManagerAt(port) ? PortInfo.IS_SM : 0));
    PortInfo.CAPABILITIES2.set(mad, CAPABILITIES2);
    PortInfo.LOCAL_PORT.set(mad, at.number());
    // The API numbers the states as PortInfo does.
    PortInfo.STATE.set(mad, isPortZero ? PortInfo.ACTIVE : subnet.epoch.state(port).getNumber());
    PortInfo.PHYSICAL_STATE.set(mad, up ? PortInfo.LINK_UP : stateWhileDown(subnet, port));
    PortInfo.LINK_DOWN_DEFAULT.set(mad, PortInfo.POLLING);
    PortInfo.NEIGHBOR_MTU.set(mad, PortInfo.MTU_4096);
    PortInfo.MTU_CAP.set(mad, PortInfo.MTU_4096);
    PortInfo.VL_CAP.set(mad, ONLY_VL0);
    PortInfo.OPERATIONAL_VLS.set(mad, ONLY_VL0);
    PortInfo.GUID_CAP.set(mad, 1);
    PortInfo.SUBNET_TIMEOUT.set(mad, Mad.RESPONSE_TIME);
    PortInfo.RESPONSE_TIME.set(mad, Mad.RESPONSE_TIME);
    putRates(Rates.of(subnet, port, isPortZero), mad);
    return Mad.OK;
  }

  static int getMellanox(Subnet subnet, EndPort at, byte[] mad) {
    int port = subnet.portAt(at, number(mad));
    if (port == Topology.NONE) {
      return Mad.INVALID_VALUE;
    }
    Rates rates = Rates.of(subnet, port, isPortZero(subnet, port, mad));
    MlnxPortInfo.FDR10_SUPPORTED.set(mad, reachesFdr10(rates.supported));
    MlnxPortInfo.FDR10_ENABLED.set(mad, reachesFdr10(rates.enabled));
    MlnxPortInfo.FDR10_ACTIVE.set(mad, rates.active.speed() == Speed.FDR10 ? 1 : 0);
    return Mad.OK;
  }

  static boolean isPortZero(Subnet subnet, int port, byte[] mad) {
    return number(mad) == 0 && subnet.cabled.onSwitch(port);
  }

  private static int stateWhileDown(Subnet subnet, int port) {
    return FaultSet.of(subnet.epoch).isDisabled(port) ? PortInfo.DISABLED : PortInfo.POLLING;
  }

  private static int reachesFdr10(LinkRate rate) {
    return rate.speed().compareTo(Speed.FDR10) >= 0 ? 1 : 0;
  }

  private static void putRates(Rates rates, byte[] mad) {
    PortInfo.WIDTH_SUPPORTED.set(mad, RateBits.upTo(RateBits.WIDTHS, rates.supported.lanes()));
    PortInfo.WIDTH_ENABLED.set(mad, RateBits.upTo(RateBits.WIDTHS, rates.enabled.lanes()));
    PortInfo.WIDTH_ACTIVE.set(mad, rates.active.widthMask());
    PortInfo.SPEED_SUPPORTED.set(mad, RateBits.upTo(RateBits.SPEEDS, rates.supported.speed()));
    PortInfo.SPEED_ENABLED.set(mad, RateBits.upTo(RateBits.SPEEDS, rates.enabled.speed()));
    PortInfo.SPEED_ACTIVE.set(mad, RateBits.activeSpeed(RateBits.SPEEDS, rates.active.speed()));
    PortInfo.EXT_SPEED_SUPPORTED.set(
        mad, RateBits.upTo(RateBits.EXT_SPEEDS, rates.supported.speed()));
    PortInfo.EXT_SPEED_ENABLED.set(mad, RateBits.upTo(RateBits.EXT_SPEEDS, rates.enabled.speed()));
    PortInfo.EXT_SPEED_ACTIVE.set(
        mad, RateBits.activeSpeed(RateBits.EXT_SPEEDS, rates.active.speed()));
  }
}
