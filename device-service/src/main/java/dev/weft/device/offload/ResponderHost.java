package dev.weft.device.offload;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.device.responder.Responders;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;

/** Gives responders the checks and the queues that a user's work gets. */
record ResponderHost(Engine engine) implements Responders.Host {
  @Override
  public void prepare(QueuePair qp) {
    engine.bindings().enterInit(qp);
  }

  @Override
  public void post(QueuePair qp, SendWr request) {
    WorkRequest work = qp.prepare(request);
    engine.checkSend(qp, work);
    qp.post(qp.sends(), work);
  }

  @Override
  public void post(QueuePair qp, RecvWr request) {
    WorkRequest work = WorkRequest.of(request, engine.parts.verbs().limits());
    engine.checkReceive(qp);
    qp.post(qp.receives(), work);
  }

  @Override
  public void abort(QueuePair qp, String why) {
    QpEvent.Builder event = QpEvent.newBuilder().setConnection(qp.connection());
    event.setKind(QpEvent.Kind.RESPONDER_FAILED).setViolation(why);
    engine.tellHost(0, DeviceMessage.newBuilder().setQpEvent(event));
  }
}
