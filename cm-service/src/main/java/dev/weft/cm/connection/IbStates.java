package dev.weft.cm.connection;

import dev.weft.api.v1.CmEvent;
import dev.weft.api.v1.IbOutcome;
import dev.weft.api.v1.IbOutcome.State;
import java.time.Instant;

/** A record's InfiniBand CM state, which in TIMEWAIT outlives the record's endpoint. */
public final class IbStates {
  private IbStates() {}

  public static State of(ConnectionRecord record) {
    return record.fields().getIbOrBuilder().getState();
  }

  public static void enter(ConnectionRecord record, State state) {
    if (of(record) != state) {
      record.fields().getIbBuilder().setState(state).addHistory(state);
    }
  }

  /** TIMEWAIT_EXIT is the last event, so a record that has yet to close raises it then. */
  static void leaveTimeWait(ConnectionRecord record, Instant now) {
    enter(record, State.IDLE);
    record.setTimeWaitEnd(now);
    if (record.isOver()) {
      CmEvents.raise(record, CmEvent.Type.TIMEWAIT_EXIT, 0, now);
    }
  }

  static void onClose(ConnectionRecord record, Instant now) {
    Instant end = record.timeWaitEnd();
    if (end != null && end.isBefore(now)) {
      record.setTimeWaitEnd(now); // So that its events stay in order.
    }
    if (!record.fields().hasIb() || of(record) == State.TIMEWAIT) {
      return;
    }
    IbOutcome ib = record.fields().getIb();
    if (ib.getHistoryList().contains(State.TIMEWAIT)) {
      leaveTimeWait(record, now);
    } else {
      enter(record, State.IDLE);
    }
  }
}
