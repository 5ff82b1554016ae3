package dev.weft.fabric.faults;

import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Fault.KindCase;
import dev.weft.fabric.topology.Topology;

/**
 * One fault. It is in force from {@code start} until just before {@code end}, in milliseconds of
 * the wall clock.
 *
 * @param settings the kind, direction and seed
 * @param node {@link Topology#NONE} for a fault of an endpoint
 * @param port the port whose cable it is on, or {@link Topology#NONE} for a fault of the node
 * @param peer that cable's other end
 * @param adapterUid the adapter that it is on, or {@link #NO_ADAPTER}
 */
public record Injection(
    String id,
    Fault settings,
    int node,
    int port,
    int peer,
    long adapterUid,
    long created,
    long start,
    long end) {
  static final long NO_ADAPTER = 0;

  /** A fault of anything but an adapter. */
  Injection(
      String id, Fault settings, int node, int port, int peer, long created, long start, long end) {
    this(id, settings, node, port, peer, NO_ADAPTER, created, start, end);
  }

  public KindCase kind() {
    return settings.getKindCase();
  }

  /** As in JSON: {@code linkDown}. */
  static String jsonName(KindCase kind) {
    return Fault.getDescriptor().findFieldByNumber(kind.getNumber()).getJsonName();
  }

  static boolean actsOnPackets(KindCase kind) {
    return switch (kind) {
      case DROP, DUPLICATE, REORDER, CORRUPT, CONGESTION, DELAY, RATE_LIMIT -> true;
      default -> false;
    };
  }

  boolean isOnEndpoint() {
    return node == Topology.NONE;
  }

  boolean isOnAdapter() {
    return adapterUid != NO_ADAPTER;
  }

  boolean isOnCable() {
    return port != Topology.NONE;
  }

  boolean disables(int somePort) {
    return port == somePort && settings.getLinkDown().getDisabled();
  }

  boolean sharesTargetWith(Injection other) {
    return isOnCable()
        ? other.port == port || other.port == peer
        : !other.isOnCable()
            && other.node == node
            && other.adapterUid == adapterUid
            && other.settings.getEndpoint().equals(settings.getEndpoint());
  }

  boolean inForceAt(long time) {
    return start <= time && time < end;
  }

  Fault.State stateAt(long time) {
    return time >= end
        ? Fault.State.ENDED
        : time < start ? Fault.State.SCHEDULED : Fault.State.ACTIVE;
  }

  boolean cutsPowerAt(long time) {
    return (kind() == KindCase.DEAD_SWITCH || kind() == KindCase.VANISHED_HOST) && inForceAt(time);
  }

  /** Says whether it holds its links down for all of its time, and is in force. */
  boolean cutsLinksAt(long time) {
    return cutsPowerAt(time) || (kind() == KindCase.LINK_DOWN && inForceAt(time));
  }

  boolean flapsAt(long time) {
    return kind() == KindCase.FLAP && inForceAt(time);
  }

  boolean holdsDownAt(long time) {
    return cutsLinksAt(time) || (flapsAt(time) && Flapping.of(settings).isDownAt(time - start));
  }

  boolean impairsLinksAt(long time) {
    return holdsDownAt(time) || (kind() == KindCase.DEGRADE && inForceAt(time));
  }

  /** When it next starts, ends, or moves its link, or {@link Millis#NEVER}. */
  long nextChangeAfter(long time) {
    return switch (stateAt(time)) {
      case SCHEDULED -> start;
      case ACTIVE ->
          flapsAt(time)
              ? Math.min(end, start + Flapping.of(settings).nextChangeAfter(time - start))
              : end;
      default -> Millis.NEVER;
    };
  }

  Injection liftedAt(long time) {
    return new Injection(
        id, settings, node, port, peer, adapterUid, created, start, Math.min(end, time));
  }
}
