package dev.weft.device.offload;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.path.Routes;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.directory.DirectoryCache;
import java.util.List;
import java.util.Objects;

/** What an adapter's engine works with. All of it belongs to the adapter's loop. */
public record AdapterParts(
    AdapterEntry entry,
    DirectoryCache directory,
    EventLoop loop,
    Verbs verbs,
    Routes routes,
    HostNetwork network,
    HostPort host,
    ModelMeters meters) {

  /** The adapter's cabled ports as they are now. */
  public List<AdapterEntry.Port> ports() {
    return Objects.requireNonNullElse(directory.adapter(entry.getUid()), entry).getPortsList();
  }

  /** One of its ports as it is now. One that has lost its cable has no LID and no partitions. */
  public AdapterEntry.Port port(int number) {
    List<AdapterEntry.Port> ports = ports();
    for (int i = 0; i < ports.size(); i++) { // This runs for each packet, so it makes no iterator.
      if (ports.get(i).getNumber() == number) {
        return ports.get(i);
      }
    }
    return AdapterEntry.Port.getDefaultInstance();
  }

  /** The number of the port that connections use. */
  public int firstPort() {
    return ports().getFirst().getNumber();
  }
}
