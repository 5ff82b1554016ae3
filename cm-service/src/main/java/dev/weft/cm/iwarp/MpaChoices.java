package dev.weft.cm.iwarp;

import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.MpaProfile;
import dev.weft.api.v1.QpAttributes;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.mpa.MpaFrame.Enhanced;

/** Checks and combines what users choose for MPA. */
final class MpaChoices {
  private MpaChoices() {}

  /** Refuses what the adapter cannot do. */
  static void check(Model model, Mpa chosen) {
    MpaProfile profile = model.getMpa();
    if (chosen.getRevision() > profile.getMaxRevision()) {
      throw invalid("revision is %d, but %s speaks only 1.", chosen.getRevision(), model.getName());
    }
    if (profile.getMaxRevision() < 2 && (chosen.getPeerToPeer() || chosen.getRtrCount() > 0)) {
      throw invalid("peerToPeer and mpa.rtr need revision 2, which %s lacks.", model.getName());
    }
    if (!profile.getDefaults().getRtrList().containsAll(chosen.getRtrList())) {
      throw invalid(
          "rtr takes only %s on %s.", profile.getDefaults().getRtrList(), model.getName());
    }
    if (chosen.getPeerToPeer() && chosen.getRevision() == 1) {
      throw invalid("peerToPeer needs revision 2. Leave one of the two out.");
    }
    if (profile.getNeedsPeerToPeer()
        && chosen.getRevision() == 2
        && chosen.hasPeerToPeer()
        && !chosen.getPeerToPeer()) {
      throw invalid("peerToPeer must be on for revision 2 on %s.", model.getName());
    }
    if (chosen.getMarkers() && profile.getLacksInboundMarkers()) {
      throw invalid("markers must be off: %s cannot receive them.", model.getName());
    }
    checkDepths(model.getLimits(), chosen);
  }

  static void checkDepths(Limits limits, Mpa chosen) {
    checkDepth("ird", chosen.getIrd(), limits.getMaxQpRdAtom());
    checkDepth("ord", chosen.getOrd(), limits.getMaxQpInitRdAtom());
  }

  /** The revision that a connect starts with. */
  static int revision(MpaProfile profile, Mpa chosen) {
    if (chosen.hasRevision()) {
      return chosen.getRevision();
    }
    return chosen.getPeerToPeer() ? 2 : profile.getDefaults().getRevision();
  }

  /** Returns the first choices, filled in from the second. */
  static Mpa over(Mpa first, Mpa second) {
    Mpa.Builder merged = second.toBuilder();
    if (first.getRtrCount() > 0) {
      merged.clearRtr();
    }
    return merged.mergeFrom(first).build();
  }

  /** The depths that a QP has been given. */
  static Mpa of(QpAttributes qp) {
    Mpa.Builder depths = Mpa.newBuilder();
    if (qp.hasMaxDestRdAtomic()) {
      depths.setIrd(qp.getMaxDestRdAtomic());
    }
    if (qp.hasMaxRdAtomic()) {
      depths.setOrd(qp.getMaxRdAtomic());
    }
    return depths.build();
  }

  private static void checkDepth(String field, int depth, int limit) {
    if (depth > limit && depth != Enhanced.UNSETTLED) {
      throw invalid("%s is %d, but this adapter allows at most %d.", field, depth, limit);
    }
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static ApiException invalid(String format, Object... values) {
    return ApiException.invalidArgument("INVALID_MPA", "mpa." + format.formatted(values))
        .withErrno("EINVAL");
  }
}
