package dev.weft.cm.tid;

import java.util.ArrayDeque;
import java.util.Deque;

/** STIDs or ATIDs, which the host picks: the one freed last, or else the lowest never used. */
public final class StackTable extends IdTable {
  /** What {@link #allocate} gives when the table is full. */
  public static final int NONE = -1;

  private final Deque<Integer> freed = new ArrayDeque<>(1);
  private int fresh;

  StackTable(int first, int size) {
    super(first, size);
    fresh = first;
  }

  public int allocate(Owner owner) {
    if (inUse() >= size()) {
      return NONE;
    }
    while (freed.isEmpty() && owners.containsKey(fresh)) {
      fresh++;
    }
    int id = freed.isEmpty() ? fresh++ : freed.pop();
    owners.put(id, owner);
    return id;
  }

  /** Takes again the id that an owner had in an earlier life of the table. */
  public void claim(int id, Owner owner) {
    if (!covers(id) || owners.putIfAbsent(id, owner) != null) {
      throw new IllegalStateException(id + " is not free");
    }
    freed.remove(id);
  }

  public void free(int id) {
    if (owners.remove(id) == null) {
      throw new IllegalStateException(id + " is already free");
    }
    freed.push(id);
  }

  @Override
  public int inUse() {
    return owners.size();
  }
}
