package dev.weft.device.verbs;

import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.memory.DomainMemory;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.meters.TransportCounter;
import org.jspecify.annotations.Nullable;

/** A queue pair's state and queues. Which changes are legal is up to its adapter's engine. */
public final class QueuePair {
  /** What is fixed about a QP. Its PD and CQs are given by id. */
  record Shape(
      String id, int qpn, String pd, String sendCq, String recvCq, int maxSendWr, int maxRecvWr) {}

  final Shape shape;
  final ProtectionDomain pd;
  State state = State.RESET;
  String stateReason = "";

  /** Work was queued while it was idle, so even in RESET a restart may have lost some. */
  boolean posted;

  String madeFor = "";
  private final Verbs verbs;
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
    sends =
        new WorkQueue(
            shape.qpn,
            verbs.cqs().require(shape.sendCq),
            shape.maxSendWr,
            verbs.meters,
            verbs.counters()::sendFailed);
    receives =
        new WorkQueue(
            shape.qpn,
            verbs.cqs().require(shape.recvCq),
            shape.maxRecvWr,
            verbs.meters,
            _ -> count(TransportCounter.RESP_CQE_ERROR));
  }

  public String name() {
    return verbs.qps().nameOf(shape.id);
  }

  public int qpn() {
    return shape.qpn;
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

  public DomainMemory memory() {
    return pd.memory;
  }

  public WorkQueue sends() {
    return sends;
  }

  public WorkQueue receives() {
    return receives;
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

  /** Moves to a state that has no effect on the queues. */
  public void enter(State next) {
    state = next;
    stateReason = "";
    verbs.ledger.touch(this);
  }

  /** Moves to ERR and flushes. The first reason stays. */
  public void fail(String reason) {
    if (state != State.ERR) {
      flushInto(State.ERR, reason);
    }
  }

  /** Flushes, and moves to RESET: the end of an orderly iWARP close. */
  public void finishClose() {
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

  /** Queues a request on one of its queues. In ERR, the request is flushed at once. */
  public void post(WorkQueue queue, WorkRequest request) {
    queue.add(request);
    if (state == State.ERR) {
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
        .setType(Qp.Type.RC)
        .setPd(pd.name)
        .setSendCq(sends.cq().name())
        .setRecvCq(receives.cq().name())
        .setMaxSendWr(sends.capacity())
        .setMaxRecvWr(receives.capacity())
        .setAttributes(transport == null ? attributes : transport.current(attributes))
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
