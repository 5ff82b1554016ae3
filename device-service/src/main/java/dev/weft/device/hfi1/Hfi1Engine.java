package dev.weft.device.hfi1;

import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.ib.IbEngine;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.packet.Profile;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.OpaFraming;

/** An hfi1 and its driver. */
public final class Hfi1Engine extends IbEngine {
  private final Profile profile;

  public Hfi1Engine(AdapterParts parts) {
    this(parts, Hfi1Model.profile(parts.entry().getOptions().getHfi1()));
  }

  private Hfi1Engine(AdapterParts parts, Profile profile) {
    super(parts, new OpaLinkLayer(parts, new OpaFraming()), profile);
    this.profile = profile;
  }

  @Override
  public void modify(QueuePair qp, Qp.State target, QpAttributes attributes) {
    super.modify(
        qp,
        target,
        Hfi1Model.isLowered(attributes.getPathMtu(), profile)
            ? attributes.toBuilder().setPathMtu(profile.maxMtu()).build()
            : attributes);
  }
}
