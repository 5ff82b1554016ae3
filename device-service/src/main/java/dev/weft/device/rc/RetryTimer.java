package dev.weft.device.rc;

import dev.weft.api.v1.QpAttributes;
import dev.weft.device.packet.ConnectedTransport;

/**
 * The wait for an ACK, or after an RNR NAK. Retries go when hardware's would, but a busy or paused
 * machine must not look like a dead peer. So the last wait is drawn out until the peer has had half
 * a second in all, and each wait is counted in ticks, of which a pause takes only one.
 */
public final class RetryTimer {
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

  public long deadline() {
    return deadline;
  }

  public boolean isRunning() {
    return deadline != ConnectedTransport.NEVER;
  }

  /** Waits for an ACK, after so many retries. */
  public void start(QpAttributes attributes, int retries, long now) {
    long wait = nanosOf(attributes.getTimeout());
    if (retries >= attributes.getRetryCnt()) {
      wait = Math.max(wait, MIN_SILENCE_NANOS - retries * wait);
    }
    run(wait, now);
  }

  /** Waits for so many of a timeout, after which the QP is to fail. */
  public void startSilence(int timeoutCode, int times, long now) {
    run(Math.max(times * nanosOf(timeoutCode), MIN_SILENCE_NANOS), now);
  }

  private static long nanosOf(int code) {
    return UNIT_NANOS << (code == 0 ? PATIENT_CODE : Math.max(code, MIN_CODE));
  }

  private void run(long wait, long now) {
    tickNanos = wait / TICKS;
    ticksLeft = TICKS;
    deadline = now + tickNanos;
  }

  void runUntil(long time) {
    ticksLeft = 1;
    deadline = time;
  }

  public void stop() {
    deadline = ConnectedTransport.NEVER;
  }

  /** Counts a tick that is due. Says whether that was the last. */
  public boolean runsOut(long now) {
    if (now < deadline) {
      return false;
    }
    deadline = --ticksLeft == 0 ? ConnectedTransport.NEVER : now + tickNanos;
    return ticksLeft == 0;
  }
}
