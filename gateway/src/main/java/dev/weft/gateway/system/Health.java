package dev.weft.gateway.system;

import dev.weft.kit.call.Drain;
import java.util.List;
import java.util.function.Supplier;

/** What a process says of itself. Each check throws UNAVAILABLE, with the reason. */
public final class Health {
  private final Drain drain;
  private final Supplier<List<String>> checkServing;
  private final Runnable checkStarted;
  private volatile boolean started;

  /**
   * Joins a process's checks to its drain.
   *
   * @param checkServing passes while calls can be taken, and returns warnings
   * @param checkStarted is not asked again once it has passed
   */
  public Health(Drain drain, Supplier<List<String>> checkServing, Runnable checkStarted) {
    this.drain = drain;
    this.checkServing = checkServing;
    this.checkStarted = checkStarted;
  }

  /** Passes while the process can take calls, and returns what is amiss nonetheless. */
  public List<String> checkServing() {
    drain.checkOpen();
    return checkServing.get();
  }

  /**
   * Passes from the end of the start to the beginning of the stop. No other process's outage fails
   * it, because that would take every replica out of service at once.
   */
  public void checkInService() {
    drain.checkOpen();
    if (!started) {
      checkStarted.run();
      started = true;
    }
  }
}
