package dev.weft.cm.connection;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.Listener;
import dev.weft.cm.tid.Device;
import dev.weft.kit.resource.Ipv4;
import dev.weft.kit.resource.Times;
import dev.weft.wire.mad.RejectReason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/**
 * The listeners that have lately refused a request because their adapter had no TID free. The wire
 * cannot say that, so this is how a connect from another of Weft's adapters learns it.
 */
public final class Overflows {
  private static final int KEPT = 1_024;
  private static final Duration BETWEEN_EVENTS = Duration.ofSeconds(10);

  private record Place(long fabricUid, String address, int port) {}

  private record Overflow(Listener listener, int tids, Instant time, Instant announced) {}

  private final SequencedMap<Place, Overflow> latest = new LinkedHashMap<>();
  private final List<Listener> news = new ArrayList<>();

  /** Gives, just once, the listeners whose overflow watchers should hear of. */
  public List<Listener> takeNews() {
    List<Listener> taken = List.copyOf(news);
    news.clear();
    return taken;
  }

  void note(Device device, Listener listener, Instant now) {
    AdapterEntry adapter = device.adapter();
    var place =
        new Place(adapter.getFabricUid(), Ipv4.format(adapter.getIpAddress()), listener.getPort());
    Overflow last = latest.get(place);
    Instant announced = now;
    if (last != null
        && last.listener.getName().equals(listener.getName())
        && now.isBefore(last.announced.plus(BETWEEN_EVENTS))) {
      announced = last.announced;
    } else {
      news.add(listener);
    }
    latest.putLast(place, new Overflow(listener, device.tids().size(), now, announced));
    if (latest.size() > KEPT) {
      latest.pollFirstEntry();
    }
  }

  /** Names the true cause of a refusal, if its listener has overflowed since the connect began. */
  Ending explain(Device device, ConnectionRecord record, Ending ending) {
    Connection.Builder end = record.fields();
    String rejectCode = ending.error().metadata("rejectCode");
    boolean refused =
        ending.reason() == Reason.NO_LISTENER
            || ending.reason() == Reason.RESET
            || rejectCode.equals(String.valueOf(RejectReason.NO_RESOURCES.code()));
    Overflow overflow =
        refused && record.peer() == null && !record.cameUp()
            ? latest.get(
                new Place(device.adapter().getFabricUid(), end.getPeerAddress(), end.getPeerPort()))
            : null;
    if (overflow == null || overflow.time.isBefore(Times.instant(end.getCreateTime()))) {
      return ending;
    }
    Ending full =
        Reason.PEER_TID_TABLE_FULL
            .because(
                "%s listens on port %d, but all %d entries of its TID table are taken. Close one of its connections first."
                    .formatted(overflow.listener.getAdapter(), end.getPeerPort(), overflow.tids))
            .with(ending.errno());
    return rejectCode.isEmpty()
        ? full
        : full.with("rejectCode", rejectCode)
            .with("rejectReason", RejectReason.NO_RESOURCES.name());
  }
}
