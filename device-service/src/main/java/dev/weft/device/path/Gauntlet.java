package dev.weft.device.path;

import dev.weft.api.internal.v1.Impairment;
import dev.weft.api.internal.v1.Loss;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.v1.Route.Result;
import dev.weft.device.carrier.Burst;
import dev.weft.device.loop.EventLoop;
import dev.weft.wire.ib.OpaFraming;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Takes one route's packets past the faults on its path, hop by hop, and holds them until they are
 * due. A packet's whole fate is decided, and counted, when it is sent.
 */
final class Gauntlet {
  // Senders wait while this much is held. One more burst, and its duplicates, may come on top.
  private static final int MAX_HELD_OCTETS = 4 << 20;
  private static final int MAX_HELD_PACKETS = 16_384;

  /** Bounds the copies that one turn on a multicast tree can make. */
  private static final int OCTETS_PER_TURN_ON_ALL_LEGS = 1 << 20;

  /** The unit of PortXmitWait, and how long a congested port holds a packet that it marks. */
  private static final long TICK_NANOS = 1_000;

  private static final long FIRST_RESEND_NANOS = 10_000_000;
  private static final int MAX_DOUBLINGS = 4;

  /** Over 12 s of them, by when the stream has given up. */
  private static final int MAX_RESENDS = 80;

  /** How soon it notices, with no traffic, that a fault which holds packets has been lifted. */
  private static final long RECHECK_NANOS = 100_000_000;

  private static final Comparator<Held> BY_DUE_TIME =
      Comparator.comparingLong(Held::due).thenComparingLong(Held::serial);

  @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
  private record Packet(byte[] bytes, int octets, int opcode, int resends, boolean duplicate) {}

  /** A multicast packet has the path of its branch. Any other goes where the route now leads. */
  private record Held(Packet packet, @Nullable Path branch, long due, long serial) {}

  private final Route route;
  private final Transmitter transmitter;
  private final EventLoop.Alarm alarm;
  private final Queue<Held> arriving = new PriorityQueue<>(BY_DUE_TIME);
  private final Queue<Held> lost = new PriorityQueue<>(BY_DUE_TIME);
  private final List<Outlet> parked = new ArrayList<>();
  private Map<String, Hazard> hazardsByKey = Map.of();
  private List<Leg> legs = List.of();
  private Pacer pacer;
  private long heldOctets;
  private long serial;

  /** The latest {@link Leg#lastInOrder}, on this path or an earlier one. */
  private long lastInOrder;

  // Where the packets that are held will arrive.
  private long peerAdapterUid;
  private int peerPort;

  private boolean awaitsBurst;

  // The loop's round of turns counts refused ones too, so it alone could starve a lane here.
  private Outlet.Lane lastLane = Outlet.Lane.REQUESTS;
  private boolean otherLaneIsOwed;

  Gauntlet(Route route) {
    this.route = route;
    transmitter = route.owner.transmitter;
    alarm = transmitter.loop.alarm(this::advance);
    pacer = new Pacer(route, legs);
  }

  /** Says whether a route's path needs more than a count and a hand-over to the carrier. */
  static boolean isNeeded(Route route) {
    Path path = route.path();
    return path.getMulticast()
        || path.getImpairmentsCount() > 0
        || path.getRateLimitMbps() > 0
        || resendsAll(route);
  }

  /** Takes up the route's new path. No packet stays longer than its delays could hold one. */
  void followPath() {
    Path path = route.path();
    Map<String, Hazard> met = new LinkedHashMap<>();
    legs = Leg.allOf(route.found());
    for (Leg leg : legs) {
      for (Impairment impairment : leg.path().getImpairmentsList()) {
        String key = impairment.getKey();
        if (!impairment.getFault().hasRateLimit() && !met.containsKey(key)) {
          leg.hazards.add(new Hazard(impairment, leg.path(), hazardsByKey.get(key)));
          met.put(key, leg.hazards.getLast());
        }
      }
    }
    hazardsByKey = met;
    pacer = new Pacer(route, legs);
    if (route.reachesAdapter()) {
      peerAdapterUid = path.getPeerAdapterUid();
      peerPort = path.getPeerPort();
    }
    hurry(
        transmitter.loop.now() + met.values().stream().mapToLong(Hazard::longestDelayNanos).sum());
    legs.forEach(leg -> leg.lastInOrder = lastInOrder);
    advance();
  }

  /** Says whether a sender may have its turn. If not, it is given one later. */
  boolean admits(Outlet outlet) {
    boolean resting = transmitter.loop.now() < pacer.restUntil();
    if (!resting && !isFull() && !(otherLaneIsOwed && outlet.lane == lastLane)) {
      return true;
    }
    if (resting) {
      pacer.countWait();
    }
    parked.add(outlet);
    setAlarm();
    return false;
  }

  void noteTurn(Outlet outlet) {
    lastLane = outlet.lane;
    otherLaneIsOwed = false;
  }

  long octetsPerTurn() {
    return Math.min(pacer.octetsPerTurn(), OCTETS_PER_TURN_ON_ALL_LEGS / legs.size());
  }

  /** Says whether it has copied and counted the packets. If not, they go on as on a clear path. */
  boolean take(Burst burst) {
    long now = transmitter.loop.now();
    pacer.pay(burst.octets(), now);
    if (!route.path().getMulticast()
        && hazardsByKey.isEmpty()
        && arriving.isEmpty()
        && !resendsAll(route)) {
      return false;
    }
    List<byte[]> copies = new ArrayList<>(burst.packets());
    burst.deliver(
        0, (_, bytes, at, length) -> copies.add(Arrays.copyOfRange(bytes, at, at + length)));
    for (int i = 0; i < copies.size(); i++) {
      send(new Packet(copies.get(i), burst.octetsOf(i), burst.opcodeOf(i), 0, false), now);
    }
    setAlarm();
    return true;
  }

  /** The adapter that {@link #deliver} would send to. */
  long nextAdapterUid() {
    Path branch = arriving.isEmpty() ? null : arriving.element().branch;
    return branch == null ? peerAdapterUid : branch.getPeerAdapterUid();
  }

  /** Hands the packets that are due to the carrier, as far as a burst has room for them. */
  void deliver(Burst out) {
    awaitsBurst = false;
    long now = transmitter.loop.now();
    Path branch = arriving.isEmpty() ? null : arriving.element().branch;
    while (isDue(arriving, now)
        && out.hasRoom()
        && Objects.equals(arriving.element().branch, branch)) {
      Packet packet = release(arriving);
      System.arraycopy(packet.bytes, 0, out.bytes(), out.next(), packet.bytes.length);
      out.add(packet.bytes.length, packet.octets);
    }
    if (branch == null) {
      transmitter.carry(route, peerAdapterUid, peerPort, out);
    } else {
      transmitter.carry(route, branch.getPeerAdapterUid(), branch.getPeerPort(), out);
    }
    advance();
  }

  private void send(Packet packet, long now) {
    boolean whole = true;
    for (Leg leg : legs) {
      whole &= !leg.isRoot || travel(leg, packet, Fate.plain(leg.found), 0, now, 0);
    }
    if (!whole
        && route.owner.resendsLosses
        && !isForNobody(route)
        && packet.resends < MAX_RESENDS) {
      long pause = FIRST_RESEND_NANOS << Math.min(packet.resends, MAX_DOUBLINGS);
      hold(
          lost,
          new Packet(packet.bytes, packet.octets, packet.opcode, packet.resends + 1, false),
          null,
          now + pause);
    }
  }

  /**
   * Takes a packet past a leg's hazards from one on, and then down the legs that follow. Says
   * whether it arrives whole.
   *
   * @param due when it would arrive, by the hazards so far
   * @param heldBack how long, after that, it lets later packets pass
   */
  private boolean travel(Leg leg, Packet packet, Fate fate, int from, long due, long heldBack) {
    for (int i = from; i < leg.hazards.size() && fate.loss() != Loss.Cause.DROPPED; i++) {
      Hazard hazard = leg.hazards.get(i);
      if (!hazard.picksNext(packet.opcode)) {
        continue;
      }
      switch (hazard.kind) {
        case DROP -> fate = fate.endingAt(hazard.hop, Loss.Cause.DROPPED);
        case DELAY -> due += hazard.delayNanos();
        case REORDER -> heldBack += hazard.holdBackNanos();
        case CONGESTION -> {
          byte[] marked = packet.bytes.clone(); // Its copies share the array.
          OpaFraming.markFecn(marked);
          packet =
              new Packet(marked, packet.octets, packet.opcode, packet.resends, packet.duplicate);
          due += TICK_NANOS;
          transmitter.tally(Fate.plain(leg.found).endingAt(hazard.hop, Loss.Cause.NONE))
                  .waitNanos +=
              TICK_NANOS;
        }
        case DUPLICATE -> {
          if (!packet.duplicate) { // Copies of copies would have no bound.
            var copy = new Packet(packet.bytes, packet.octets, packet.opcode, packet.resends, true);
            var _ = travel(leg, copy, fate.copiedOn(hazard.hop), i + 1, due, heldBack);
          }
        }
        case CORRUPT -> {
          if (fate.damagedAt() == 0) {
            byte[] frame = route.owner.framing.apply(packet.bytes);
            packet =
                new Packet(
                    hazard.damage(frame),
                    packet.octets,
                    packet.opcode,
                    packet.resends,
                    packet.duplicate);
            fate = fate.damagedOn(hazard.hop);
          }
        }
        default -> throw new IllegalStateException("Not a packet fault: " + hazard.kind);
      }
    }
    boolean away =
        fate.loss() == Loss.Cause.NONE
            && Leg.reachesAdapter(leg.path())
            && transmitter.endsAtAbsentWorker(route, leg.path());
    Fate.Tally tally = transmitter.tally(away ? fate.unclaimed() : fate);
    tally.packets++;
    tally.octets += packet.octets;
    boolean arrives = Leg.reachesAdapter(leg.path()) && !away;
    if (fate.loss() != Loss.Cause.NONE || (!arrives && leg.next.isEmpty())) {
      route.owner.meters.dropped(fate.drop());
      return false;
    }
    for (Leg next : leg.next) {
      var _ = travel(next, packet, next.after(fate), 0, due, heldBack);
    }
    if (arrives) {
      leg.lastInOrder = Math.max(leg.lastInOrder, due);
      lastInOrder = Math.max(lastInOrder, due);
      Path branch = leg.path().getMulticast() ? leg.path() : null;
      hold(arriving, packet, branch, leg.lastInOrder + heldBack);
    }
    return fate.damagedAt() == 0;
  }

  /** Does all that is due. Once it holds nothing on a clear path, it leaves the route. */
  private void advance() {
    long now = transmitter.loop.now();
    if (route.isCurrent()) {
      while (isDue(lost, now)) {
        Packet again = release(lost);
        route.owner.meters.sent(1, again.octets);
        pacer.pay(again.octets, now);
        send(again, now);
      }
    } else {
      route.refresh();
    }
    if (isDue(arriving, now) && !awaitsBurst) {
      awaitsBurst = true;
      transmitter.enqueue(this);
    }
    if (now >= pacer.restUntil() && !isFull()) {
      for (Outlet outlet : parked) {
        otherLaneIsOwed |= outlet.lane != lastLane;
        transmitter.enqueue(outlet);
      }
      parked.clear();
    }
    if (isIdle() && !isNeeded(route) && equals(route.gauntlet)) {
      route.gauntlet = null;
    }
    setAlarm();
  }

  private void setAlarm() {
    if (isIdle()) {
      alarm.cancel();
      return;
    }
    alarm.ringBy(transmitter.loop.now() + RECHECK_NANOS);
    if (!arriving.isEmpty() && !awaitsBurst) {
      alarm.ringBy(arriving.element().due);
    }
    if (!lost.isEmpty() && route.isCurrent()) {
      alarm.ringBy(lost.element().due);
    }
    if (!parked.isEmpty() && !isFull()) {
      alarm.ringBy(pacer.restUntil());
    }
  }

  /** Has all that is on its way arrive by a time, in the same order. */
  private void hurry(long latest) {
    if (lastInOrder > latest) {
      lastInOrder = latest;
      List<Held> inOrder = arriving.stream().sorted(BY_DUE_TIME).toList();
      arriving.clear();
      inOrder.forEach(
          held ->
              arriving.add(
                  new Held(held.packet, held.branch, Math.min(held.due, latest), serial++)));
    }
  }

  private void hold(Queue<Held> queue, Packet packet, @Nullable Path branch, long due) {
    queue.add(new Held(packet, branch, due, serial++));
    heldOctets += packet.octets;
  }

  private Packet release(Queue<Held> queue) {
    Packet packet = queue.remove().packet;
    heldOctets -= packet.octets;
    return packet;
  }

  private boolean isFull() {
    return heldOctets >= MAX_HELD_OCTETS || arriving.size() + lost.size() >= MAX_HELD_PACKETS;
  }

  private boolean isIdle() {
    return arriving.isEmpty() && lost.isEmpty() && parked.isEmpty();
  }

  /** A stream's segments wait out a dead path, which may come back. */
  private static boolean resendsAll(Route route) {
    return route.owner.resendsLosses && !route.delivers() && !isForNobody(route);
  }

  /** What is for nobody does not come again, or it would hit the address's next owner. */
  private static boolean isForNobody(Route route) {
    return route.path().getVacant()
        || (route.path().getResult() == Result.DELIVERED && !route.reachesAdapter());
  }

  private static boolean isDue(Queue<Held> queue, long now) {
    return !queue.isEmpty() && queue.element().due <= now;
  }
}
