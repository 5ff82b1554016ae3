package dev.weft.cm.connection;

import dev.weft.api.v1.Connection;
import dev.weft.api.v1.Connection.State;
import dev.weft.api.v1.TraceEntry;
import dev.weft.kit.resource.Times;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is known of one end of a connection. It outlives the {@link Endpoint} that drives it. */
public final class ConnectionRecord {
  private final Connection.Builder fields;
  private final String adapter;
  private final long adapterUid;
  private final long incarnation;
  private final Trace trace = new Trace();
  private boolean ownsQp;
  private @Nullable Instant timeWaitEnd;

  // These do not survive a restart.
  @Nullable Endpoint endpoint;
  @Nullable ConnectionRecord peer;
  @Nullable Ending ending;
  boolean deleted;
  private boolean saved;
  private String requestId = "";
  private boolean justEnded;
  private List<State> news = List.of();

  /**
   * Makes a record.
   *
   * @param incarnation the run of the worker on which the connection was made
   */
  public ConnectionRecord(Connection.Builder fields, long adapterUid, long incarnation) {
    this.fields = fields;
    adapter = fields.getAdapter();
    this.adapterUid = adapterUid;
    this.incarnation = incarnation;
  }

  /** All that the API shows, but for the trace. */
  public Connection.Builder fields() {
    return fields;
  }

  public String name() {
    return fields.getName();
  }

  public State state() {
    return fields.getState();
  }

  /** Its adapter's name, which any thread may read. */
  public String adapter() {
    return adapter;
  }

  public long adapterUid() {
    return adapterUid;
  }

  public long incarnation() {
    return incarnation;
  }

  /** The id of the call that waits for this end or for its peer, or an empty string. */
  String requestId() {
    return requestId.isEmpty() && peer != null ? peer.requestId : requestId;
  }

  public void setRequestId(String requestId) {
    this.requestId = requestId;
  }

  public Trace trace() {
    return trace;
  }

  /** Its QP was made for it, and goes with it. */
  public boolean ownsQp() {
    return ownsQp;
  }

  public void setOwnsQp(boolean ownsQp) {
    this.ownsQp = ownsQp;
  }

  /** When its time-wait runs out, or ran out. Null if it has had none. */
  public @Nullable Instant timeWaitEnd() {
    return timeWaitEnd;
  }

  public void setTimeWaitEnd(Instant time) {
    timeWaitEnd = time.truncatedTo(ChronoUnit.MICROS);
  }

  /** Notes that it has a row, and says whether it had none before. */
  public boolean markSaved() {
    boolean first = !saved;
    saved = true;
    return first;
  }

  /** Null once the connection is over, and while its worker cannot be reached. */
  public @Nullable Endpoint endpoint() {
    return endpoint;
  }

  public @Nullable ConnectionRecord peer() {
    return peer;
  }

  /** Set once the cause of its end is known, which may be before the end. */
  public @Nullable Ending ending() {
    return ending;
  }

  public boolean isDeleted() {
    return deleted;
  }

  public boolean isOver() {
    return state() == State.CLOSED
        || state() == State.REJECTED
        || state() == State.FAILED
        || state() == State.RESOLVED;
  }

  /** Says, just once, that it has ended. A request that was bad input does not count. */
  public boolean takeEnded() {
    boolean ended = justEnded;
    justEnded = false;
    return ended;
  }

  public boolean hasNews() {
    return !news.isEmpty();
  }

  /** Gives, just once, the states that it has entered and that watchers are told of. */
  public List<State> takeNews() {
    List<State> taken = news;
    news = List.of();
    return taken;
  }

  /** It is established, or once was, or it has resolved a service. */
  public boolean cameUp() {
    return state() == State.ESTABLISHED
        || state() == State.DISCONNECTING
        || state() == State.CLOSED
        || state() == State.RESOLVED;
  }

  /** A QP that was made for it is of use after its end. */
  boolean keepsQp() {
    return cameUp() || (ending != null && ending.reason() == Reason.RESOLVED);
  }

  public Connection view() {
    Connection.Builder view = fields.clone();
    for (Trace.Entry entry : trace.entries()) {
      view.addTrace(
          TraceEntry.newBuilder()
              .setTime(Times.timestamp(entry.time()))
              .setDirection(entry.direction())
              .setOpcode(entry.opcode())
              .setDetail(entry.detail()));
    }
    return view.build();
  }

  /** The first cause of an end is the one that is kept. */
  Ending blame(Ending cause) {
    if (ending == null) {
      ending = cause;
    }
    return ending;
  }

  void announce() {
    news = Stream.concat(news.stream(), Stream.of(state())).toList();
  }

  void close(Ending cause, Instant now) {
    Ending first = blame(cause);
    justEnded = !first.badInput();
    if (!keepsQp() && ownsQp) {
      ownsQp = false;
      fields.clearQp();
    }
    State failure = first.reason().isRefusal() ? State.REJECTED : State.FAILED;
    State success = first.reason() == Reason.RESOLVED ? State.RESOLVED : State.CLOSED;
    fields
        .setState(keepsQp() ? success : failure)
        .setCloseReason(first.reason().name())
        .setCloseMessage(first.error().getMessage())
        .setCloseTime(Times.timestamp(now));
    if (justEnded) {
      CmEvents.raiseLast(this, first, now);
      announce();
    }
    IbStates.onClose(this, now);
  }
}
