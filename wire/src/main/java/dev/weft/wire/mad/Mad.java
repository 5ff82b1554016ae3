package dev.weft.wire.mad;

import dev.weft.wire.ib.Gid;
import java.util.Arrays;

/** The fields of a {@link MadHeader} for work in place, and the values that classes share. */
public final class Mad {
  public static final MadField BASE_VERSION = new MadField(0, 0, 8);
  public static final MadField CLASS = new MadField(1, 0, 8);
  public static final MadField CLASS_VERSION = new MadField(2, 0, 8);
  public static final MadField IS_RESPONSE = new MadField(3, 0, 1);
  public static final MadField METHOD = new MadField(3, 1, 7);

  /** Without its top bit, which is a directed route's direction. */
  public static final MadField STATUS = new MadField(4, 1, 15);

  public static final MadField ATTRIBUTE = new MadField(16, 0, 16);
  public static final MadField MODIFIER = new MadField(20, 0, 32);

  public static final int GET = 0x01;
  public static final int SET = 0x02;
  public static final int GET_TABLE = 0x12;

  public static final int OK = 0;
  public static final int BAD_VERSION = 0x04;
  public static final int UNSUPPORTED_METHOD = 0x08;
  public static final int UNSUPPORTED_ATTRIBUTE = 0x0C;
  public static final int INVALID_VALUE = 0x1C;

  /** The attribute by which a general service tells what it can do. */
  public static final int CLASS_PORT_INFO = 0x01;

  /** The default subnet prefix of a GID. */
  public static final long LINK_LOCAL_PREFIX = Gid.LINK_LOCAL_PREFIX;

  /** About a second: 4.096 microseconds times two to this power. */
  public static final int RESPONSE_TIME = 18;

  private Mad() {}

  /** Writes a ClassPortInfo that redirects nothing, at the start of a class's data. */
  public static void putClassPortInfo(byte[] mad, int data, int capabilities) {
    Arrays.fill(mad, data, mad.length, (byte) 0);
    new MadField(data, 0, 8).set(mad, BASE_VERSION.get(mad));
    new MadField(data + 1, 0, 8).set(mad, CLASS_VERSION.get(mad));
    new MadField(data + 2, 0, 16).set(mad, capabilities);
    new MadField(data + 7, 3, 5).set(mad, RESPONSE_TIME);
  }
}
