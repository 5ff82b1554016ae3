package dev.weft.device.offload;

import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.rc.RcTransport;

/** The models that follow the standards. Each model of real hardware starts from one of them. */
public final class GenericModels {
  private static final int MILLION = 1 << 20;

  private GenericModels() {}

  public static Model.Builder ib() {
    return Model.newBuilder()
        .setDescription("An InfiniBand channel adapter that follows the standard.")
        .setTransport(Model.Transport.INFINIBAND)
        .setLinkLayer(Fabric.LinkLayer.INFINIBAND)
        .setLimits(limits());
  }

  public static Model.Builder iwarp() {
    return Model.newBuilder()
        .setDescription("An iWARP RNIC that follows RFC 5040, 5041 and 5044.")
        .setTransport(Model.Transport.IWARP)
        .setLinkLayer(Fabric.LinkLayer.ETHERNET)
        .setLimits(limits());
  }

  private static Limits.Builder limits() {
    return Limits.newBuilder()
        .setMaxQp(MILLION)
        .setMaxQpWr(65_536)
        .setMaxSge(32)
        .setMaxCq(2 * MILLION)
        .setMaxCqe(4 * MILLION)
        .setMaxMr(RegionFiles.MAX_REGIONS)
        .setMaxMrSize(1L << 40)
        .setMaxPd(65_536)
        .setMaxQpRdAtom(128)
        .setMaxQpInitRdAtom(128)
        .setMaxMsgSize(RcTransport.MAX_MESSAGE_BYTES)
        // TIDs and STIDs together stay under the 64,512 ports that an adapter picks from.
        .setMaxTid(57_344)
        .setMaxStid(4_096)
        .setMaxAtid(32_768);
  }
}
