package dev.weft.wire.mad;

import java.util.Arrays;

/** Subnet management packets: the header of a directed route, and each attribute's fields. */
public final class Smp {
  public static final int LID_ROUTED = 0x01;
  public static final int DIRECTED = 0x81;
  public static final int VERSION = 1;

  /** The LID of whichever port a packet reaches. */
  public static final int PERMISSIVE_LID = 0xFFFF;

  public static final MadField RETURNING = new MadField(4, 0, 1);
  public static final MadField HOP_COUNT = new MadField(7, 0, 8);
  public static final MadField DIRECTED_DLID = new MadField(34, 0, 16);
  public static final int MAX_HOPS = 63;

  /** Hop i, counted from 1, leaves by the port whose number is i bytes past this. */
  public static final int PATH = 128;

  public static final int DATA = 64;
  public static final int DATA_LENGTH = 64;

  // The attributes that are plain arrays: of UTF-8, of 16-bit keys and of port numbers.
  public static final int NODE_DESCRIPTION = 0x10;
  public static final int PKEY_TABLE = 0x16;
  public static final int LINEAR_FORWARDING_TABLE = 0x19;
  public static final int PKEYS_PER_BLOCK = 32;

  /** What a node is, and the port by which it was asked. */
  public static final class NodeInfo {
    public static final int ID = 0x11;
    public static final MadField BASE_VERSION = field(0, 0, 8);
    public static final MadField CLASS_VERSION = field(1, 0, 8);
    public static final MadField TYPE = field(2, 0, 8);
    public static final MadField PORT_COUNT = field(3, 0, 8);
    public static final MadField SYSTEM_IMAGE_GUID = field(4, 0, 64);
    public static final MadField GUID = field(12, 0, 64);
    public static final MadField PORT_GUID = field(20, 0, 64);
    public static final MadField PARTITION_CAP = field(28, 0, 16);
    public static final MadField DEVICE_ID = field(30, 0, 16);
    public static final MadField LOCAL_PORT = field(36, 0, 8);
    public static final MadField VENDOR_ID = field(37, 0, 24);

    public static final int LENGTH = 40;
    public static final int CA = 1;
    public static final int SWITCH = 2;
    public static final int ROUTER = 3;

    private NodeInfo() {}
  }

  /** The sizes of a switch's tables. */
  public static final class SwitchInfo {
    public static final int ID = 0x12;
    public static final MadField LINEAR_FDB_CAP = field(0, 0, 16);
    public static final MadField MULTICAST_FDB_CAP = field(4, 0, 16);
    public static final MadField LINEAR_FDB_TOP = field(6, 0, 16);
    public static final MadField LIFE_TIME = field(11, 0, 5);
    public static final MadField PORT_STATE_CHANGE = field(11, 5, 1);

    private SwitchInfo() {}
  }

  /** A port's addresses, states and rates. The modifier's low byte is its number. */
  public static final class PortInfo {
    public static final int ID = 0x15;
    public static final MadField M_KEY = field(0, 0, 64);
    public static final MadField GID_PREFIX = field(8, 0, 64);
    public static final MadField LID = field(16, 0, 16);
    public static final MadField SM_LID = field(18, 0, 16);
    public static final MadField CAPABILITIES = field(20, 0, 32);
    public static final MadField LOCAL_PORT = field(28, 0, 8);
    public static final MadField WIDTH_ENABLED = field(29, 0, 8);
    public static final MadField WIDTH_SUPPORTED = field(30, 0, 8);
    public static final MadField WIDTH_ACTIVE = field(31, 0, 8);
    public static final MadField SPEED_SUPPORTED = field(32, 0, 4);
    public static final MadField STATE = field(32, 4, 4);
    public static final MadField PHYSICAL_STATE = field(33, 0, 4);
    public static final MadField LINK_DOWN_DEFAULT = field(33, 4, 4);
    public static final MadField LMC = field(34, 5, 3);
    public static final MadField SPEED_ACTIVE = field(35, 0, 4);
    public static final MadField SPEED_ENABLED = field(35, 4, 4);
    public static final MadField NEIGHBOR_MTU = field(36, 0, 4);
    public static final MadField VL_CAP = field(37, 0, 4);
    public static final MadField ARBITRATION_HIGH_CAP = field(39, 0, 8);
    public static final MadField ARBITRATION_LOW_CAP = field(40, 0, 8);
    public static final MadField MTU_CAP = field(41, 4, 4);
    public static final MadField OPERATIONAL_VLS = field(43, 0, 4);
    public static final MadField GUID_CAP = field(50, 0, 8);
    public static final MadField SUBNET_TIMEOUT = field(51, 3, 5);
    public static final MadField RESPONSE_TIME = field(52, 3, 5);
    public static final MadField CAPABILITIES2 = field(60, 0, 16);
    public static final MadField EXT_SPEED_ACTIVE = field(62, 0, 4);
    public static final MadField EXT_SPEED_SUPPORTED = field(62, 4, 4);
    public static final MadField EXT_SPEED_ENABLED = field(63, 3, 5);

    // Values of STATE, and then of PHYSICAL_STATE. In a Set, 0 changes neither.
    public static final int DOWN = 1;
    public static final int ACTIVE = 4;
    public static final int POLLING = 2;
    public static final int DISABLED = 3;
    public static final int LINK_UP = 5;

    // Bits of CAPABILITIES, and then of CAPABILITIES2.
    public static final int IS_SM = 0x2;
    public static final int HAS_TRAPS = 0x8;
    public static final int HAS_SL_MAPPING = 0x40;
    public static final int HAS_SYSTEM_IMAGE_GUID = 0x800;
    public static final int HAS_EXT_SPEEDS = 0x4000;
    public static final int HAS_CAPABILITIES2 = 0x8000;
    public static final int HAS_2X = 0x10;
    public static final int HAS_HDR = 0x20;
    public static final int HAS_NDR = 0x400;

    public static final int MTU_4096 = 5;
    public static final int NO_EXT_SPEEDS = 30;

    private PortInfo() {}
  }

  /** A subnet manager's identity and state. */
  public static final class SmInfo {
    public static final int ID = 0x20;
    public static final MadField GUID = field(0, 0, 64);
    public static final MadField ACTIVITY = field(16, 0, 32);
    public static final MadField STATE = field(20, 4, 4);

    public static final int MASTER = 3;

    private SmInfo() {}
  }

  /** Mellanox's ExtendedPortInfo, which alone tells FDR10 from QDR. */
  public static final class MlnxPortInfo {
    public static final int ID = 0xFF90;
    public static final MadField FDR10_SUPPORTED = field(7, 7, 1);
    public static final MadField FDR10_ENABLED = field(11, 7, 1);
    public static final MadField FDR10_ACTIVE = field(15, 7, 1);

    private MlnxPortInfo() {}
  }

  private Smp() {}

  public static boolean isSmp(byte[] mad) {
    return Mad.CLASS.get(mad) == DIRECTED || Mad.CLASS.get(mad) == LID_ROUTED;
  }

  public static void clearData(byte[] mad) {
    Arrays.fill(mad, DATA, DATA + DATA_LENGTH, (byte) 0);
  }

  static MadField field(int offset, int bit, int width) {
    return new MadField(DATA + offset, bit, width);
  }
}
