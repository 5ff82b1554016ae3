package dev.weft.device.ib;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Transport;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.TransportPacket;

/** Joins one QP's transport to its loop and its routes, from RTR on. */
abstract class Driver implements Transport {
  final IbEngine engine;
  final QueuePair qp;

  /** The key that the QP's pkeyIndex named when it was set. Later tables do not move the QP. */
  int partition;

  boolean stopped;
  private boolean owesDrained;

  Driver(IbEngine engine, QueuePair qp) {
    this.engine = engine;
    this.qp = qp;
  }

  /** Takes an intact packet that names its QP. Says whether the QP had any use for it. */
  abstract boolean receive(int port, Envelope envelope, TransportPacket packet);

  /** Follows a change whose attributes and state the QP has just taken. */
  void follow(QpChange change) {
    if (change.partition() != 0) {
      partition = change.partition();
    }
    if (qp.state() != change.from()) {
      owesDrained = qp.state() == State.SQD && change.given().getEnSqdAsyncNotify();
    }
  }

  /** Raises SQ_DRAINED, if it was asked for and its time has come. */
  final void noteDrained() {
    if (owesDrained && qp.sends().oldestBegun() == null) {
      owesDrained = false;
      qp.raise(AsyncEvent.Type.SQ_DRAINED, "The sends that it began before SQD have finished.");
    }
  }

  @Override
  public void stop() {
    stopped = true;
  }

  @Override
  public QpAttributes current(QpAttributes set) {
    int index = Pkey.indexIn(engine.link.pkeys(set.getPort()), partition);
    return (index < 0 ? set.toBuilder().clearPkeyIndex() : set.toBuilder().setPkeyIndex(index))
        .build();
  }
}
