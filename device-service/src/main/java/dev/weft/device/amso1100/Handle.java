package dev.weft.device.amso1100;

import dev.weft.api.v1.Amso1100.Request;

/**
 * The firmware's name for an object. A CQ's is its queue index, and a QP's that of its send queue.
 *
 * @param receiveQueue a QP's other queue index, and otherwise 0
 */
record Handle(Kind kind, int number, int receiveQueue) {
  enum Kind {
    CQ(Request.CQ_DESTROY),
    QP(Request.QP_DESTROY),
    MR(Request.STAG_DEALLOC);

    final Request destroy;

    Kind(Request destroy) {
      this.destroy = destroy;
    }
  }
}
