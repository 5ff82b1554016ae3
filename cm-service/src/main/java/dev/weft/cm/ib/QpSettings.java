package dev.weft.cm.ib;

import dev.weft.api.v1.Limits;
import dev.weft.api.v1.QpAttributes;
import dev.weft.wire.mad.CmMessage.QpOffer;
import dev.weft.wire.mad.CmMessage.Req;

/** What an end offers for its QP, and the attributes that follow from the two offers. */
final class QpSettings {
  /** About a second, so that a busy machine does not pass for a dead link. */
  static final int ACK_TIMEOUT = 18;

  static final int RETRY_COUNT = 7;

  private static final int RNR_RETRY_FOR_EVER = 7;
  private static final int MIN_RNR_TIMER = 12; // 0.64 ms
  private static final int MAX_DEPTH = 255;
  private static final int MTU_OF_CODE_0 = 128;
  private static final int MAX_MTU_CODE = 5;

  private QpSettings() {}

  /** The active end offers all that its adapter can do. */
  static QpOffer offer(Limits limits, int qpn, int psn) {
    return offer(limits, qpn, psn, MAX_DEPTH, MAX_DEPTH);
  }

  /** The passive end asks for no more than the REQ allows. */
  static QpOffer answer(Limits limits, int qpn, int psn, QpOffer theirs) {
    return offer(limits, qpn, psn, theirs.initiatorDepth(), theirs.responderResources());
  }

  static QpAttributes readyToReceive(
      Req req, int peerLid, int pkeyIndex, QpOffer ours, QpOffer theirs) {
    return QpAttributes.newBuilder()
        .setPkeyIndex(pkeyIndex)
        .setDlid(peerLid)
        .setSl(req.path().serviceLevel())
        .setPathMtu(MTU_OF_CODE_0 << req.mtu())
        .setDestQpn(theirs.qpn())
        .setRqPsn(ours.startingPsn())
        .setMaxDestRdAtomic(Math.min(ours.responderResources(), theirs.initiatorDepth()))
        .setMinRnrTimer(MIN_RNR_TIMER)
        .build();
  }

  static QpAttributes readyToSend(Req req, QpOffer ours, QpOffer theirs) {
    return QpAttributes.newBuilder()
        .setSqPsn(theirs.startingPsn())
        .setTimeout(req.path().ackTimeout())
        .setRetryCnt(req.retryCount())
        .setRnrRetry(theirs.rnrRetry())
        .setMaxRdAtomic(Math.min(ours.initiatorDepth(), theirs.responderResources()))
        .build();
  }

  /** Returns the code of the largest MTU that fits in so many bytes. */
  static int mtuCode(int bytes) {
    int log2 = Integer.SIZE - 1 - Integer.numberOfLeadingZeros(bytes / MTU_OF_CODE_0);
    return Math.clamp(log2, 1, MAX_MTU_CODE);
  }

  static boolean isMtuCode(int code) {
    return code >= 1 && code <= MAX_MTU_CODE;
  }

  private static QpOffer offer(Limits limits, int qpn, int psn, int maxInbound, int maxOutbound) {
    return new QpOffer(
        qpn,
        psn,
        Math.min(limits.getMaxQpRdAtom(), maxInbound),
        Math.min(limits.getMaxQpInitRdAtom(), maxOutbound),
        RNR_RETRY_FOR_EVER);
  }
}
