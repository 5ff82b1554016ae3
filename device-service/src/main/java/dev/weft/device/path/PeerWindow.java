package dev.weft.device.path;

import java.util.ArrayList;
import java.util.List;

/** The bursts that one loop has on their way to one other worker, and who waits to send more. */
final class PeerWindow {
  private static final int BURSTS = 16;

  private final List<Runnable> waiting = new ArrayList<>();
  private int out;

  boolean isFull() {
    return out >= BURSTS;
  }

  void whenOpen(Runnable action) {
    waiting.add(action);
  }

  void enter() {
    out++;
  }

  /** Says whether that was the last. */
  boolean leave() {
    out--;
    waiting.forEach(Runnable::run);
    waiting.clear();
    return out == 0;
  }
}
