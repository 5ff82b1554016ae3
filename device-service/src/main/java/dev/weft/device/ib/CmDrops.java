package dev.weft.device.ib;

import dev.weft.api.v1.Fault;
import dev.weft.wire.mad.CmMad;
import java.net.ProtocolException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** The faults that make an adapter lose CM messages, and how many each has met. */
@SuppressWarnings("IdentityHashMapUsage")
final class CmDrops {
  private Map<Fault, Long> met = new IdentityHashMap<>();

  /** Takes the faults in force. One that is the same object as before keeps its count. */
  void follow(List<Fault> faults) {
    Map<Fault, Long> next = new IdentityHashMap<>();
    faults.stream().filter(Fault::hasDropCm).forEach(f -> next.put(f, met.getOrDefault(f, 0L)));
    met = next;
  }

  /** Counts a datagram that is about to leave, and says whether it is lost. */
  boolean drops(byte[] mad) {
    String kind;
    try {
      kind = CmMad.decode(mad).attribute().name();
    } catch (ProtocolException e) {
      return false;
    }
    boolean lost = false;
    for (Map.Entry<Fault, Long> entry : met.entrySet()) {
      Fault.DropCm drop = entry.getKey().getDropCm();
      if (drop.getMessage().name().equals(kind)) {
        entry.setValue(entry.getValue() + 1);
        long past = entry.getValue() - Math.max(1, drop.getNth());
        lost |= past >= 0 && past < Math.max(1, drop.getCount());
      }
    }
    return lost;
  }

  boolean isEmpty() {
    return met.isEmpty();
  }
}
