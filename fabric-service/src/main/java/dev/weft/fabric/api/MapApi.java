package dev.weft.fabric.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.weft.api.v1.CableActivity;
import dev.weft.api.v1.FabricMap;
import dev.weft.api.v1.MapServiceGrpc;
import dev.weft.fabric.counters.PortCounter;
import dev.weft.fabric.counters.Reading;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Times;
import io.grpc.ServerServiceDefinition;
import java.util.stream.IntStream;

/** The handlers of MapService. */
public final class MapApi {
  private final Fabrics fabrics;
  private final CounterAccess counters;

  /** The dashboard polls every second or so, and a topology seldom changes. */
  private final LoadingCache<Topology, String> wirings =
      CacheBuilder.newBuilder().weakKeys().build(CacheLoader.from(MapApi::wiring));

  public MapApi(Fabrics fabrics, CounterAccess counters) {
    this.fabrics = fabrics;
    this.counters = counters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(MapServiceGrpc.getServiceDescriptor())
        .query(
            MapServiceGrpc.getGetFabricMapMethod(),
            q -> map(fabrics.require(q.getName()).committed().topology()))
        .query(
            MapServiceGrpc.getGetCableActivityMethod(), q -> activity(fabrics.require(q.getName())))
        .build();
  }

  private FabricMap map(Topology topology) {
    NodeTable nodes = topology.nodes();
    var map = FabricMap.newBuilder().setWiring(wirings.getUnchecked(topology));
    int[] indexOf = new int[nodes.count()];
    for (int node = 0; node < indexOf.length; node++) {
      if (nodes.exists(node)) {
        indexOf[node] = map.getGuidsCount();
        map.addGuids(Names.guid(nodes.guid(node)))
            .addDescriptions(nodes.description(node))
            .addTypes(nodes.type(node));
      }
    }
    firstEnds(topology)
        .forEach(
            port ->
                map.addNodes(indexOf[topology.nodeOf(port)])
                    .addPorts(topology.number(port))
                    .addPeerNodes(indexOf[topology.nodeOf(topology.peer(port))])
                    .addPeerPorts(topology.number(topology.peer(port)))
                    .addRatesMbps(mbps(topology, port)));
    return map.build();
  }

  private CableActivity activity(LiveFabric fabric) {
    Reading reading = counters.read(fabric);
    Epoch epoch = fabric.committed();
    Topology topology = epoch.topology();
    var activity =
        CableActivity.newBuilder()
            .setWiring(wirings.getUnchecked(topology))
            .setTime(Times.timestamp(reading.time()));
    firstEnds(topology)
        .forEach(
            port -> {
              int peer = topology.peer(port);
              activity
                  .addRatesMbps(mbps(epoch.active(), port))
                  .addXmitData(reading.value(port, PortCounter.PORT_XMIT_DATA))
                  .addPeerXmitData(reading.value(peer, PortCounter.PORT_XMIT_DATA))
                  .addXmitWait(reading.value(port, PortCounter.PORT_XMIT_WAIT))
                  .addPeerXmitWait(reading.value(peer, PortCounter.PORT_XMIT_WAIT))
                  .addErrors(reading.errors(port, peer));
            });
    return activity.build();
  }

  private static IntStream firstEnds(Topology topology) {
    return IntStream.range(0, topology.portCount())
        .filter(port -> topology.isCabled(port) && port < topology.peer(port));
  }

  private static int mbps(Topology topology, int port) {
    return topology.isCabled(port) ? Math.toIntExact(topology.rate(port).dataKbps() / 1000) : 0;
  }

  private static String wiring(Topology topology) {
    Hasher hash = Hashing.murmur3_128().newHasher();
    NodeTable nodes = topology.nodes();
    IntStream.range(0, nodes.count())
        .filter(nodes::exists)
        .forEach(node -> hash.putLong(nodes.guid(node)).putString(nodes.description(node), UTF_8));
    firstEnds(topology)
        .forEach(
            port -> hash.putInt(port).putInt(topology.peer(port)).putInt(mbps(topology, port)));
    return hash.hash().toString();
  }
}
