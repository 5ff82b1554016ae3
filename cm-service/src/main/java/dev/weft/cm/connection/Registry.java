package dev.weft.cm.connection;

import static java.util.Objects.requireNonNull;

import dev.weft.api.v1.Connection.State;
import dev.weft.api.v1.IbOutcome;
import dev.weft.cm.tid.Device;
import dev.weft.kit.limit.Footprint;
import dev.weft.kit.limit.Heap;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.resource.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;

/** Every connection record: which two are a pair, which have changed, and which are due to go. */
public final class Registry {
  public static final Duration CLOSED_LIFETIME = Duration.ofHours(1);

  /** They and their QPs are part of what is stored, and must leave most of it to the living. */
  public static final int MAX_CLOSED = Heap.fit(10_000, Footprint.CONNECTION, 4);

  /** How many more go when there is one too many. Rows are far cheaper to delete together. */
  public static final int EXPIRED_TOGETHER = MAX_CLOSED / 50;

  /** Tells one handshake from all others, in terms that both of its ends know. */
  record Flow(long fabricUid, String active, String passive, int handshakeId) {}

  private final Timers timers;
  private final Hold stored;
  private final Outages outages;
  private final Overflows overflows = new Overflows();
  private final Index<ConnectionRecord> records = new Index<>();
  private final Map<Flow, ConnectionRecord> connecting = new HashMap<>();
  private final SequencedSet<ConnectionRecord> closed = new LinkedHashSet<>();
  private final SequencedSet<ConnectionRecord> changed = new LinkedHashSet<>();

  public Registry(Timers timers, Hold stored, Outages outages) {
    this.outages = outages;
    this.stored = stored;
    this.timers = timers;
  }

  public Timers timers() {
    return timers;
  }

  public Index<ConnectionRecord> records() {
    return records;
  }

  public Overflows overflows() {
    return overflows;
  }

  /** Gives a refusal the cause that the wire could not carry, if it has one. */
  Ending explain(Device device, ConnectionRecord record, Ending ending) {
    return outages.explain(device, record, overflows.explain(device, record, ending));
  }

  public int closedCount() {
    return closed.size();
  }

  /** Takes the records of an earlier run, and ends those that cannot go on. */
  public void restore(List<ConnectionRecord> saved) {
    saved.forEach(this::add);
    saved.stream()
        .filter(ConnectionRecord::isOver)
        .sorted(Comparator.comparing(record -> Times.instant(record.fields().getCloseTime())))
        .forEach(closed::add);
    for (ConnectionRecord record : saved) {
      ConnectionRecord peer = records.get(record.fields().getPeerConnection());
      if (peer != null && peer.fields().getPeerConnection().equals(record.name())) {
        record.peer = peer;
      }
      if (record.state() != State.ESTABLISHED) {
        end(record, Ending.INTERRUPTED);
      }
      if (IbStates.of(record) == IbOutcome.State.TIMEWAIT) {
        Instant end = record.timeWaitEnd();
        if (end != null && !end.isAfter(timers.wallTime())) {
          finishTimeWait(record);
        } else {
          cutTimeWait(record);
        }
      }
    }
    for (ConnectionRecord record : saved) {
      boolean paired = !record.fields().getPeerConnection().isEmpty();
      if (paired && (record.peer == null || record.peer.isOver())) {
        end(record, Ending.PEER_LOST);
      }
    }
  }

  /** Ends a connection through its adapter, or on paper alone if that cannot be reached. */
  public void abort(ConnectionRecord record, Ending ending) {
    if (record.endpoint != null) {
      record.endpoint.abort(ending);
    } else {
      end(record, ending);
    }
  }

  /** Closes a record with no word to its adapter. */
  public void end(ConnectionRecord record, Ending ending) {
    if (record.isOver()) {
      return;
    }
    if (record.endpoint != null) {
      record.endpoint.stop();
    }
    record.close(ending, timers.wallTime());
    if (isListed(record)) {
      closed.add(record);
      changed.add(record);
    }
  }

  /** Ends a time-wait that has run its course. The record's row has foretold that. */
  public void finishTimeWait(ConnectionRecord record) {
    IbStates.leaveTimeWait(record, requireNonNull(record.timeWaitEnd()));
    if (!record.isOver()) {
      changed(record);
    }
  }

  /** Ends a time-wait early. */
  public void cutTimeWait(ConnectionRecord record) {
    IbStates.leaveTimeWait(record, timers.wallTime());
    changed(record);
  }

  /** Forgets a record that is over. */
  public void remove(ConnectionRecord record) {
    if (!record.deleted) {
      record.deleted = true;
      records.remove(record.adapterUid(), record.name());
      stored.give(Footprint.CONNECTION);
      closed.remove(record);
      changed.add(record);
    }
  }

  /** Returns the oldest closed records, if they are too old or too many. */
  public List<ConnectionRecord> expired() {
    int surplus = closed.size() > MAX_CLOSED ? closed.size() - MAX_CLOSED + EXPIRED_TOGETHER : 0;
    Instant limit = timers.wallTime().minus(CLOSED_LIFETIME);
    List<ConnectionRecord> due = new ArrayList<>();
    for (ConnectionRecord record : closed) {
      if (due.size() >= surplus && Times.instant(record.fields().getCloseTime()).isAfter(limit)) {
        break;
      }
      due.add(record);
    }
    return due;
  }

  /** Ends the connections that have lost their peers, and returns all that have changed. */
  public SequencedSet<ConnectionRecord> takeChanged() {
    SequencedSet<ConnectionRecord> taken = new LinkedHashSet<>();
    while (!changed.isEmpty()) {
      ConnectionRecord record = changed.removeFirst();
      taken.add(record);
      ConnectionRecord peer = record.peer;
      if (peer != null) {
        abortIfStranded(record, peer);
        abortIfStranded(peer, record);
      }
    }
    return taken;
  }

  /** Throws RESOURCE_EXHAUSTED unless the heap has room for one more record. */
  void checkRoom() {
    stored.checkRoom(Footprint.CONNECTION);
  }

  void add(ConnectionRecord record) {
    stored.add(Footprint.CONNECTION);
    records.put(record.adapterUid(), record.name(), record);
  }

  void changed(ConnectionRecord record) {
    if (isListed(record)) {
      changed.add(record);
    }
  }

  void beginHandshake(Flow flow, ConnectionRecord active) {
    connecting.put(flow, active);
  }

  void endHandshake(Flow flow, ConnectionRecord active) {
    connecting.remove(flow, active);
  }

  /** A REQ that is repeated after a lost REJ makes a second passive end, which takes over. */
  void pair(Flow flow, ConnectionRecord passive) {
    ConnectionRecord active = connecting.get(flow);
    if (active != null) {
      if (active.peer != null) {
        active.peer.peer = null;
      }
      active.peer = passive;
      passive.peer = active;
      active.fields().setPeerConnection(passive.name());
      passive.fields().setPeerConnection(active.name());
      changed(active);
    }
  }

  private void abortIfStranded(ConnectionRecord record, ConnectionRecord peer) {
    if (peer.isOver() && !record.isOver()) {
      boolean silent = peer.ending != null && peer.ending.reason().isSilent();
      if (silent || (record.state() == State.ESTABLISHED && !peer.cameUp())) {
        abort(record, Ending.PEER_LOST);
      }
    }
  }

  /** A passive end is not listed until its listener has admitted its request. */
  private boolean isListed(ConnectionRecord record) {
    return record.equals(records.get(record.name()));
  }
}
