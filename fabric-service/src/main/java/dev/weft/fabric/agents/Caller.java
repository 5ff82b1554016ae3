package dev.weft.fabric.agents;

/** A program that sends MADs from one port. Only its own thread may pass it to an agent. */
public final class Caller {
  final EndPort home;

  /** Until this {@link System#nanoTime}, it reads counters without asking the workers again. */
  long caughtUpUntil = System.nanoTime();

  Caller(EndPort home) {
    this.home = home;
  }
}
