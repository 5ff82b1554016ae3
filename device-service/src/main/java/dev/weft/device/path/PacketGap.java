package dev.weft.device.path;

import dev.weft.device.loop.EventLoop;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Keeps all of one adapter's packets a time apart. Its senders take turns, a packet each. */
final class PacketGap {
  /** A loop wakes about this late, so a shorter gap is kept only on average. */
  private static final long LATENESS_NANOS = 100_000;

  private final Transmitter transmitter;
  private final EventLoop.Alarm alarm;
  private final Queue<Outlet> parked = new ArrayDeque<>();
  private @Nullable Outlet called;
  private long nanos;
  private long lastSent;

  PacketGap(Transmitter transmitter) {
    this.transmitter = transmitter;
    alarm = transmitter.loop.alarm(this::callNext);
  }

  boolean isKept() {
    return nanos > 0;
  }

  void set(long nanos) {
    this.nanos = nanos;
    if (!parked.isEmpty()) {
      alarm.ringBy(lastSent + nanos);
    }
  }

  /** Says whether a sender may have its turn. If not, it is given one later. */
  boolean admits(Outlet outlet) {
    if (transmitter.loop.now() >= lastSent + nanos && (parked.isEmpty() || outlet.equals(called))) {
      called = null;
      return true;
    }
    parked.add(outlet);
    alarm.ringBy(lastSent + nanos);
    return false;
  }

  void noteSent() {
    long now = transmitter.loop.now();
    lastSent = nanos < LATENESS_NANOS ? Math.max(lastSent + nanos, now - LATENESS_NANOS) : now;
  }

  private void callNext() {
    long now = transmitter.loop.now();
    if (!isKept()) {
      parked.forEach(transmitter::enqueue);
      parked.clear();
    } else if (now < lastSent + nanos) {
      alarm.ringBy(lastSent + nanos);
    } else if (!parked.isEmpty()) {
      called = parked.remove();
      transmitter.enqueue(called);
      alarm.ringBy(now + nanos); // It may have nothing to send.
    }
  }
}
