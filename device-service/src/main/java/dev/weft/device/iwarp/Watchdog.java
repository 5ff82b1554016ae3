package dev.weft.device.iwarp;

import dev.weft.device.loop.EventLoop;
import dev.weft.device.path.Route;
import java.util.function.LongSupplier;

/** Gives up on a stream that has waited 8 s for its peer without getting any further. */
final class Watchdog {
  /** What {@link #progress} gives while the stream waits for nothing. */
  static final long NOT_WAITING = -1;

  private static final long TICK_NANOS = 1_000_000_000;
  private static final int TICKS_TO_STALL = 2;
  private static final int TICKS_TO_GIVE_UP = 8;

  private final EventLoop loop;
  private final EventLoop.Alarm alarm;
  private final Route route;
  private final LongSupplier progress;
  private final Runnable stall;
  private final Runnable giveUp;
  private boolean running;
  private long lastProgress;
  private int idleTicks;

  /**
   * Makes one that is not yet running.
   *
   * @param progress a number that changes whenever the stream gets some of what it waits for
   */
  Watchdog(EventLoop loop, Route route, LongSupplier progress, Runnable stall, Runnable giveUp) {
    this.stall = stall;
    this.loop = loop;
    this.route = route;
    this.progress = progress;
    this.giveUp = giveUp;
    alarm = loop.alarm(this::tick);
  }

  /** Call it whenever the stream may have begun to wait. */
  void start() {
    if (!running) {
      running = true;
      lastProgress = progress.getAsLong();
      idleTicks = 0;
      alarm.ringBy(loop.now() + TICK_NANOS);
    }
  }

  /** Stops it for good. */
  void stop() {
    running = true;
    alarm.cancel();
  }

  private void tick() {
    long reached = progress.getAsLong();
    if (reached == NOT_WAITING) {
      running = false;
      return;
    }
    if (reached != lastProgress) {
      lastProgress = reached;
      idleTicks = 0;
    } else if (route.isCurrent()) {
      if (++idleTicks % TICKS_TO_STALL == 0 && idleTicks < TICKS_TO_GIVE_UP) {
        stall.run();
      }
    } else {
      route.refresh(); // The time that the fabric service takes over a path does not count.
    }
    if (idleTicks == TICKS_TO_GIVE_UP) {
      giveUp.run();
    } else {
      alarm.ringBy(loop.now() + TICK_NANOS);
    }
  }
}
