package dev.weft.device.offload;

import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.mad.PortSpace;

/** Readies the UD QPs of SIDR. One serves any number of peers, so nothing holds it. */
final class DatagramQps {
  private DatagramQps() {}

  /** A restart leaves a listener's QP in ERR. This takes it back to INIT, as it was. */
  static void revive(Engine engine, QueuePair qp) {
    QpAttributes was = qp.attributes();
    if (qp.type() == Qp.Type.UD && qp.state() == Qp.State.ERR) {
      var init =
          QpAttributes.newBuilder()
              .setPort(was.getPort())
              .setPkeyIndex(was.getPkeyIndex())
              .setQkey(was.getQkey());
      engine.modify(qp, Qp.State.RESET, QpAttributes.getDefaultInstance());
      engine.modify(qp, Qp.State.INIT, init.build());
    }
  }

  /** Takes a QP to RTS. One that has left RESET keeps its partition and its Q_Key. */
  static void ready(Engine engine, QueuePair qp, int pkeyIndex) {
    if (qp.type() != Qp.Type.UD) {
      throw Errors.invalid(
          "INVALID_QP_TYPE",
          "%s is %s, but a datagram service needs UD. Use another QP."
              .formatted(qp.name(), qp.type()));
    }
    if (qp.state() == Qp.State.ERR) {
      throw Errors.wrongState(qp.name() + " is in ERR. Reset it with :modify, or use another.");
    }
    if (qp.state() == Qp.State.RESET) {
      QpAttributes.Builder init = engine.initAttributes().toBuilder();
      engine.modify(
          qp, Qp.State.INIT, init.setPkeyIndex(pkeyIndex).setQkey(PortSpace.UDP_QKEY).build());
    }
    if (qp.state() == Qp.State.INIT) {
      engine.modify(qp, Qp.State.RTR, QpAttributes.getDefaultInstance());
    }
    if (qp.state() == Qp.State.RTR) {
      engine.modify(qp, Qp.State.RTS, QpAttributes.newBuilder().setSqPsn(0).build());
    }
  }
}
