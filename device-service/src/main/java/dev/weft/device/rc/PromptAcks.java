package dev.weft.device.rc;

import dev.weft.device.packet.PacketWriter;
import dev.weft.wire.ib.Opcode;
import java.util.Arrays;

/** ACKs that were made as their packets came, and wait only for the link. None merges. */
final class PromptAcks {
  /** While the link is held up, any more merge as usual. */
  private static final int MAX = 1_024;

  private static final int MSN_BITS = 24;
  private static final int MSN_MASK = (1 << MSN_BITS) - 1;

  // Each is a PSN above an AETH.
  private long[] acks = new long[16];
  private int first;
  private int end;

  boolean isEmpty() {
    return first == end;
  }

  /** Says whether there was room. */
  boolean add(long psn, int syndrome, int msn) {
    if (end == MAX) {
      return false;
    }
    acks = end == acks.length ? Arrays.copyOf(acks, 2 * end) : acks;
    acks[end++] = psn << Integer.SIZE | (long) syndrome << MSN_BITS | (msn & MSN_MASK);
    return true;
  }

  void transmit(PacketWriter out, int destQp) {
    while (!isEmpty() && out.hasRoom()) {
      long ack = acks[first++];
      out.begin(Opcode.ACKNOWLEDGE, 0, destQp, ack >>> Integer.SIZE, false)
          .aeth((int) ack >>> MSN_BITS, (int) ack & MSN_MASK);
      out.finish();
    }
    if (isEmpty()) {
      first = 0;
      end = 0;
    }
  }
}
