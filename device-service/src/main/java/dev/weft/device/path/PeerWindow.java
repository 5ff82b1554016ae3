package dev.weft.device.path;

import java.util.ArrayList;
import java.util.List;

/** The bursts that one loop has on their way to one other worker, and who waits to send more. */
final class PeerWindow {
  private static final int BURSTS = 16;
  private static final int OCTETS = 2 << 20;
  private static final int BULK_OCTETS = 64 << 10;
  private static final int WIDE_BURSTS = 5; // Each takes its whole size, however little it holds.

  private final List<Runnable> waiting = new ArrayList<>();
  private int out;
  private long octetsOut;

  boolean isFull() {
    return out >= BURSTS || octetsOut >= OCTETS;
  }

  /** Says whether so much is on its way that larger bursts are worth their memory. */
  boolean carriesBulk() {
    return octetsOut >= BULK_OCTETS && out < WIDE_BURSTS;
  }

  void whenOpen(Runnable action) {
    waiting.add(action);
  }

  void enter(long octets) {
    out++;
    octetsOut += octets;
  }

  /** Says whether that was the last. */
  boolean leave(long octets) {
    out--;
    octetsOut -= octets;
    waiting.forEach(Runnable::run);
    waiting.clear();
    return out == 0;
  }
}
