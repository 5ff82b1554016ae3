package dev.weft.cm.ib;

import dev.weft.api.v1.Access;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.wire.mad.CmMessage.QpOffer;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.RejectReason;

/** What an end asks for, what the two ends agree on, and the QP attributes that follow. */
final class QpSettings {
  private static final IbParameters DEFAULTS =
      IbParameters.newBuilder()
          .setRetryCount(7)
          .setRnrRetryCount(7) // For ever.
          .setAckTimeout(18) // About a second, so that a busy machine is not taken for a dead link.
          .setMinRnrTimer(12) // 0.64 ms
          .setCmTimeout(18)
          .setCmRetries(15)
          .build();
  private static final int MAX_DEPTH = 255;
  private static final int MTU_OF_CODE_0 = 128;
  private static final int MAX_MTU_CODE = 6; // Omni-Path's 8,192 bytes.

  private QpSettings() {}

  /** Unless its user says otherwise, the active end offers all that its adapter can do. */
  static IbParameters ofConnect(Limits limits, IbParameters chosen) {
    return defaults(limits, chosen.getQpType()).mergeFrom(chosen).build();
  }

  /** The passive end follows the REQ unless its user says otherwise, and never goes deeper. */
  static IbParameters ofAccept(Limits limits, IbParameters chosen, IbParameters req) {
    IbParameters.Builder ours =
        defaults(limits, req.getQpType())
            .setRetryCount(req.getRetryCount())
            .setAckTimeout(req.getAckTimeout())
            .setCmTimeout(req.getCmTimeout())
            .setCmRetries(req.getCmRetries())
            .mergeFrom(chosen)
            .setQpType(req.getQpType());
    return fitDepths(ours, req).build();
  }

  static IbParameters agree(IbParameters ours, IbParameters theirs) {
    return fitDepths(ours.toBuilder(), theirs).setRnrRetryCount(theirs.getRnrRetryCount()).build();
  }

  static IbParameters askedIn(Req req) {
    return askedIn(req.qp()).toBuilder()
        .setQpType(typeOf(req))
        .setRetryCount(req.retryCount())
        .setAckTimeout(req.path().ackTimeout())
        .setCmTimeout(req.patience().localTimeout())
        .setCmRetries(req.patience().maxRetries())
        .build();
  }

  static IbParameters askedIn(QpOffer offer) {
    return IbParameters.newBuilder()
        .setResponderResources(offer.responderResources())
        .setInitiatorDepth(offer.initiatorDepth())
        .setRnrRetryCount(offer.rnrRetry())
        .build();
  }

  /** Returns TYPE_UNSPECIFIED for a transport that no adapter here has. */
  static Qp.Type typeOf(Req req) {
    return switch (req.transport()) {
      case Req.TRANSPORT_RC -> Qp.Type.RC;
      case Req.TRANSPORT_UC -> Qp.Type.UC;
      default -> Qp.Type.TYPE_UNSPECIFIED;
    };
  }

  /** Only an RC QP with a receive queue of its own gives credits. */
  static QpOffer offer(IbParameters ours, int qpn, int psn, boolean srq) {
    boolean reliable = ours.getQpType() == Qp.Type.RC;
    return new QpOffer(
        qpn,
        psn,
        reliable ? ours.getResponderResources() : 0,
        reliable ? ours.getInitiatorDepth() : 0,
        ours.getRnrRetryCount(),
        /* flowControl= */ reliable && !srq,
        srq);
  }

  /** Completes an address vector. */
  static QpAttributes readyToReceive(
      QpAttributes.Builder vector, IbParameters agreed, int mtuCode, QpOffer ours, QpOffer theirs) {
    vector
        .setPathMtu(MTU_OF_CODE_0 << mtuCode)
        .setDestQpn(theirs.qpn())
        .setRqPsn(ours.startingPsn());
    vector.getAccessBuilder().addFlags(Access.Flag.REMOTE_WRITE);
    if (agreed.getResponderResources() > 0) {
      vector
          .getAccessBuilder()
          .addFlags(Access.Flag.REMOTE_READ)
          .addFlags(Access.Flag.REMOTE_ATOMIC);
    }
    if (agreed.getQpType() == Qp.Type.RC) {
      vector
          .setMaxDestRdAtomic(agreed.getResponderResources())
          .setMinRnrTimer(agreed.getMinRnrTimer());
    }
    return vector.build();
  }

  static QpAttributes readyToSend(IbParameters agreed, QpOffer theirs) {
    var attributes = QpAttributes.newBuilder().setSqPsn(theirs.startingPsn());
    if (agreed.getQpType() == Qp.Type.RC) {
      attributes
          .setTimeout(agreed.getAckTimeout())
          .setRetryCnt(agreed.getRetryCount())
          .setRnrRetry(agreed.getRnrRetryCount())
          .setMaxRdAtomic(agreed.getInitiatorDepth());
    }
    return attributes.build();
  }

  /** Returns the code of the largest MTU that fits in so many bytes. */
  static int mtuCode(int bytes) {
    int log2 = Integer.SIZE - 1 - Integer.numberOfLeadingZeros(bytes / MTU_OF_CODE_0);
    return Math.clamp(log2, 1, MAX_MTU_CODE);
  }

  /** What a REJ 26 adds: the largest MTU that would do, in its first four bits. */
  static byte[] mtuInfo(int maxMtu) {
    return new byte[] {(byte) (mtuCode(maxMtu) << 4)};
  }

  /** Returns the code of the MTU that a REJ asks for instead, or 0. */
  static int mtuAskedIn(Rej rej) {
    boolean asks = rej.reason() == RejectReason.INVALID_MTU.code() && rej.info().length > 0;
    return asks ? Byte.toUnsignedInt(rej.info()[0]) >> 4 : 0;
  }

  static boolean fits(int code, int maxMtu) {
    return code >= 1 && code <= mtuCode(maxMtu);
  }

  private static IbParameters.Builder defaults(Limits limits, Qp.Type type) {
    return DEFAULTS.toBuilder()
        .setQpType(type)
        .setResponderResources(Math.min(limits.getMaxQpRdAtom(), MAX_DEPTH))
        .setInitiatorDepth(Math.min(limits.getMaxQpInitRdAtom(), MAX_DEPTH));
  }

  /** One side's responder resources bound the other's initiator depth. UC has neither. */
  private static IbParameters.Builder fitDepths(IbParameters.Builder ours, IbParameters theirs) {
    if (ours.getQpType() != Qp.Type.RC) {
      return ours.setResponderResources(0).setInitiatorDepth(0);
    }
    return ours.setResponderResources(
            Math.min(ours.getResponderResources(), theirs.getInitiatorDepth()))
        .setInitiatorDepth(Math.min(ours.getInitiatorDepth(), theirs.getResponderResources()));
  }
}
