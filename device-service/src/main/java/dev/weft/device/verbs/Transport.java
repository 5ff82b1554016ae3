package dev.weft.device.verbs;

import dev.weft.api.v1.QpAttributes;

/** What carries out a QP's work while it is in service. */
public interface Transport {
  /** Says that the send queue has new work. */
  void doorbell();

  /** Says that the QP has left service. The transport must not touch it again. */
  void stop();

  /** Brings up to date those of the QP's attributes that follow the fabric. */
  default QpAttributes current(QpAttributes set) {
    return set;
  }
}
