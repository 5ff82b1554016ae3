package dev.weft.wire.mad;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The SMP attributes that a subnet manager sets. */
public enum Settable {
  SWITCH_INFO(Smp.SwitchInfo.ID),
  PORT_INFO(Smp.PortInfo.ID),
  PKEY_TABLE(Smp.PKEY_TABLE),
  SL_TO_VL_TABLE(0x17),
  VL_ARBITRATION_TABLE(0x18),
  LINEAR_FORWARDING_TABLE(Smp.LINEAR_FORWARDING_TABLE),
  MULTICAST_FORWARDING_TABLE(0x1B);

  private static final List<MadField> OF_SWITCH =
      List.of(
          Smp.SwitchInfo.LINEAR_FDB_TOP,
          Smp.field(8, 0, 24), // The default ports.
          Smp.SwitchInfo.LIFE_TIME,
          Smp.field(18, 0, 16)); // MulticastFDBTop.
  private static final List<MadField> OF_PORT =
      List.of(
          Smp.PortInfo.M_KEY,
          Smp.PortInfo.GID_PREFIX,
          Smp.PortInfo.SM_LID,
          Smp.field(26, 0, 16), // M_KeyLeasePeriod.
          Smp.field(34, 0, 2), // M_KeyProtectBits.
          Smp.field(36, 0, 8), // NeighborMTU and MasterSMSL.
          Smp.field(38, 0, 8), // VLHighLimit.
          Smp.field(42, 0, 16), // Head-of-queue limits, OperationalVLs and enforcement.
          Smp.PortInfo.SUBNET_TIMEOUT,
          Smp.field(53, 0, 8)); // The error thresholds.

  private final int id;

  Settable(int id) {
    this.id = id;
  }

  public static @Nullable Settable withId(int id) {
    for (Settable attribute : values()) {
      if (attribute.id == id) {
        return attribute;
      }
    }
    return null;
  }

  /** Copies between two MADs the fields that simply keep what was last set. */
  public void copySettings(byte[] from, byte[] to) {
    switch (this) {
      case SWITCH_INFO -> OF_SWITCH.forEach(field -> field.set(to, field.getLong(from)));
      case PORT_INFO -> OF_PORT.forEach(field -> field.set(to, field.getLong(from)));
      default -> System.arraycopy(from, Smp.DATA, to, Smp.DATA, Smp.DATA_LENGTH);
    }
  }
}
