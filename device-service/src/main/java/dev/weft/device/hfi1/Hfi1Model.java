package dev.weft.device.hfi1;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Hfi1Options;
import dev.weft.api.v1.Model;
import dev.weft.device.offload.GenericModels;
import dev.weft.device.packet.Profile;
import dev.weft.wire.ib.Psn;

/** What an hfi1 says of itself. */
public final class Hfi1Model {
  private static final int LINK_MTU = 10_240;
  private static final int MAX_QP_MTU = 8_192;

  private Hfi1Model() {}

  public static Model.Builder describe() {
    Model.Builder model =
        GenericModels.ib()
            .setDescription("An Intel Omni-Path host fabric interface, 100 series.")
            .setLinkLayer(Fabric.LinkLayer.OMNI_PATH)
            .addOptions("hfi1");
    model
        .getLimitsBuilder()
        .setMaxQp(32_768)
        .setMaxQpWr(16_383)
        .setMaxSge(96)
        .setMaxCq(131_071)
        .setMaxCqe(3_145_727)
        .setMaxSrq(1_024)
        .setMaxSrqWr(131_071)
        .setMaxPd(65_535)
        .setMaxAh(65_535)
        .setMaxMcastGrp(16_384)
        .setMaxMcastQpAttach(16)
        .setMaxQpRdAtom(16)
        .setMaxQpInitRdAtom(255)
        .setMaxMr(Math.min(model.getLimits().getMaxMr(), 65_536));
    return model;
  }

  static int linkMtu(Hfi1Options options) {
    return options.getMaxMtu() == 0 ? LINK_MTU : options.getMaxMtu();
  }

  /** Says whether a QP may ask for it, although it would get less. */
  static boolean isLowered(int pathMtu, Profile profile) {
    return pathMtu > profile.maxMtu()
        && (pathMtu == LINK_MTU || (pathMtu <= MAX_QP_MTU && Integer.bitCount(pathMtu) == 1));
  }

  static Profile profile(Hfi1Options options) {
    return new Profile(
        Psn.BITS_31,
        Math.min(MAX_QP_MTU, linkMtu(options)),
        Completion.Status.LOC_QP_OP_ERR,
        /* raisesRefusals= */ false);
  }
}
