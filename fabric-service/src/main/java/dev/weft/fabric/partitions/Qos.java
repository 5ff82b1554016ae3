package dev.weft.fabric.partitions;

import dev.weft.api.v1.Partition;
import dev.weft.kit.error.ApiException;

/** What a partition's paths allow. A limit of 0 is none. */
public record Qos(int mtuLimit, int rateLimitMbps, int serviceLevel) {
  public static final Qos NONE = new Qos(0, 0, 0);

  private static final double MBPS_PER_GBPS = 1_000;
  private static final double MAX_GBPS = 10_000;
  private static final int MTU_OF_CODE_0 = 128;

  public static Qos read(Partition.Qos given) {
    double gbps = given.getRateLimitGbps();
    if (gbps != 0 && !(gbps >= 1 / MBPS_PER_GBPS && gbps <= MAX_GBPS)) {
      throw ApiException.invalidArgument(
          "INVALID_QOS",
          "qos.rateLimitGbps is "
              + gbps
              + ". Use a number from 0.001 to 10000, or 0 for no limit.");
    }
    return new Qos(
        given.getMtuLimit(), (int) Math.round(gbps * MBPS_PER_GBPS), given.getServiceLevel());
  }

  /** InfiniBand's code for an MTU in bytes. */
  public static int mtuCode(int mtu) {
    return Integer.numberOfTrailingZeros(mtu / MTU_OF_CODE_0);
  }

  static int mtuOfCode(int code) {
    return MTU_OF_CODE_0 << code;
  }

  public Partition.Qos view() {
    return Partition.Qos.newBuilder()
        .setMtuLimit(mtuLimit)
        .setRateLimitGbps(rateLimitMbps / MBPS_PER_GBPS)
        .setServiceLevel(serviceLevel)
        .build();
  }

  public int mtuWithin(int mtu) {
    return mtuLimit == 0 ? mtu : Math.min(mtu, mtuLimit);
  }

  public int rateWithin(int mbps) {
    return rateLimitMbps == 0 ? mbps : Math.min(mbps, rateLimitMbps);
  }
}
