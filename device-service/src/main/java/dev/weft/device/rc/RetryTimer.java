package dev.weft.device.rc;

import dev.weft.api.v1.QpAttributes;
import dev.weft.device.packet.ConnectedTransport;

/**
 * The wait for an ACK, or after an RNR NAK. Retries go when hardware's would, but a busy or paused
 * machine must not look like a dead peer. So the last wait is drawn out until the peer has had half
 * a second in all, and each wait is counted in ticks, of which a pause takes only one.
 */
final class RetryTimer {
  /** Like a real adapter it has a least timeout: 1 ms. */
  private static final int MIN_CODE = 8;

  /** What 0 acts as, 4.3 s. On hardware it is endless, and a partition violation then a hang. */
  private static final int PATIENT_CODE = 20;

  private static final long UNIT_NANOS = 4_096;
  private static final long MIN_SILENCE_NANOS = 500_000_000;
  private static final int TICKS = 4;

  private long deadline = ConnectedTransport.NEVER;
  private long tickNanos;
  private int ticksLeft;

  long deadline() {
    return deadline;
  }

  boolean isRunning() {
    return deadline != ConnectedTransport.NEVER;
  }

  /** Waits for an ACK, after so many retries. */
  void start(QpAttributes attributes, int retries, long now) {
    int code = attributes.getTimeout();
    long wait = UNIT_NANOS << (code == 0 ? PATIENT_CODE : Math.max(code, MIN_CODE));
    if (retries >= attributes.getRetryCnt()) {
      wait = Math.max(wait, MIN_SILENCE_NANOS - retries * wait);
    }
    tickNanos = wait / TICKS;
    ticksLeft = TICKS;
    deadline = now + tickNanos;
  }

  void runUntil(long time) {
    ticksLeft = 1;
    deadline = time;
  }

  void stop() {
    deadline = ConnectedTransport.NEVER;
  }

  /** Counts a tick that is due. Says whether that was the last. */
  boolean runsOut(long now) {
    if (now < deadline) {
      return false;
    }
    deadline = --ticksLeft == 0 ? ConnectedTransport.NEVER : now + tickNanos;
    return ticksLeft == 0;
  }
}
