package dev.weft.device.tid;

import dev.weft.device.memory.DomainMemory;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.SgList;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.TidHeader;
import dev.weft.wire.tid.TidList;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A receive context's TID entries. Each maps one page, as when no two pages are adjacent in
 * physical memory, and they are taken in pairs, so that a packet of 8 KiB fits one TID.
 */
final class TidTable {
  static final int PAIR_BYTES = 2 * TidList.PAGE;

  private final int pairs;
  private final BitSet taken = new BitSet();
  private int free;

  // For each entry. It holds a key, not the memory, so nothing lands in a region that has gone.
  private final int[] keys;
  private final long[] addresses;

  TidTable(int entries) {
    pairs = entries / 2;
    free = pairs;
    keys = new int[2 * pairs];
    addresses = new long[2 * pairs];
  }

  int size() {
    return 2 * pairs;
  }

  int inUse() {
    return 2 * (pairs - free);
  }

  boolean hasRoomFor(int length) {
    return Math.ceilDiv(length, PAIR_BYTES) <= free;
  }

  /** Maps part of a buffer whose pieces are whole pages. Returns the TID list. */
  int[] map(SgList buffer, int offset, int length) {
    int pages = length / TidList.PAGE;
    int[] tids = new int[Math.ceilDiv(pages, 2)];
    int piece = 0;
    int at = offset;
    int pair = -1;
    for (int page = 0; page < pages; page++, at += TidList.PAGE) {
      while (at >= buffer.length(piece)) {
        at -= buffer.length(piece++);
      }
      if (page % 2 == 0) {
        pair = taken.nextClearBit(pair + 1);
        taken.set(pair);
        tids[page / 2] =
            page + 1 < pages
                ? TidList.entry(pair, TidList.BOTH_OF_PAIR, 2)
                : TidList.entry(pair, TidList.FIRST_OF_PAIR, 1);
      }
      keys[2 * pair + page % 2] = buffer.key(piece);
      addresses[2 * pair + page % 2] = buffer.address(piece) + at;
    }
    free -= tids.length;
    return tids;
  }

  void unmap(int[] tids) {
    for (int tid : tids) {
      taken.clear(TidList.index(tid));
    }
    free += tids.length;
  }

  /** Puts a payload where its KDETH says. The caller has found that to be pages of its own. */
  @Nullable MemoryFault land(TransportPacket packet, DomainMemory memory, int right) {
    int entry = 2 * TidHeader.tidIndex(packet) + TidHeader.tidOffset(packet) / TidList.PAGE;
    int length = packet.payloadLength();
    int first = length > TidList.PAGE && !continuesInNext(entry) ? TidList.PAGE : length;
    byte[] bytes = packet.bytes();
    int at = packet.payloadOffset();
    MemoryFault fault = memory.write(keys[entry], addresses[entry], right, bytes, at, first);
    return fault != null || first == length
        ? fault
        : memory.write(keys[entry + 1], addresses[entry + 1], right, bytes, at + first, first);
  }

  /** Such a pair takes one key check and one copy. */
  private boolean continuesInNext(int entry) {
    return keys[entry + 1] == keys[entry]
        && addresses[entry + 1] == addresses[entry] + TidList.PAGE;
  }
}
