package dev.weft.cm.ib;

import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.connection.Timers;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/**
 * One adapter's ends in TIMEWAIT. It holds back only their peers' communication ids: a TID is free
 * at once, since its next user has another generation in its id.
 */
final class TimeWait {
  /** Past this many, the oldest leaves early. */
  static final int MAX_ENDS = 4_096;

  private record Waiter(ConnectionRecord record, Timers.Timer timer) {}

  private final Registry registry;
  private final SequencedMap<Agent.RemoteId, Waiter> waiters = new LinkedHashMap<>();

  TimeWait(Registry registry) {
    this.registry = registry;
  }

  void enter(Agent.RemoteId id, ConnectionRecord record, Duration wait) {
    leave(id);
    if (waiters.size() == MAX_ENDS) {
      leave(waiters.firstEntry().getKey());
    }
    var waiter = new Waiter(record, registry.timers().newTimer());
    waiters.put(id, waiter);
    record.setTimeWaitEnd(registry.timers().wallTime().plus(wait));
    waiter.timer.start(
        wait,
        () -> {
          waiters.remove(id);
          registry.finishTimeWait(record);
        });
  }

  boolean holds(Agent.RemoteId id) {
    return waiters.containsKey(id);
  }

  void clear() {
    List.copyOf(waiters.keySet()).forEach(this::leave);
  }

  private void leave(Agent.RemoteId id) {
    Waiter waiter = waiters.remove(id);
    if (waiter != null) {
      waiter.timer.stop();
      registry.cutTimeWait(waiter.record);
    }
  }
}
