package dev.weft.wire.ib;

/** Omni-Path's LIDs, which have 24 bits. Those of groups are at the top, whatever the width. */
public final class OpaLid {
  public static final int FIRST_MULTICAST = 0xF0_0000;

  private static final int MULTICAST_SHIFT = FIRST_MULTICAST - LrhFraming.FIRST_MULTICAST_LID;

  private OpaLid() {}

  public static boolean isMulticast(int lid) {
    return lid >= FIRST_MULTICAST;
  }

  /** Says whether it is a unicast LID that 16 bits cannot hold. */
  public static boolean isExtended(int lid) {
    return lid >= LrhFraming.FIRST_MULTICAST_LID && !isMulticast(lid);
  }

  /** The 16-bit form of a LID that is not extended. */
  public static int narrow(int lid) {
    return isMulticast(lid) ? lid - MULTICAST_SHIFT : lid;
  }

  /** The 24-bit form of a 16-bit LID. */
  public static int widen(int lid) {
    return lid >= LrhFraming.FIRST_MULTICAST_LID ? lid + MULTICAST_SHIFT : lid;
  }
}
