package dev.weft.wire.mad;

/** Subnet administration: the header, and the fields of a MAD's first record. */
public final class Sa {
  public static final int CLASS = 0x03;
  public static final int VERSION = 2;
  public static final int DATA = 56;

  public static final int NO_RECORDS = 0x300;
  public static final int TOO_MANY_RECORDS = 0x400;

  /** A record's length, in units of 8 bytes. */
  private static final MadField ATTRIBUTE_OFFSET = new MadField(44, 0, 16);

  /** Which of a record's components a query gives. */
  public static final MadField COMPONENT_MASK = new MadField(48, 0, 64);

  private static final MadField RMPP_HEADER = new MadField(24, 0, 64);
  private static final MadField RMPP_PAYLOAD_LENGTH = new MadField(32, 0, 32);
  private static final int RMPP_PAYLOAD = 36;

  /** Version 1, DATA, active, first and last, segment 1. */
  private static final long ONLY_SEGMENT = 0x0101_0700_0000_0001L;

  /** An end port's LID, then its NodeInfo and its NodeDescription. */
  public static final class NodeRecord {
    public static final int ID = 0x11;
    public static final MadField LID = field(0, 0, 16);
    public static final MadField TYPE = field(6, 0, 8);
    public static final MadField SYSTEM_IMAGE_GUID = field(8, 0, 64);
    public static final MadField GUID = field(16, 0, 64);
    public static final MadField PORT_GUID = field(24, 0, 64);

    public static final int LENGTH = 112;
    public static final int NODE_INFO = DATA + 4;
    public static final int DESCRIPTION = DATA + 44;

    // Bits of the component mask.
    public static final int BY_LID = 0x1;
    public static final int BY_TYPE = 0x10;
    public static final int BY_SYSTEM_IMAGE_GUID = 0x40;
    public static final int BY_GUID = 0x80;
    public static final int BY_PORT_GUID = 0x100;

    private NodeRecord() {}
  }

  /** How to send from one end port to another. */
  public static final class PathRecord {
    public static final int ID = 0x35;
    public static final MadField DGID_PREFIX = field(8, 0, 64);
    public static final MadField DGID_GUID = field(16, 0, 64);
    public static final MadField SGID_PREFIX = field(24, 0, 64);
    public static final MadField SGID_GUID = field(32, 0, 64);
    public static final MadField DLID = field(40, 0, 16);
    public static final MadField SLID = field(42, 0, 16);
    public static final MadField REVERSIBLE = field(49, 0, 1);
    public static final MadField PKEY = field(50, 0, 16);
    public static final MadField SL = field(53, 4, 4);
    public static final MadField MTU = field(54, 0, 8);
    public static final MadField RATE = field(55, 0, 8);
    public static final MadField PACKET_LIFE = field(56, 0, 8);

    public static final int LENGTH = 64;

    /** The selector in the top bits of MTU, RATE and PACKET_LIFE. */
    public static final int EXACTLY = 0x80;

    // Bits of the component mask.
    public static final int BY_DGID = 0x4;
    public static final int BY_SGID = 0x8;
    public static final int BY_DLID = 0x10;
    public static final int BY_SLID = 0x20;
    public static final int BY_PKEY = 0x2000;

    private PathRecord() {}
  }

  private Sa() {}

  /** Makes a MAD the only segment of a table, and returns its length. */
  public static int putTableHeader(byte[] mad, int recordLength, int records) {
    int length = DATA + recordLength * records;
    RMPP_HEADER.set(mad, ONLY_SEGMENT);
    RMPP_PAYLOAD_LENGTH.set(mad, length - RMPP_PAYLOAD);
    ATTRIBUTE_OFFSET.set(mad, recordLength / Long.BYTES);
    return length;
  }

  private static MadField field(int offset, int bit, int width) {
    return new MadField(DATA + offset, bit, width);
  }
}
