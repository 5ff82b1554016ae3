package dev.weft.cm.connection;

import dev.weft.api.v1.Connection.State;
import dev.weft.kit.error.ApiException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The requests that wait for one listener's user. An end is REQUESTED while it is here. */
final class Backlog {
  /** Longer than any connect may wait, in case the news that it gave up is lost. */
  private static final Duration REQUEST_LIFETIME = Duration.ofMinutes(61);

  private static final Ending UNANSWERED = Reason.TIMED_OUT.because("Nobody answered the request.");

  private final int capacity;
  private final Timers timers;
  private final Map<Endpoint, Timers.Timer> waiting = new LinkedHashMap<>();

  Backlog(int capacity, Timers timers) {
    this.capacity = capacity;
    this.timers = timers;
  }

  void checkRoom() {
    if (waiting.size() >= capacity) {
      throw ApiException.resourceExhausted("BACKLOG_FULL", "The listener's backlog is full.");
    }
  }

  void add(Endpoint end) {
    Timers.Timer lifetime = timers.newTimer();
    lifetime.start(REQUEST_LIFETIME, () -> end.reject(UNANSWERED, Endpoint.NO_DATA));
    waiting.put(end, lifetime);
    end.setState(State.REQUESTED);
    end.record.announce();
  }

  /** Does nothing to an end that is not here. */
  void remove(Endpoint end) {
    Timers.Timer lifetime = waiting.remove(end);
    if (lifetime != null) {
      lifetime.stop();
      end.setState(State.CONNECTING);
    }
  }

  void refuseAll() {
    List.copyOf(waiting.keySet()).forEach(Endpoint::refuseForWantOfListener);
  }
}
