package dev.weft.kit.limit;

/** What one call, adapter or service has of a budget. Closing it gives all back, for good. */
public final class Hold implements AutoCloseable {
  private final Budget budget;
  private final long besideBytes;
  private long heldBytes;
  private boolean closed;

  public Hold(Budget budget) {
    this(budget, 0);
  }

  /**
   * For a call that another hold has bytes for. They count in telling whether it could ever fit.
   */
  public Hold(Budget budget, long besideBytes) {
    this.budget = budget;
    this.besideBytes = besideBytes;
  }

  /** See {@link Budget#take}. */
  public synchronized void take(long bytes) {
    if (!closed && bytes > 0) {
      budget.take(bytes, besideBytes + heldBytes + bytes);
      heldBytes += bytes;
    }
  }

  /** See {@link Budget#checkRoom}. */
  public void checkRoom(long bytes) {
    budget.checkRoom(bytes);
  }

  /** See {@link Budget#add}. */
  public synchronized void add(long bytes) {
    if (!closed) {
      budget.add(bytes);
      heldBytes += bytes;
    }
  }

  public void give(long bytes) {
    add(-bytes);
  }

  @Override
  public synchronized void close() {
    if (heldBytes != 0) {
      give(heldBytes);
    }
    closed = true;
  }
}
