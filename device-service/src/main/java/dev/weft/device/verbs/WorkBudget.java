package dev.weft.device.verbs;

import java.util.concurrent.atomic.AtomicLong;

/** The heap that a worker's queued requests and unpolled completions may take. Any loop uses it. */
public final class WorkBudget {
  private static final int SHARE_OF_HEAP = 4;

  private final long limitBytes;
  private final AtomicLong usedBytes = new AtomicLong();

  public WorkBudget() {
    this(Runtime.getRuntime().maxMemory() / SHARE_OF_HEAP);
  }

  public WorkBudget(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  public long usedBytes() {
    return usedBytes.get();
  }

  void take(long bytes) {
    if (usedBytes.addAndGet(bytes) > limitBytes) {
      give(bytes);
      throw Errors.full(
          "TOO_MUCH_QUEUED",
          "The worker holds its limit of %d MiB in queued work and unpolled completions. Poll, delete QPs, or give it a larger heap."
              .formatted(limitBytes >> 20));
    }
  }

  void give(long bytes) {
    usedBytes.addAndGet(-bytes);
  }
}
