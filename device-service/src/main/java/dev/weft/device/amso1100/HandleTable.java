package dev.weft.device.amso1100;

import dev.weft.api.v1.Limits;
import dev.weft.device.amso1100.Handle.Kind;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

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

  /** Returns null if there is no room. */
  @Nullable Handle allocate(Kind kind) {
    int first = queues.nextClearBit(Mailbox.FIRST_FREE_INDEX);
    Handle handle =
        switch (kind) {
          case CQ -> new Handle(kind, first, 0);
          case QP -> new Handle(kind, first, queues.nextClearBit(first + 1));
          case MR -> new Handle(kind, regions.nextClearBit(0), 0);
        };
    int limit =
        switch (kind) {
          case CQ -> limits.getMaxCq();
          case QP -> limits.getMaxQp();
          case MR -> limits.getMaxMr();
        };
    if (numbers(kind).cardinality() >= limit
        || Math.max(handle.number(), handle.receiveQueue()) >= QUEUE_INDEXES) {
      return null;
    }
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

  private BitSet numbers(Kind kind) {
    return switch (kind) {
      case CQ -> cqs;
      case QP -> qps;
      case MR -> regions;
    };
  }
}
