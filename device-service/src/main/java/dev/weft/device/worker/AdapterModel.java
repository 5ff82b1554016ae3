package dev.weft.device.worker;

import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.device.ib.IbEngine;
import dev.weft.device.iwarp.IwarpEngine;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Engine;
import dev.weft.device.rc.RcTransport;
import dev.weft.kit.resource.Names;
import java.util.Locale;

/** A kind of adapter: its identity, its limits and the engine that behaves as it does. */
public enum AdapterModel {
  IB(
      "An InfiniBand channel adapter that follows the standard.",
      Model.Transport.INFINIBAND,
      Fabric.LinkLayer.INFINIBAND),
  IWARP(
      "An iWARP RNIC that follows RFC 5040, 5041 and 5044.",
      Model.Transport.IWARP,
      Fabric.LinkLayer.ETHERNET);

  private static final int MILLION = 1 << 20;

  private final String description;
  private final Model.Transport transport;
  private final Fabric.LinkLayer linkLayer;

  AdapterModel(String description, Model.Transport transport, Fabric.LinkLayer linkLayer) {
    this.description = description;
    this.transport = transport;
    this.linkLayer = linkLayer;
  }

  static AdapterModel of(Model model) {
    return valueOf(Names.idIn("models", model.getName()).toUpperCase(Locale.ROOT));
  }

  /** Describes it as the worker's hello does. */
  public Model describe() {
    return Model.newBuilder()
        .setName("models/" + id())
        .setDescription(description)
        .setTransport(transport)
        .setLinkLayer(linkLayer)
        .setLimits(
            Limits.newBuilder()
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
                .setMaxAtid(32_768))
        .build();
  }

  String id() {
    return name().toLowerCase(Locale.ROOT);
  }

  Engine newEngine(AdapterParts parts) {
    return switch (this) {
      case IB -> new IbEngine(parts);
      case IWARP -> new IwarpEngine(parts);
    };
  }
}
