package dev.weft.cm.tid;

/** The TIDs of connections, which the adapter picks. */
public final class HardwareTable extends IdTable {
  private int inUse;

  HardwareTable(int size) {
    super(0, size);
  }

  /** Overwrites the entry: the adapter knows best that its last connection is over. */
  public void insert(int tid, Owner owner) {
    owners.put(tid, owner);
    inUse++;
  }

  /** Compare-and-clear, so that a late removal cannot cut off the TID's next connection. */
  @SuppressWarnings("ReferenceEquality")
  public void remove(int tid, Object context) {
    if (inUse == 0) {
      throw new IllegalStateException("TID " + tid + " is already free");
    }
    inUse--;
    Owner owner = owners.get(tid);
    if (owner != null && owner.context() == context) {
      owners.remove(tid);
    }
  }

  /** Cuts off whichever context is there. The count stays, since its owner has yet to remove it. */
  public void clear(int tid) {
    owners.remove(tid);
  }

  @Override
  public int inUse() {
    return inUse;
  }
}
