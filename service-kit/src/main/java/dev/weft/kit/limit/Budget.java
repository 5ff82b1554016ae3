package dev.weft.kit.limit;

import java.util.concurrent.atomic.AtomicLong;

/** A count of estimated bytes, with a limit. Any thread may use it. */
public final class Budget {
  /** In the metadata of a refusal that waiting may cure: how many seconds to wait. */
  public static final String RETRY_AFTER = "retryAfterSeconds";

  private final Share share;
  private final long limitBytes;
  private final AtomicLong usedBytes = new AtomicLong();

  public Budget(Share share, long limitBytes) {
    this.share = share;
    this.limitBytes = limitBytes;
  }

  public long limitBytes() {
    return limitBytes;
  }

  public long usedBytes() {
    return usedBytes.get();
  }

  /** Takes bytes, or throws RESOURCE_EXHAUSTED and takes none. */
  public void take(long bytes) {
    take(bytes, bytes);
  }

  /** Takes more for something that will then need {@code totalBytes} in all. */
  void take(long bytes, long totalBytes) {
    long used;
    do {
      used = usedBytes.get();
      if (used + bytes > limitBytes) {
        throw share.refusal(totalBytes, limitBytes);
      }
    } while (!usedBytes.compareAndSet(used, used + bytes));
  }

  /** Throws what {@link #take} would, and takes nothing. */
  public void checkRoom(long bytes) {
    if (usedBytes.get() + bytes > limitBytes) {
      throw share.refusal(bytes, limitBytes);
    }
  }

  /** Counts what can no longer be refused, such as what a restart finds. */
  public void add(long bytes) {
    usedBytes.addAndGet(bytes);
  }

  public void give(long bytes) {
    usedBytes.addAndGet(-bytes);
  }
}
