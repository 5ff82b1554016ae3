package dev.weft.cm.cxgb3;

import dev.weft.api.internal.v1.ArpRpl;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.Neighbour;
import dev.weft.api.v1.UpdateNeighbourRequest;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.tid.Device;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Ipv4;
import dev.weft.wire.ethernet.Mac;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** The host's ARP cache for one link. It tells the L2T of each change. */
final class Neighbours {
  static final long NO_MAC = -1;

  private static final Duration REACHABLE_TIME = Duration.ofSeconds(30);
  private static final int MAX_PINNED = 1_024;

  /** More than the L2T and the pinned neighbours can hold together. */
  private static final int MAX_ENTRIES = 4_096;

  private final Device device;
  private final Timers timers;
  private final Map<String, Long> pinned;
  private final L2Table l2t;
  private final Map<String, Entry> entries = new TreeMap<>();

  Neighbours(Device device, Timers timers, LinkSettings settings, L2Table l2t) {
    this.device = device;
    this.timers = timers;
    this.l2t = l2t;
    pinned = settings.pinned();
    pinned.forEach((address, mac) -> get(address).pin(mac));
  }

  /** One neighbour. */
  final class Entry {
    final String address;
    private final Timers.Timer ageing = timers.newTimer();
    private Neighbour.State state = Neighbour.State.INCOMPLETE;
    private long mac = NO_MAC;
    private CompletableFuture<Void> lookUp = CompletableFuture.completedFuture(null);

    private Entry(String address) {
      this.address = address;
    }

    long mac() {
      return mac;
    }

    boolean isConfirmed() {
      return state == Neighbour.State.REACHABLE || state == Neighbour.State.PERMANENT;
    }

    boolean hasFailed() {
      return state == Neighbour.State.FAILED;
    }

    /** Asks the network for its address, unless it is pinned or that has been done. */
    void probe() {
      if (lookUp.isDone() && !pinned.containsKey(address)) {
        lookUp = new CompletableFuture<>();
        state = hasFailed() ? Neighbour.State.INCOMPLETE : state;
        device.send(0, HostMessage.newBuilder().setArpReq(Ipv4.parse("address", address)));
      }
    }

    Neighbour view() {
      return Neighbour.newBuilder()
          .setAddress(address)
          .setState(state)
          .setMac(text(mac))
          .setHeld(mac == NO_MAC && pinned.containsKey(address))
          .build();
    }

    private void pin(long pinnedMac) {
      enter(
          pinnedMac == NO_MAC ? Neighbour.State.INCOMPLETE : Neighbour.State.PERMANENT, pinnedMac);
    }

    private void expire() {
      enter(mac == NO_MAC ? state : Neighbour.State.STALE, mac);
    }

    private void enter(Neighbour.State next, long nextMac) {
      state = next;
      mac = nextMac;
      if (next == Neighbour.State.REACHABLE) {
        ageing.start(REACHABLE_TIME, this::expire);
      } else {
        ageing.stop();
      }
      l2t.onUpdate(this);
    }
  }

  static String text(long mac) {
    return mac == NO_MAC ? "" : Mac.format(mac);
  }

  Entry get(String address) {
    if (entries.size() >= MAX_ENTRIES && !entries.containsKey(address)) {
      for (Entry entry : List.copyOf(entries.values())) {
        if (!pinned.containsKey(entry.address) && !l2t.has(entry)) {
          entry.ageing.stop();
          entries.remove(entry.address);
        }
      }
    }
    return entries.computeIfAbsent(address, Entry::new);
  }

  void onReply(ArpRpl reply) {
    Entry entry = entries.get(Ipv4.format(reply.getAddress()));
    if (entry == null) {
      return;
    }
    entry.lookUp.complete(null);
    if (pinned.containsKey(entry.address)) {
      return;
    }
    if (reply.hasMac()) {
      entry.enter(Neighbour.State.REACHABLE, reply.getMac());
    } else {
      entry.enter(Neighbour.State.FAILED, NO_MAC);
    }
  }

  /** Carries out an administrator's change. The future is done once any look-up is. */
  CompletableFuture<Void> update(UpdateNeighbourRequest request) {
    var action = request.getAction();
    boolean given = !request.getMac().isEmpty();
    if (given ? action != UpdateNeighbourRequest.Action.RESOLVE : request.getPermanent()) {
      throw ApiException.invalidArgument(
          "INVALID_NEIGHBOUR", "Only RESOLVE takes mac, and permanent needs mac. Leave it out.");
    }
    long mac = given ? Mac.parse(request.getMac()) : NO_MAC;
    boolean pins = request.getPermanent() || action == UpdateNeighbourRequest.Action.HOLD;
    if (pins && pinned.size() >= MAX_PINNED && !pinned.containsKey(request.getAddress())) {
      throw ApiException.resourceExhausted(
          "NEIGHBOUR_TABLE_FULL",
          MAX_PINNED + " neighbours are held or permanent. RESOLVE or FAIL one of them first.");
    }
    Entry entry = get(request.getAddress());
    pinned.remove(entry.address);
    if (pins) {
      pinned.put(entry.address, mac);
      entry.pin(mac);
    } else if (given) {
      entry.enter(Neighbour.State.REACHABLE, mac);
    } else if (action == UpdateNeighbourRequest.Action.FAIL) {
      entry.enter(Neighbour.State.FAILED, NO_MAC);
    } else {
      entry.expire();
      if (action == UpdateNeighbourRequest.Action.RESOLVE || l2t.waitsFor(entry)) {
        entry.probe();
        return entry.lookUp;
      }
    }
    return CompletableFuture.completedFuture(null);
  }

  List<Neighbour> view() {
    return entries.values().stream().map(Entry::view).toList();
  }

  /** The device has gone. */
  void close() {
    for (Entry entry : entries.values()) {
      entry.ageing.stop();
      entry.lookUp.complete(null);
    }
  }
}
