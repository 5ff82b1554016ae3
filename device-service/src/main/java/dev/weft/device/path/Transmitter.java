package dev.weft.device.path;

import dev.weft.api.internal.v1.Path;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.device.carrier.Burst;
import dev.weft.device.carrier.Carrier;
import dev.weft.device.loop.EventLoop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Gives one loop's senders their turns, counts what they send, and hands it to the carrier. Its few
 * bursts are all the buffering there is: when they are out, senders wait. Each other worker has a
 * window of bursts besides, so one that is slow holds back only those who send to it.
 */
public final class Transmitter {
  private static final int BURSTS = 8;

  final EventLoop loop;
  private final Carrier carrier;
  private final Deque<Burst> free = new ArrayDeque<>();
  private final Deque<Burst> spare = new ArrayDeque<>();
  private final Map<String, PeerWindow> windows = new HashMap<>();
  private final Queue<Outlet> requests = new ArrayDeque<>();
  private final Queue<Outlet> responses = new ArrayDeque<>();
  private final Queue<Gauntlet> arrivals = new ArrayDeque<>();
  private final Runnable pumpTask = this::pump;
  private final Map<Fate, Fate.Tally> tallies = new HashMap<>();
  private boolean pumpQueued;
  private boolean responseWentLast;

  /** The route of the packets in the first free burst, while it is being filled. */
  private @Nullable Route filling;

  public Transmitter(EventLoop loop, Carrier carrier) {
    this.loop = loop;
    this.carrier = carrier;
    for (int i = 0; i < BURSTS; i++) {
      free.add(new Burst());
    }
  }

  /** Returns what has been sent since the last call. */
  public List<PathTraffic> takeTraffic() {
    List<PathTraffic> traffic = new ArrayList<>();
    tallies.forEach((fate, tally) -> traffic.add(fate.report(tally)));
    tallies.clear();
    return traffic;
  }

  /** How many of its bursts are on their way. The simulation's check for leaks wants none. */
  public int burstsOut() {
    return BURSTS - free.size();
  }

  void enqueue(Outlet outlet) {
    (outlet.lane == Outlet.Lane.REQUESTS ? requests : responses).add(outlet);
    schedulePump();
  }

  /** Lends a burst, when one is free, for packets that were held on their way. */
  void enqueue(Gauntlet gauntlet) {
    arrivals.add(gauntlet);
    schedulePump();
  }

  Fate.Tally tally(Fate fate) {
    return tallies.computeIfAbsent(fate, _ -> new Fate.Tally());
  }

  /** Says whether the adapter that one of a route's paths reaches has no worker to take packets. */
  boolean endsAtAbsentWorker(Route route, Path path) {
    return carrier.isAway(path.getPeerAdapterUid()) && !route.request.getHost();
  }

  /** Hands a burst that has been counted to the carrier, or to its adapter's socket. */
  void carry(Route route, long adapterUid, int port, Burst burst) {
    Burst.PacketReceiver exit = route.owner.exit;
    if (exit != null && route.request.getHost()) {
      burst.deliver(port, exit);
      loop.execute(() -> reuse(burst));
      return;
    }
    String worker = carrier.otherWorkerOf(adapterUid);
    if (worker == null) {
      carrier.send(adapterUid, port, burst, () -> loop.execute(() -> reuse(burst)));
      return;
    }
    PeerWindow window = windows.computeIfAbsent(worker, _ -> new PeerWindow());
    long octets = burst.octets();
    window.enter(octets);
    free.addFirst(spare.isEmpty() ? new Burst() : spare.remove());
    Runnable back =
        () -> {
          burst.clear();
          spare.addFirst(burst);
          if (window.leave(octets)) {
            windows.remove(worker);
          }
        };
    carrier.send(adapterUid, port, burst, () -> loop.execute(back));
  }

  /** Returns the window of an adapter's worker, if that is another and has bursts on their way. */
  private @Nullable PeerWindow windowTo(long adapterUid) {
    String worker = windows.isEmpty() ? null : carrier.otherWorkerOf(adapterUid);
    return worker == null ? null : windows.get(worker);
  }

  private void schedulePump() {
    if (!pumpQueued && (canDeliver() || canSend())) {
      pumpQueued = true;
      loop.execute(pumpTask);
    }
  }

  private boolean canDeliver() {
    return !free.isEmpty() && !arrivals.isEmpty();
  }

  private boolean canSend() {
    return !free.isEmpty() && !(requests.isEmpty() && responses.isEmpty());
  }

  private void pump() {
    try {
      while (canDeliver()) {
        Gauntlet gauntlet = arrivals.remove();
        PeerWindow window = windowTo(gauntlet.nextAdapterUid());
        if (window == null || !window.isFull()) {
          gauntlet.deliver(free.remove());
        } else {
          window.whenOpen(() -> enqueue(gauntlet));
        }
      }
      while (canSend()) {
        boolean response = requests.isEmpty() || (!responseWentLast && !responses.isEmpty());
        Queue<Outlet> lane = response ? responses : requests;
        if (filling != null && !filling.equals(lane.element().route)) {
          dispatch();
        } else {
          responseWentLast = response;
          giveTurn(lane.remove());
        }
      }
    } finally {
      pumpQueued = false;
      dispatch();
      schedulePump(); // In case a sender threw.
    }
  }

  private void giveTurn(Outlet outlet) {
    if (!outlet.route.isCurrent()) {
      outlet.route.whenCurrent(() -> enqueue(outlet));
      return;
    }
    PeerWindow window = windowTo(outlet.route.path().getPeerAdapterUid());
    if (window != null && window.isFull()) {
      window.whenOpen(() -> enqueue(outlet));
      return;
    }
    PacketGap gap = outlet.route.owner.gap;
    if (gap != null && !gap.admits(outlet)) {
      return;
    }
    Gauntlet gauntlet = outlet.route.gauntlet;
    if (gauntlet != null) {
      if (filling == null && !gauntlet.admits(outlet)) {
        return;
      }
      gauntlet.noteTurn(outlet);
      free.element().limitTo(gauntlet.octetsPerTurn());
    } else if (filling == null && window != null && window.carriesBulk()) {
      free.element().widen(); // Waking threads for each burst costs more than its bytes do.
    }
    if (gap != null && gap.isKept()) {
      free.element().limitTo(0);
    }
    filling = outlet.route;
    outlet.queued = false;
    if (outlet.source.transmit(free.element())) {
      outlet.wake();
    }
    if (!free.element().hasRoom()) {
      dispatch();
    }
  }

  /** Counts before it sends, so that no completion can come ahead of its packets' count. */
  private void dispatch() {
    Route route = filling;
    filling = null;
    if (route == null) {
      return;
    }
    if (free.element().packets() == 0) {
      free.element().clear(); // It may have been given a limit.
      return;
    }
    Burst burst = free.remove();
    if (!route.request.getFromHost()) {
      route.owner.meters.sent(burst.packets(), burst.octets());
      route.owner.tapSent(burst);
    }
    if (route.owner.gap != null) {
      route.owner.gap.noteSent();
    }
    if (route.gauntlet != null && route.gauntlet.take(burst)) {
      loop.execute(() -> reuse(burst));
      return;
    }
    Fate fate = Fate.plain(route.found());
    boolean away = route.delivers() && endsAtAbsentWorker(route, route.path());
    Fate.Tally tally = tally(away ? fate.unclaimed() : fate);
    tally.packets += burst.packets();
    tally.octets += burst.octets();
    if (route.delivers() && !away) {
      carry(route, route.path().getPeerAdapterUid(), route.path().getPeerPort(), burst);
    } else {
      route.owner.meters.dropped(fate.drop(), burst.packets());
      loop.execute(() -> reuse(burst));
    }
  }

  private void reuse(Burst burst) {
    burst.clear();
    free.addFirst(burst); // The one used last is still in the CPU's cache.
    schedulePump();
  }
}
