package dev.weft.kit.limit;

/** What one call, adapter or service has of a budget. Closing it gives all back, for good. */
public final class Hold implements AutoCloseable {
  private final Budget budget;
  private long heldBytes;
  private boolean closed;

  public Hold(Budget budget) {
    this.budget = budget;
  }

  /** See {@link Budget#take}. */
  public synchronized void take(long bytes) {
    if (!closed && bytes > 0) {
      budget.take(bytes, heldBytes + bytes);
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
