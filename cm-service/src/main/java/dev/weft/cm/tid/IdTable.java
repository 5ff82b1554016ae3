package dev.weft.cm.tid;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A range of ids and their owners. It takes memory only for the ids in use. */
public abstract sealed class IdTable permits StackTable, HardwareTable {
  final Map<Integer, Owner> owners = new HashMap<>();
  private final int first;
  private final int size;

  IdTable(int first, int size) {
    this.first = first;
    this.size = size;
  }

  public final int first() {
    return first;
  }

  public final int size() {
    return size;
  }

  public abstract int inUse();

  /** An id that is free or out of range has no owner. */
  public final @Nullable Owner owner(int id) {
    return owners.get(id);
  }

  final Collection<Owner> owners() {
    return owners.values();
  }

  public final boolean covers(int id) {
    return id >= first && id - first < size;
  }
}
