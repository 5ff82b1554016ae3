package dev.weft.device.path;

import java.util.concurrent.atomic.AtomicLong;

/** Shares a rate among the routes of any loop: each sends, and then rests until it has paid. */
final class Throttle {
  /** How long one turn may hold the wire, and how much of a late wake-up is made good. */
  private static final long SLICE_NANOS = 1_000_000;

  private final double nanosPerOctet;
  private final Runnable onBooking;
  private final AtomicLong unshared = new AtomicLong();
  private final AtomicLong freeAt = new AtomicLong(System.nanoTime());

  Throttle(long bitsPerSecond, Runnable onBooking) {
    this.onBooking = onBooking;
    nanosPerOctet = Byte.SIZE * 1e9 / (double) bitsPerSecond;
  }

  long octetsPerTurn() {
    return (long) ((double) SLICE_NANOS / nanosPerOctet);
  }

  long nanosFor(long octets) {
    return (long) ((double) octets * nanosPerOctet);
  }

  /** Books the wire after all that was booked before. Returns how long until that is over. */
  long book(long octets) {
    unshared.addAndGet(octets);
    onBooking.run();
    return occupy(octets);
  }

  void bookForOthers(long octets) {
    var _ = occupy(octets);
  }

  /** Returns what {@link #book} has been given since the last call. */
  long takeUnshared() {
    return unshared.getAndSet(0);
  }

  private long occupy(long octets) {
    long now = System.nanoTime();
    long cost = nanosFor(octets);
    return freeAt.updateAndGet(free -> now + Math.max(free - now, -SLICE_NANOS) + cost) - now;
  }
}
