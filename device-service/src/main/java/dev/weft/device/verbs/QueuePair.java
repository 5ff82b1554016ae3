package dev.weft.device.verbs;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.device.memory.DomainMemory;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.meters.TransportCounter;
import dev.weft.kit.limit.Footprint;
import dev.weft.wire.ib.Gid;
import org.jspecify.annotations.Nullable;

/** A queue pair's state and queues. Which changes are legal is up to its adapter's engine. */
public final class QueuePair {
  /** What is fixed about a QP. Its PD, CQs and SRQ (empty if none) are given by id. */
  record Shape(
      String id,
      int qpn,
      Qp.Type type,
      String pd,
      String sendCq,
      String recvCq,
      String srq,
      int maxSendWr,
      int maxRecvWr,
      int maxInlineData) {}

  final Shape shape;
  final ProtectionDomain pd;
  final @Nullable SharedReceiveQueue srq;
  State state = State.RESET;
  String stateReason = "";

  /** Work was queued while it was idle, so even in RESET a restart may have lost some. */
  boolean posted;

  String madeFor = "";
  boolean deleted;

  /** It has left RESET, and so is counted with its attributes and its transport. */
  boolean used;

  final Verbs verbs;
  private final WorkQueue sends;
  private final WorkQueue receives;
  private QpAttributes attributes = QpAttributes.getDefaultInstance();
  private int rights;
  private String connection = "";
  private @Nullable Transport transport;

  QueuePair(Verbs verbs, Shape shape) {
    this.verbs = verbs;
    this.shape = shape;
    pd = verbs.pds().require(shape.pd);
    srq = shape.srq.isEmpty() ? null : verbs.srqs().require(shape.srq);
    sends = new WorkQueue(this, verbs.cqs().require(shape.sendCq), shape.maxSendWr);
    receives = new WorkQueue(this, verbs.cqs().require(shape.recvCq), shape.maxRecvWr);
  }

  public String name() {
    return verbs.qps().nameOf(shape.id);
  }

  public int qpn() {
    return shape.qpn;
  }

  public Qp.Type type() {
    return shape.type;
  }

  public State state() {
    return state;
  }

  /** Says whether it is in RESET or INIT, which iWARP calls Idle. */
  public boolean isIdle() {
    return state == State.RESET || state == State.INIT;
  }

  public QpAttributes attributes() {
    return attributes;
  }

  /** Says whether its access flags give a peer this one of the {@link Rights}. */
  public boolean allows(int right) {
    return (rights & right) != 0;
  }

  public ProtectionDomain pd() {
    return pd;
  }

  public DomainMemory memory() {
    return pd.memory;
  }

  public boolean hasSrq() {
    return srq != null;
  }

  public WorkQueue sends() {
    return sends;
  }

  public WorkQueue receives() {
    return receives;
  }

  /**
   * Returns the request that its transport may begin now, if any. It keeps fences, and carries out
   * local requests itself, so the QP may be in ERR when it returns.
   */
  public @Nullable WorkRequest nextSend() {
    WorkRequest fresh;
    while ((fresh = sends.fresh()) != null && fresh.operation.isLocal()) {
      if (!fresh.equals(sends.oldest())) {
        return null;
      }
      MemoryFault fault = fresh.changeKey(pd.memory);
      if (fault == null) {
        sends.succeed(0);
      } else {
        sends.fail(fresh, Completion.Status.MW_BIND_ERR);
        String why = fault == MemoryFault.NO_RIGHT ? "the region is still valid" : fault.words();
        fail("Its " + fresh.describe() + " failed: " + why + ".");
      }
    }
    return fresh == null || sends.holdsBack(fresh) ? null : fresh;
  }

  /**
   * Returns the receive for the message that is arriving, if there is one. It is the oldest of
   * {@link #receives} from then until it completes there.
   */
  public @Nullable WorkRequest nextReceive() {
    WorkRequest taken = srq != null && receives.oldest() == null ? srq.take() : null;
    if (taken != null) {
      receives.append(taken);
    }
    return receives.oldest();
  }

  /** How many messages it has receives for, or -1 if they come from an SRQ. */
  public int receiveCredits() {
    if (srq != null) {
      return -1;
    }
    WorkRequest next = receives.oldest();
    return next == null
        ? 0
        : Math.clamp(
            Math.min(next.refills, Integer.MAX_VALUE) + receives.size(), 0, Integer.MAX_VALUE);
  }

  public void raise(AsyncEvent.Type type, String message) {
    verbs.events().raise(type, name(), message);
  }

  public ModelMeters meters() {
    return verbs.meters;
  }

  public void count(TransportCounter counter) {
    verbs.counters().add(counter);
  }

  public @Nullable Transport transport() {
    return transport;
  }

  public void attach(Transport transport) {
    this.transport = transport;
  }

  /** The live connection that uses it, or an empty string. */
  public String connection() {
    return connection;
  }

  public void setConnection(String connection) {
    this.connection = connection;
  }

  /** The connection that it was made for and is deleted with, or an empty string. */
  public String madeFor() {
    return madeFor;
  }

  public void setMadeFor(String connection) {
    madeFor = connection;
    verbs.ledger.touch(this);
  }

  /** Takes the attributes that are present, and keeps the others. */
  public void set(QpAttributes changes) {
    QpAttributes.Builder merged = attributes.toBuilder().mergeFrom(changes);
    if (changes.hasAccess()) {
      merged.getAccessBuilder().clearFlags().addAllFlags(Rights.flags(rightsIn(changes)));
    }
    restore(merged.build());
    verbs.ledger.touchAttributes(this);
  }

  /** Refuses a QP's first change while the heap has no room for what that leads to. */
  public void checkRoomToUse() {
    if (!used) {
      verbs.stored.checkRoom(Footprint.QP_IN_USE);
    }
  }

  /** Moves to a state that has no effect on the queues. */
  public void enter(State next) {
    if (!used && next != State.RESET) {
      used = true;
      verbs.stored.add(Footprint.QP_IN_USE);
    }
    state = next;
    stateReason = "";
    verbs.ledger.touch(this);
  }

  /** Moves to ERR and flushes. The first reason stays. */
  public void fail(String reason) {
    if (state != State.ERR) {
      flushInto(State.ERR, reason);
      if (srq != null) {
        raise(AsyncEvent.Type.QP_LAST_WQE_REACHED, "It takes no more receives from its SRQ.");
      }
    }
  }

  /** Moves to SQE, which flushes its sends alone. It goes on receiving. */
  public void failSends(String reason) {
    enter(State.SQE);
    stateReason = reason;
    sends.flush(reason);
  }

  /** Flushes, and moves to RESET with these attributes: the end of an orderly iWARP close. */
  public void finishClose(QpAttributes whenIdle) {
    restore(whenIdle);
    verbs.ledger.touchAttributes(this);
    flushInto(State.RESET, "Its connection closed.");
  }

  /** Moves to RESET, and forgets its attributes and its work, with no completions. */
  public void reset() {
    halt();
    posted = false;
    restore(QpAttributes.getDefaultInstance());
    verbs.ledger.touchAttributes(this);
    enter(State.RESET);
  }

  /** Makes a request that its model and its type can carry out, or refuses. */
  public WorkRequest prepare(SendWr wr) {
    SendChecks.check(wr, verbs.model(), shape);
    WorkRequest request = WorkRequest.of(wr, verbs.limits());
    if (shape.type == Qp.Type.UD) {
      request.destination = verbs.datagrams().destinationOf(this, wr);
    }
    return request;
  }

  public WorkRequest prepare(RecvWr wr) {
    if (srq != null) {
      throw Errors.invalid(
          "QP_HAS_SRQ", "%s takes its receives from %s. Post there.".formatted(name(), srq.name()));
    }
    return WorkRequest.of(wr, verbs.limits());
  }

  /** Queues a request on one of its queues. In ERR, the request is flushed at once. */
  public void post(WorkQueue queue, WorkRequest request) {
    request.copyInline(pd.memory);
    queue.admit(request);
    ring(queue);
  }

  /** Acts on what has been added to one of its queues. */
  void ring(WorkQueue queue) {
    if (state == State.ERR || (state == State.SQE && queue.equals(sends))) {
      queue.flush(stateReason);
    } else if (transport != null && queue.equals(sends)) {
      transport.doorbell();
    }
    if (isIdle() && !posted) {
      posted = true;
      verbs.ledger.touch(this);
    }
  }

  /** Places part of a send in a receive, whose whole list is checked before the first byte. */
  public @Nullable MemoryFault fill(
      WorkRequest receive, int offset, byte[] from, int at, int length) {
    MemoryFault fault = offset == 0 ? receive.check(pd.memory) : null;
    return fault != null ? fault : pd.memory.scatter(receive.sges(), offset, from, at, length);
  }

  public Qp view() {
    return Qp.newBuilder()
        .setName(name())
        .setQpn(shape.qpn)
        .setState(state)
        .setType(shape.type)
        .setPd(pd.name)
        .setSendCq(sends.cq().name())
        .setRecvCq(receives.cq().name())
        .setMaxSendWr(sends.capacity())
        .setMaxRecvWr(receives.capacity())
        .setPostedSends(sends.size())
        .setPostedRecvs(receives.size())
        .setMaxInlineData(shape.maxInlineData)
        .setSrq(srq == null ? "" : srq.name())
        .setAttributes(transport == null ? attributes : transport.current(attributes))
        .addAllMulticastGids(verbs.datagrams().groupsOf(this).stream().map(Gid::toString).toList())
        .setConnection(connection)
        .setStateReason(stateReason)
        .build();
  }

  void restore(QpAttributes all) {
    attributes = all;
    rights = rightsIn(all);
  }

  /** Stops all its work in silence. */
  void halt() {
    stopTransport();
    sends.discard();
    receives.discard();
  }

  private void flushInto(State next, String reason) {
    stopTransport();
    enter(next);
    stateReason = reason;
    posted = false;
    sends.flush(reason);
    receives.flush(reason);
  }

  private void stopTransport() {
    if (transport != null) {
      transport.stop();
      transport = null;
    }
  }

  private static int rightsIn(QpAttributes attributes) {
    return Rights.of(attributes.getAccess().getFlagsList());
  }
}
