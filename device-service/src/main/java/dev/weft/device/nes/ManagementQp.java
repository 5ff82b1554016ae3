package dev.weft.device.nes;

import dev.weft.api.v1.Nes;
import dev.weft.device.loop.EventLoop;
import java.util.function.BooleanSupplier;

/** A receive ring on which the adapter hands segments to the driver, and its replenishing. */
final class ManagementQp {
  private static final int RING_SIZE = 32;
  private static final int BUFFERS = RING_SIZE - 1;
  private static final long RETRY_NANOS = 500_000_000;

  final int qpn;
  private final EventLoop loop;
  private final BooleanSupplier hasMemory;
  private final EventLoop.Alarm timer;

  /** A posted buffer takes no memory until a frame fills it. */
  private int posted = BUFFERS;

  private long completions;
  private long refills;
  private long failedRefills;
  private boolean timerRunning;

  ManagementQp(int qpn, EventLoop loop, BooleanSupplier hasMemory) {
    this.qpn = qpn;
    this.loop = loop;
    this.hasMemory = hasMemory;
    timer = loop.alarm(this::onTimer);
  }

  /** Uses a buffer for one frame. Says whether there was one. */
  boolean receive() {
    if (posted == 0) {
      return false;
    }
    posted--;
    completions++;
    if (needed() > RING_SIZE / 2) {
      refill();
    }
    return true;
  }

  void destroy() {
    timer.cancel();
    posted = 0;
  }

  Nes.ManagementQp view() {
    return Nes.ManagementQp.newBuilder()
        .setQpn(qpn)
        .setRingSize(RING_SIZE)
        .setBufferBytes(Frame.MAX_RECEIVED)
        .setPosted(posted)
        .setNeeded(needed())
        .setCompletions(completions)
        .setRefills(refills)
        .setFailedRefills(failedRefills)
        .setTimerRunning(timerRunning)
        .build();
  }

  private int needed() {
    return BUFFERS - posted;
  }

  private void refill() {
    if (hasMemory.getAsBoolean()) {
      posted = BUFFERS;
      refills++;
      return;
    }
    failedRefills++;
    if (posted == 0 && !timerRunning) {
      timerRunning = true;
      timer.ringBy(loop.now() + RETRY_NANOS);
    }
  }

  private void onTimer() {
    timerRunning = false;
    if (needed() > 0) {
      refill();
    }
  }
}
