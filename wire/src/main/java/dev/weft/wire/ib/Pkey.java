package dev.weft.wire.ib;

import java.util.List;

/** A P_Key: a membership bit above the 15-bit key of a partition. */
public final class Pkey {
  /** The bit that a full member has. */
  public static final int FULL = 0x8000;

  /** The key of the default partition. */
  public static final int DEFAULT = 0x7FFF;

  private Pkey() {}

  /** The partition's key. It is 0 for an empty entry of a table. */
  public static int key(int pkey) {
    return pkey & (FULL - 1);
  }

  public static boolean isFull(int pkey) {
    return (pkey & FULL) != 0;
  }

  /** The P_Keys that one can talk to: none for an empty entry, and no limited one for another. */
  public static List<Integer> partners(int pkey) {
    if (key(pkey) == 0) {
      return List.of();
    }
    return isFull(pkey) ? List.of(pkey, key(pkey)) : List.of(pkey | FULL);
  }

  /** Returns where a table has a partition, with either membership, or -1. */
  public static int indexIn(List<Integer> table, int pkey) {
    for (int index = 0; index < table.size(); index++) {
      if (key(table.get(index)) == key(pkey)) {
        return index;
      }
    }
    return -1;
  }

  /** Returns the entry at an index, or 0 if there is none. */
  public static int at(List<Integer> table, int index) {
    return index >= 0 && index < table.size() ? table.get(index) : 0;
  }
}
