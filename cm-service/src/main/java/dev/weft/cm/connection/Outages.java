package dev.weft.cm.connection;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Connection;
import dev.weft.cm.tid.Device;
import dev.weft.kit.resource.Ipv4;
import dev.weft.kit.resource.Times;
import java.time.Instant;

/**
 * An adapter refuses requests while it has no host, and after a restart until it has been given its
 * listeners again. On the wire that means that nothing listens, which no caller would try again.
 */
public final class Outages {
  private record Address(long fabricUid, String ip) {}

  private final SetMultimap<Address, Long> adapterUids = HashMultimap.create(16, 1);
  private final Index<ListenEndpoint> listeners;

  public Outages(Index<ListenEndpoint> listeners) {
    this.listeners = listeners;
  }

  public void add(AdapterEntry adapter) {
    adapterUids.put(addressOf(adapter), adapter.getUid());
  }

  public void remove(AdapterEntry adapter) {
    adapterUids.remove(addressOf(adapter), adapter.getUid());
  }

  /** Names the true cause of a refusal, if its listener has been out since the connect began. */
  Ending explain(Device device, ConnectionRecord record, Ending ending) {
    Connection.Builder end = record.fields();
    if (ending.reason() != Reason.NO_LISTENER || end.getSide() != Connection.Side.ACTIVE) {
      return ending;
    }
    Instant began = Times.instant(end.getCreateTime());
    int portKey = ListenEndpoint.spaceOf(end.getIb().getQpType()).key(end.getPeerPort());
    var peer = new Address(device.adapter().getFabricUid(), end.getPeerAddress());
    return adapterUids.get(peer).stream()
        .flatMap(uid -> listeners.of(uid).values().stream())
        .filter(listener -> listener.portKey() == portKey)
        .filter(listener -> listener.wasOutSince(began))
        .findAny()
        .map(
            listener ->
                Reason.INTERRUPTED.because(
                    "The worker of %s was restarting or out of touch. Connect again."
                        .formatted(listener.view().getName())))
        .orElse(ending);
  }

  private static Address addressOf(AdapterEntry adapter) {
    return new Address(adapter.getFabricUid(), Ipv4.format(adapter.getIpAddress()));
  }
}
