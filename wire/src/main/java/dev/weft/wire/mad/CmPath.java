package dev.weft.wire.mad;

import dev.weft.wire.ib.Gid;
import dev.weft.wire.ib.OpaLid;

/**
 * The path in a REQ, as its sender sees it.
 *
 * @param rate the code that {@link #rateCode} gives
 * @param ackTimeout the code for the QPs' ACK timeout
 */
public record CmPath(
    int localLid,
    int remoteLid,
    Gid localGid,
    Gid remoteGid,
    int flowLabel,
    int rate,
    int trafficClass,
    int hopLimit,
    int serviceLevel,
    boolean subnetLocal,
    int ackTimeout) {
  /** An extended Omni-Path LID travels in place of its GID's GUID, under this OUI. */
  private static final long LID_IN_GID = 0x00066AL << 40;

  private static final int FIRST_RATE_CODE = 2;
  private static final int[] MBPS_BY_CODE = {
    2_500, 10_000, 30_000, 5_000, 20_000, 40_000, 60_000, 80_000, 120_000, 14_000, 56_000, 112_000,
    168_000, 25_000, 100_000, 200_000, 300_000, 28_000, 50_000, 400_000, 600_000, 800_000, 1_200_000
  };

  /** Returns the code of the nearest rate that has one. */
  public static int rateCode(int mbps) {
    int nearest = 0;
    for (int i = 1; i < MBPS_BY_CODE.length; i++) {
      if (Math.abs(MBPS_BY_CODE[i] - mbps) < Math.abs(MBPS_BY_CODE[nearest] - mbps)) {
        nearest = i;
      }
    }
    return FIRST_RATE_CODE + nearest;
  }

  /** Returns the rate that a code stands for, or 0 if it stands for none. */
  public static int mbpsOf(long rateCode) {
    long index = rateCode - FIRST_RATE_CODE;
    return index >= 0 && index < MBPS_BY_CODE.length ? MBPS_BY_CODE[(int) index] : 0;
  }

  static CmPath read(Fields in) {
    boolean subnetLocal = in.isSet(42, 4);
    return new CmPath(
        lidOf(in.get(0, 0, 16), in.getLong(12), subnetLocal),
        lidOf(in.get(2, 0, 16), in.getLong(28), subnetLocal),
        new Gid(in.getLong(4), in.getLong(12)),
        new Gid(in.getLong(20), in.getLong(28)),
        in.get(36, 0, 20),
        in.get(39, 2, 6),
        in.get(40, 0, 8),
        in.get(41, 0, 8),
        in.get(42, 0, 4),
        subnetLocal,
        in.get(43, 0, 5));
  }

  void write(Fields out) {
    out.put(0, 0, 16, isInGid(localLid) ? 0 : localLid)
        .put(2, 0, 16, isInGid(remoteLid) ? 0 : remoteLid)
        .putLong(4, localGid.prefix())
        .putLong(12, isInGid(localLid) ? LID_IN_GID | localLid : localGid.guid())
        .putLong(20, remoteGid.prefix())
        .putLong(28, isInGid(remoteLid) ? LID_IN_GID | remoteLid : remoteGid.guid())
        .put(36, 0, 20, flowLabel)
        .put(39, 2, 6, rate)
        .put(40, 0, 8, trafficClass)
        .put(41, 0, 8, hopLimit)
        .put(42, 0, 4, serviceLevel)
        .put(42, 4, subnetLocal)
        .put(43, 0, 5, ackTimeout);
  }

  private boolean isInGid(int lid) {
    return subnetLocal && OpaLid.isExtended(lid);
  }

  private static int lidOf(int field, long guid, boolean subnetLocal) {
    int inGid = guid >>> 24 == LID_IN_GID >>> 24 ? (int) (guid - LID_IN_GID) : 0;
    return field == 0 && subnetLocal && OpaLid.isExtended(inGid) ? inGid : field;
  }
}
