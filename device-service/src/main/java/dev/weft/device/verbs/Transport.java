package dev.weft.device.verbs;

/** What carries out a QP's work while it is in service. */
public interface Transport {
  /** Says that the send queue has new work. */
  void doorbell();

  /** Says that the QP has left service. The transport must not touch it again. */
  void stop();
}
