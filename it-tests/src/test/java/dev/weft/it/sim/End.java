package dev.weft.it.sim;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.DeleteQpRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** One QP and its user, who tells the checkers of each post and each completion. */
final class End {
  private static final long FIRST_RECEIVE_ID = 1_000;
  private static final Set<AsyncEvent.Type> ALARMS =
      EnumSet.of(
          AsyncEvent.Type.QP_FATAL, AsyncEvent.Type.QP_REQ_ERR, AsyncEvent.Type.QP_ACCESS_ERR);

  final Host host;
  final QueuePair qp;
  final SendChecker sends;
  final Workload workload;
  final boolean sharesReceives;

  /** Ends its connection, if it has one. */
  Runnable hangUp = () -> {};

  /** Where its datagrams go. */
  SendWr destination = SendWr.getDefaultInstance();

  private final String name;
  private final Terms terms;
  private final Trace trace;

  private ReceiveChecker receives;
  private boolean destroyed;

  End(Scenario scenario, Trace trace, Terms terms, Host host, Host peerHost) {
    this.host = host;
    this.terms = terms;
    this.trace = trace;
    sharesReceives = terms.isReliable() && host.srq != null && scenario.oneIn(3);
    var request =
        CreateQpRequest.newBuilder()
            .setParent(host.entry.getName())
            .setType(terms.type)
            .setMaxSendWr(64)
            .setMaxRecvWr(64)
            .setSrq(sharesReceives ? host.srq.view().getName() : "")
            .build();
    qp = host.change(request, () -> host.verbs.createQp(request));
    name = host.id + "/" + qp.qpn();
    sends = new SendChecker(name, terms, host.memory, peerHost.memory);
    workload = new Workload(scenario, host, peerHost, qp.view());
  }

  void pairWith(End peer) {
    receives =
        new ReceiveChecker(
            name, terms, host.memory, peer.sends, sharesReceives ? host.sharedReceives : null);
    host.ends.add(this);
  }

  void modify(Qp.State state, QpAttributes.Builder attributes) {
    trace.note(name, "moves to " + state, attributes);
    host.engine.modify(qp, state, attributes.build());
  }

  /** InfiniBand's transport flushes what is posted in ERR, and holds what is posted in SQD. */
  boolean takesSends() {
    return !destroyed && (terms.iwarp ? qp.state() == Qp.State.RTS : !qp.isIdle());
  }

  boolean takesReceives() {
    return sharesReceives
        || (!destroyed
            && (!terms.iwarp || qp.state() == Qp.State.INIT || qp.state() == Qp.State.RTS));
  }

  boolean isIn(Qp.State state) {
    return !destroyed && qp.state() == state;
  }

  void post(Request request) {
    SendWr wr = request.wr().toBuilder().mergeFrom(destination).build();
    trace.note(name, request.isSound() ? "posts" : "posts, with " + request.mistake() + ",", wr);
    WorkRequest work = qp.prepare(wr);
    host.engine.checkSend(qp, work);
    sends.posted(request);
    qp.post(qp.sends(), work);
    poll();
  }

  void postReceive(List<Sge> buffer) {
    if (!takesReceives()) {
      return;
    }
    RecvWr wr =
        RecvWr.newBuilder()
            .setWrId(FIRST_RECEIVE_ID + host.receivesPosted++)
            .addAllSges(buffer)
            .build();
    trace.note(name, "posts receive", wr);
    receives.posted(wr);
    if (sharesReceives) {
      host.srq.post(wr);
    } else {
      WorkRequest work = qp.prepare(wr);
      host.engine.checkReceive(qp);
      qp.post(qp.receives(), work);
      poll();
    }
  }

  void poll() {
    if (destroyed || qp.sends().cq().pending() == 0) {
      return;
    }
    var answer = new CompletableFuture<List<Completion>>();
    qp.sends().cq().poll(Integer.MAX_VALUE, answer);
    for (Completion completion : answer.join()) {
      trace.note(name, "polls", completion);
      if (completion.getWrId() >= FIRST_RECEIVE_ID) {
        receives.completed(completion);
      } else {
        sends.completed(completion);
      }
    }
  }

  void fail() {
    if (!destroyed && (!terms.iwarp || qp.isIdle() || qp.state() == Qp.State.RTS)) {
      terms.mayFail = true;
      modify(Qp.State.ERR, QpAttributes.newBuilder());
      poll();
    }
  }

  void destroy() {
    if (!destroyed) {
      poll();
      trace.note(name, "is destroyed", "");
      terms.mayFail = true;
      destroyed = true;
      host.change(
          DeleteQpRequest.newBuilder().setName(qp.name()).setForce(true).build(),
          () -> {
            host.verbs.deleteQp(qp, true);
            return true;
          });
    }
  }

  /** The faults have stopped, and all is quiet. */
  void checkFinished() {
    if (!destroyed) {
      sends.checkFinished();
    }
    Broken.unless(
        terms.excuseFailure() || qp.state() == Qp.State.RTS,
        "%s is in %s, for no reason: %s",
        name,
        qp.state(),
        qp.view().getStateReason());
    boolean excused =
        terms.mistaken || (terms.mayFail && host.tidRdma().getCounters().getDataTimeouts() > 0);
    for (AsyncEvent event : host.verbs.events().recent()) {
      Broken.unless(
          excused || !event.getResource().equals(qp.name()) || !ALARMS.contains(event.getType()),
          "%s raises %s, for no reason: %s",
          name,
          event.getType(),
          event.getMessage());
    }
  }

  /** Both ends have been checked as finished. */
  void checkDelivered() {
    receives.checkDelivered();
    sends.settle();
  }

  /** Its user is about to end its connection. */
  void excuse() {
    terms.mayFail = true;
  }

  /** Flushes what is left, and deletes the QP. */
  void close() {
    if (!destroyed) {
      fail();
      receives.checkFlushed();
    }
    receives.settle();
    destroy();
  }
}
