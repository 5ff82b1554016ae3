package dev.weft.device.cxgb3;

import dev.weft.api.v1.Cxgb3Options;
import dev.weft.api.v1.Model;
import dev.weft.device.offload.GenericModels;
import dev.weft.kit.directory.T3Options;

/** What a T3 says of itself. */
public final class Cxgb3Model {
  private Cxgb3Model() {}

  public static Model.Builder describe() {
    Model.Builder model =
        GenericModels.iwarp()
            .setDescription("A Chelsio T3, with its TID tables, L2T and CPL demultiplexer.")
            .addOptions("cxgb3");
    model
        .getLimitsBuilder()
        .setMaxQp(32_736)
        .setMaxQpWr(1_023)
        .setMaxSge(4)
        .setMaxInlineData(64)
        .setMaxCq(32_767)
        .setMaxCqe(65_536)
        .setMaxPd(32_767)
        .setMaxMr(Math.min(32_768, model.getLimits().getMaxMr()))
        .setMaxMrSize(1L << 32)
        .setMaxQpRdAtom(8)
        .setMaxQpInitRdAtom(8)
        .mergeFrom(T3Options.tables(Cxgb3Options.getDefaultInstance()));
    model
        .getMpaBuilder()
        .setMaxRevision(1)
        .setMaxPrivateData(255) // Its driver keeps the length in 8 bits.
        .getDefaultsBuilder()
        .setRevision(1)
        .setPeerToPeer(false)
        .clearRtr();
    return model;
  }
}
