package dev.weft.device.amso1100;

import dev.weft.api.v1.Limits;
import dev.weft.device.amso1100.Handle.Kind;
import java.util.BitSet;

/** The handles and the queue indexes that the firmware has given out, lowest first. */
final class HandleTable {
  static final int QUEUE_INDEXES = 32_768;

  private final Limits limits;
  private final BitSet queues = new BitSet();
  private final BitSet cqs = new BitSet();
  private final BitSet qps = new BitSet();
  private final BitSet regions = new BitSet();

  HandleTable(Limits limits) {
    this.limits = limits;
  }

  boolean hasRoom(Kind kind) {
    int limit =
        switch (kind) {
          case CQ -> limits.getMaxCq();
          case QP -> limits.getMaxQp();
          case MR -> limits.getMaxMr();
        };
    Handle next = next(kind);
    return numbers(kind).cardinality() < limit
        && Math.max(next.number(), next.receiveQueue()) < QUEUE_INDEXES;
  }

  Handle allocate(Kind kind) {
    Handle handle = next(kind);
    mark(handle, true);
    return handle;
  }

  boolean has(Kind kind, int number) {
    return number >= 0 && numbers(kind).get(number);
  }

  void mark(Handle handle, boolean inUse) {
    numbers(handle.kind()).set(handle.number(), inUse);
    if (handle.kind() != Kind.MR) {
      queues.set(handle.number(), inUse);
    }
    if (handle.kind() == Kind.QP) {
      queues.set(handle.receiveQueue(), inUse);
    }
  }

  private Handle next(Kind kind) {
    int first = queues.nextClearBit(Mailbox.FIRST_FREE_INDEX);
    return switch (kind) {
      case CQ -> new Handle(kind, first, 0);
      case QP -> new Handle(kind, first, queues.nextClearBit(first + 1));
      case MR -> new Handle(kind, regions.nextClearBit(0), 0);
    };
  }

  private BitSet numbers(Kind kind) {
    return switch (kind) {
      case CQ -> cqs;
      case QP -> qps;
      case MR -> regions;
    };
  }
}
