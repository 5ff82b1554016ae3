package dev.weft.cm.ib;

import dev.weft.cm.connection.Timers;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * The DREQs of ends that were aborted. Such an end waits for no DREP, but if its one DREQ were lost
 * its peer would stay established for ever.
 */
final class Farewells {
  private final Timers timers;
  private final Map<Integer, Timers.Timer> byLocalId = new HashMap<>();

  Farewells(Timers timers) {
    this.timers = timers;
  }

  /** Sends a DREQ again after each wait, until it is answered or its retries have run out. */
  void repeat(int localId, Runnable send, Duration wait, int retries) {
    if (retries == 0) {
      stop(localId);
      return;
    }
    byLocalId
        .computeIfAbsent(localId, _ -> timers.newTimer())
        .start(
            wait,
            () -> {
              send.run();
              repeat(localId, send, wait, retries - 1);
            });
  }

  void stop(int localId) {
    Timers.Timer timer = byLocalId.remove(localId);
    if (timer != null) {
      timer.stop();
    }
  }

  void clear() {
    byLocalId.values().forEach(Timers.Timer::stop);
    byLocalId.clear();
  }
}
