package dev.weft.wire.tid;

import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ib.TransportPacket;

/**
 * The payload that tells a sender where a segment lands: little-endian entries of {@code index:10
 * control:2 reserved:9 pages:11}. An index names a pair of hardware entries, and the control says
 * which of the two are meant.
 */
public final class TidList {
  public static final int PAGE = 4096;
  public static final int SEGMENT_PAGES = 64;
  public static final int SEGMENT_BYTES = SEGMENT_PAGES * PAGE;

  public static final int FIRST_OF_PAIR = 1;
  public static final int BOTH_OF_PAIR = 3;

  private static final int MAX_ENTRIES = 64;

  private TidList() {}

  public static int entry(int index, int control, int pages) {
    return index << 22 | control << 20 | pages;
  }

  public static int index(int entry) {
    return entry >>> 22;
  }

  public static int control(int entry) {
    return entry >> 20 & 3;
  }

  public static int pages(int entry) {
    return entry & 0x7FF;
  }

  /** Fills in the payload of a packet that was begun with room for these entries. */
  public static void put(TransportPacket packet, int[] entries) {
    for (int i = 0; i < entries.length; i++) {
      Bytes.put32Le(packet.bytes(), packet.payloadOffset() + Integer.BYTES * i, entries[i]);
    }
  }

  /** Returns a packet's entries, or none if one is empty or they do not cover so many bytes. */
  public static int[] read(TransportPacket packet, int segmentLength) {
    int size = packet.payloadLength();
    if (size % Integer.BYTES != 0 || size > MAX_ENTRIES * Integer.BYTES) {
      return new int[0];
    }
    int[] entries = new int[size / Integer.BYTES];
    int covered = 0;
    for (int i = 0; i < entries.length; i++) {
      entries[i] = Bytes.get32Le(packet.bytes(), packet.payloadOffset() + Integer.BYTES * i);
      if (pages(entries[i]) == 0) {
        return new int[0];
      }
      covered += pages(entries[i]) * PAGE;
    }
    return covered < segmentLength ? new int[0] : entries;
  }
}
