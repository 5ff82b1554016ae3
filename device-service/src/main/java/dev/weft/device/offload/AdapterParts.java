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

  /** The number of the port that connections use. */
  public int firstPort() {
    return ports().getFirst().getNumber();
  }
}
