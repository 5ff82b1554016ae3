package dev.weft.fabric.topology;

import java.util.Arrays;

/** The unicast LIDs of one fabric, given out in aligned blocks of 2^LMC. */
final class LidSpace {
  private final int[] owners = new int[Topology.MAX_LID + 1];
  private final int[] lastTried = new int[8]; // By LMC, so that no block is tried twice.
  private int limit = 1;

  LidSpace() {
    Arrays.fill(owners, Topology.NONE);
  }

  /** Gives a port a block, if that is legal and free. */
  boolean claim(int port, int lid, int lmc) {
    int size = 1 << lmc;
    if (lid < 1 || lid > Topology.MAX_LID || lid % size != 0) {
      return false;
    }
    for (int i = lid; i < lid + size; i++) {
      if (owners[i] != Topology.NONE) {
        return false;
      }
    }
    Arrays.fill(owners, lid, lid + size, port);
    limit = Math.max(limit, lid + size);
    return true;
  }

  /** Gives a port the lowest free block. */
  int assign(int port, int lmc) {
    do {
      lastTried[lmc] += 1 << lmc;
      TopologyBuilder.checkLimit(lastTried[lmc], Topology.MAX_LID, "unicast LIDs");
    } while (!claim(port, lastTried[lmc], lmc));
    return lastTried[lmc];
  }

  /** As {@link #owners}, for LIDs given out elsewhere. Of two ports with one, the first has it. */
  static int[] ownersOf(char[] lids, byte[] lmcs) {
    var space = new LidSpace();
    for (int port = 0; port < lids.length; port++) {
      space.claim(port, lids[port], lmcs[port]);
    }
    return space.owners();
  }

  /** The port of each LID, up to the highest in use. */
  int[] owners() {
    return Arrays.copyOf(owners, limit);
  }
}
