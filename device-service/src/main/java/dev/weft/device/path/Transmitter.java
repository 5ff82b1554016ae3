package dev.weft.device.path;

import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.device.carrier.Burst;
import dev.weft.device.carrier.Carrier;
import dev.weft.device.meters.Drop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Gives one loop's senders their turns, counts what they send, and hands it to the carrier. Its few
 * bursts are all the buffering there is: when they are out, senders wait.
 */
public final class Transmitter {
  private static final int BURSTS = 8;

  private static final class Tally {
    long packets;
    long octets;
  }

  final Executor loop;
  private final Carrier carrier;
  private final Deque<Burst> free = new ArrayDeque<>();
  private final Queue<Outlet> requests = new ArrayDeque<>();
  private final Queue<Outlet> responses = new ArrayDeque<>();
  private final Runnable pumpTask = this::pump;
  private final Map<PathFinder.Found, Tally> tallies = new HashMap<>();
  private boolean pumpQueued;
  private boolean responseWentLast;

  /** The route of the packets in the first free burst, while it is being filled. */
  private @Nullable Route filling;

  public Transmitter(Executor loop, Carrier carrier) {
    this.loop = loop;
    this.carrier = carrier;
    for (int i = 0; i < BURSTS; i++) {
      free.add(new Burst());
    }
  }

  /** Returns what has been sent since the last call. */
  public List<PathTraffic> takeTraffic() {
    List<PathTraffic> traffic = new ArrayList<>();
    tallies.forEach(
        (found, tally) ->
            traffic.add(
                PathTraffic.newBuilder()
                    .setFabricUid(found.fabricUid())
                    .addAllPortIds(found.path().getPortIdsList())
                    .setResult(found.path().getResult())
                    .setPackets(tally.packets)
                    .setOctets(tally.octets)
                    .build()));
    tallies.clear();
    return traffic;
  }

  void enqueue(Outlet outlet) {
    (outlet.lane == Outlet.Lane.REQUESTS ? requests : responses).add(outlet);
    schedulePump();
  }

  private void schedulePump() {
    if (!pumpQueued && canSend()) {
      pumpQueued = true;
      loop.execute(pumpTask);
    }
  }

  private boolean canSend() {
    return !free.isEmpty() && !(requests.isEmpty() && responses.isEmpty());
  }

  private void pump() {
    try {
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
    if (route == null || free.element().packets() == 0) {
      return;
    }
    Burst burst = free.remove();
    Tally tally = tallies.computeIfAbsent(route.found(), _ -> new Tally());
    tally.packets += burst.packets();
    tally.octets += burst.octets();
    route.owner.meters.sent(burst.packets(), burst.octets());
    Runnable done = () -> loop.execute(() -> reuse(burst));
    if (route.reachesAdapter()) {
      carrier.send(route.path().getPeerAdapterUid(), route.path().getPeerPort(), burst, done);
    } else {
      route.owner.meters.dropped(Drop.NO_PATH, burst.packets());
      done.run();
    }
  }

  private void reuse(Burst burst) {
    burst.clear();
    free.addFirst(burst); // The one used last is still in the CPU's cache.
    schedulePump();
  }
}
