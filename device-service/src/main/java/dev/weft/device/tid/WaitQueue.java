package dev.weft.device.tid;

import dev.weft.api.v1.TidRdma;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** Those who wait for one kind of resource, first in, first out. */
final class WaitQueue {
  private final SequencedMap<Landing, Long> tickets = new LinkedHashMap<>();
  private final TidRdma.Counters.Builder counters;
  private long issued;

  /** It has just left the head, and so may pass the others, once. */
  private @Nullable Landing called;

  WaitQueue(TidRdma.Counters.Builder counters) {
    this.counters = counters;
  }

  /** Says whether someone may take the resource now. If not, it waits. */
  boolean admits(Landing taker, boolean available) {
    boolean itsTurn = tickets.isEmpty() || taker.equals(called);
    called = null;
    if (available && itsTurn) {
      return true;
    }
    if (!tickets.containsKey(taker)) {
      tickets.put(taker, issued++);
      counters.setTidWaits(counters.getTidWaits() + 1);
    }
    return false;
  }

  @Nullable Landing head() {
    return tickets.isEmpty() ? null : tickets.firstEntry().getKey();
  }

  /** Gives the head its turn. */
  void callHead() {
    Landing head = tickets.pollFirstEntry().getKey();
    called = head;
    head.resume();
    called = null;
  }

  void leave(Landing waiter) {
    tickets.remove(waiter);
  }

  /** From 1, or 0 for one who does not wait. Those who left from the middle still count. */
  long placeOf(Landing waiter) {
    Long ticket = tickets.get(waiter);
    return ticket == null ? 0 : ticket - tickets.firstEntry().getValue() + 1;
  }

  List<TidRdma.Waiter> view() {
    return tickets.keySet().stream()
        .map(each -> TidRdma.Waiter.newBuilder().setQp(each.qp.name()).setRole(each.role).build())
        .toList();
  }
}
