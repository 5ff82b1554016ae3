package dev.weft.device.worker;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.device.carrier.Carrier;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Engine;
import dev.weft.device.offload.HostPort;
import dev.weft.device.path.PathFinder;
import dev.weft.device.path.Routes;
import dev.weft.device.path.Transmitter;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.directory.DirectoryCache;

/** One event loop, and what the adapters on it share. All but the loop are for its thread alone. */
public record Shard(EventLoop loop, Carrier carrier, Transmitter transmitter, HostPort host) {
  public static Shard on(EventLoop loop, Carrier carrier) {
    return new Shard(loop, carrier, new Transmitter(loop, carrier), new HostPort(loop));
  }

  /** Starts the engine of an adapter's model, and gives it the adapter's packets from now on. */
  public Engine plug(
      AdapterEntry entry,
      Verbs verbs,
      DirectoryCache directory,
      PathFinder paths,
      HostNetwork network,
      ModelMeters meters) {
    var routes = new Routes(entry, paths, transmitter, meters);
    var parts = new AdapterParts(entry, directory, loop, verbs, routes, network, host, meters);
    Engine engine = AdapterModel.of(entry.getModel()).newEngine(parts);
    engine.onFaults(entry.getFaultsList());
    carrier.attach(entry.getUid(), loop, routes.tapped(engine::receive));
    return engine;
  }
}
