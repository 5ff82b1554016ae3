package dev.weft.device.amso1100;

import static java.util.Objects.requireNonNull;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Completion;
import dev.weft.device.rdmap.Fault;
import dev.weft.device.rdmap.FaultReports;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * Async events on their way through queue 2, and what the driver makes of each. A body is the
 * resource's type and handle, the QP's new state, and then whatever the event adds.
 */
final class Events extends FaultReports {
  private static final int QP = 1;
  private static final int ENDPOINT = 2;
  private static final int CQ = 3;

  private final Verbs verbs;
  private final Mailbox mailbox;
  private final Resources resources;
  private boolean reporting;

  Events(Verbs verbs, Mailbox mailbox, Resources resources) {
    this.verbs = verbs;
    this.mailbox = mailbox;
    this.resources = resources;
  }

  @Override
  public Completion.Status status(Fault fault) {
    Status result =
        switch (fault.memory()) {
          case null ->
              fault.site() == Fault.Site.SEND ? Status.TOTAL_LENGTH_TOO_BIG : Status.STACK_ERROR;
          case OUT_OF_BOUNDS, WRAPS -> Status.BASE_AND_BOUNDS_VIOLATION;
          default -> Status.ACCESS_VIOLATION;
        };
    return result.completion();
  }

  @Override
  public void raise(QueuePair qp, Fault fault, String message) {
    raiseFault(qp, Event.of(fault), message);
  }

  @Override
  public void raisePeerTerminate(QueuePair qp, int code, String message) {
    raiseFault(qp, Event.TERMINATE_MESSAGE_RECEIVED, message);
  }

  /**
   * Takes what any adapter would raise: here a CQ's overflow, and the end of the QPs that use it.
   */
  void reroute(AsyncEvent.Builder event, Consumer<AsyncEvent.Builder> deliver) {
    if (event.getType() == AsyncEvent.Type.CQ_ERR) {
      int handle = resources.handleOf(verbs.cqs().require(event.getResource())).number();
      mailbox.raise(Event.CQ_OVERFLOW, 0, Message.words(CQ, handle, 0), _ -> deliver.accept(event));
    } else if (event.getType() == AsyncEvent.Type.QP_FATAL && !reporting) {
      QueuePair qp = verbs.qps().require(event.getResource());
      raiseFault(qp, Event.CQ_SQ_COMPLETION_OVERFLOW, event.getMessage());
    } else {
      deliver.accept(event);
    }
  }

  void raiseOnQp(
      Event event, int result, int qpHandle, int state, byte[] more, Consumer<Message> handler) {
    mailbox.raise(event, result, Message.join(Message.words(QP, qpHandle, state), more), handler);
  }

  void raiseConnectionRequest(int listener, byte[] more, Consumer<Message> handler) {
    ByteBuffer body = Message.join(Message.words(ENDPOINT, listener, 0), more);
    mailbox.raise(Event.CONNECTION_REQUEST, 0, body, handler);
  }

  private void raiseFault(QueuePair qp, Event event, String message) {
    int handle = resources.handleOf(qp).number();
    raiseOnQp(event, 0, handle, QpStates.ERROR, new byte[0], read -> report(read, message));
  }

  /** The driver drops the events of a QP that has no connection. */
  private void report(Message event, String message) {
    QueuePair qp = requireNonNull(resources.qp(event.word(1)));
    if (!qp.connection().isEmpty()) {
      reporting = true;
      qp.raise(Event.of(event.id()).forQp(), message);
      reporting = false;
    }
  }
}
