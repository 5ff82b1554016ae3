package dev.weft.cm.cxgb3;

import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.Cxgb3.L2tEntry;
import dev.weft.cm.tid.Device;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The L2T: the next hops that the chip knows, each shared by the endpoints that use it. */
final class L2Table {
  /** Index 0 is never used. */
  static final int SIZE = 2_048;

  private static final int NO_VLAN = 0xFFF;

  /** A message that needs a next hop. */
  interface Waiter {
    void send();

    /** The neighbour did not answer. */
    void fail();
  }

  private final Device device;

  /** Entry i is at i - 1. The first round of the scan makes them. */
  private final List<Entry> entries = new ArrayList<>();

  private final Map<String, Entry> byAddress = new HashMap<>();
  private int lastPick;
  private int referenced;

  L2Table(Device device) {
    this.device = device;
  }

  /** One next hop. */
  final class Entry {
    final int index;
    final Neighbours.Entry neighbour;
    private final Set<Waiter> queue = new LinkedHashSet<>();
    private L2tEntry.State state = L2tEntry.State.RESOLVING;
    private long mac = Neighbours.NO_MAC;
    private int references;

    private Entry(int index, Neighbours.Entry neighbour) {
      this.index = index;
      this.neighbour = neighbour;
    }

    void send(Waiter message) {
      boolean recheck = state != L2tEntry.State.VALID && !neighbour.isConfirmed();
      if (state == L2tEntry.State.RESOLVING) {
        queue.add(message);
        if (neighbour.mac() != Neighbours.NO_MAC) {
          write();
        }
      } else {
        state = L2tEntry.State.VALID;
        message.send();
      }
      if (recheck) {
        neighbour.probe();
      }
    }

    void withdraw(Waiter message) {
      queue.remove(message);
    }

    void release() {
      if (--references == 0) {
        referenced--;
      }
    }

    private void update() {
      if (neighbour.mac() != Neighbours.NO_MAC
          && (neighbour.mac() != mac || state == L2tEntry.State.RESOLVING)) {
        write();
      } else if (state != L2tEntry.State.RESOLVING) {
        state = usableState();
      } else if (neighbour.hasFailed()) {
        takeQueue().forEach(Waiter::fail);
      }
    }

    private void write() {
      mac = neighbour.mac();
      state = L2tEntry.State.VALID;
      device.send(index, HostMessage.newBuilder().setL2TWriteReq(mac));
      takeQueue().forEach(Waiter::send);
    }

    /** It heard of no update while nothing referred to it. */
    private void revive() {
      boolean usable = mac != Neighbours.NO_MAC && mac == neighbour.mac();
      state = usable ? usableState() : L2tEntry.State.RESOLVING;
    }

    private L2tEntry.State usableState() {
      return neighbour.isConfirmed() ? L2tEntry.State.VALID : L2tEntry.State.STALE;
    }

    private List<Waiter> takeQueue() {
      List<Waiter> taken = List.copyOf(queue);
      queue.clear();
      return taken;
    }

    private L2tEntry view() {
      return L2tEntry.newBuilder()
          .setIndex(index)
          .setAddress(neighbour.address)
          .setState(state)
          .setMac(Neighbours.text(mac))
          .setVlan(NO_VLAN)
          .setReferences(references)
          .setQueued(queue.size())
          .build();
    }
  }

  boolean hasRoomFor(String address) {
    return referenced < SIZE - 1 || byAddress.containsKey(address);
  }

  /** Takes a reference to a neighbour's entry, or returns null if the table is full. */
  @Nullable Entry get(Neighbours.Entry neighbour) {
    if (!hasRoomFor(neighbour.address)) {
      return null;
    }
    Entry entry = byAddress.get(neighbour.address);
    if (entry == null) {
      entry = allocate(neighbour);
    }
    if (entry.references++ == 0) {
      referenced++;
      entry.revive();
    }
    return entry;
  }

  boolean has(Neighbours.Entry neighbour) {
    return byAddress.containsKey(neighbour.address);
  }

  boolean waitsFor(Neighbours.Entry neighbour) {
    Entry entry = byAddress.get(neighbour.address);
    return entry != null && !entry.queue.isEmpty();
  }

  void onUpdate(Neighbours.Entry neighbour) {
    Entry entry = byAddress.get(neighbour.address);
    if (entry != null && entry.references > 0) {
      entry.update();
    }
  }

  List<L2tEntry> view() {
    return entries.stream().map(Entry::view).toList();
  }

  private Entry allocate(Neighbours.Entry neighbour) {
    do {
      lastPick = lastPick % (SIZE - 1) + 1;
    } while (lastPick <= entries.size() && entries.get(lastPick - 1).references > 0);
    var entry = new Entry(lastPick, neighbour);
    if (lastPick > entries.size()) {
      entries.add(entry);
    } else {
      byAddress.remove(entries.set(lastPick - 1, entry).neighbour.address);
    }
    byAddress.put(neighbour.address, entry);
    return entry;
  }
}
