package dev.weft.device.path;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.device.meters.ModelMeters;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** One adapter's routes, so that each path is asked for once. */
public final class Routes {
  final PathFinder finder;
  final Transmitter transmitter;
  final ModelMeters meters;
  private final long adapterUid;
  private final long fabricUid;
  private final Map<GetPathRequest, Route> routes = new HashMap<>();

  public Routes(
      AdapterEntry adapter, PathFinder finder, Transmitter transmitter, ModelMeters meters) {
    this.adapterUid = adapter.getUid();
    this.fabricUid = adapter.getFabricUid();
    this.finder = finder;
    this.transmitter = transmitter;
    this.meters = meters;
  }

  public Route toAddress(int port, int ipAddress) {
    return route(port, GetPathRequest.newBuilder().setIpAddress(ipAddress));
  }

  public Route toLid(int port, int lid) {
    return route(port, GetPathRequest.newBuilder().setLid(lid));
  }

  /** Lets go of a route that leads nowhere, so that mistyped addresses do not pile up. */
  public void forget(Route route) {
    routes.remove(route.request, route);
  }

  void find(GetPathRequest request, Consumer<PathFinder.Found> then) {
    finder.find(fabricUid, request, found -> transmitter.loop.execute(() -> then.accept(found)));
  }

  private Route route(int port, GetPathRequest.Builder destination) {
    return routes.computeIfAbsent(
        destination.setAdapterUid(adapterUid).setPort(port).build(),
        request -> new Route(this, request));
  }
}
