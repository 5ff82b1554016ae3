package dev.weft.fabric.traffic;

import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Route;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.adapters.AttachedAdapter;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.partitions.Qos;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.routing.Walk;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.ib.LrhFraming;
import dev.weft.wire.ib.Pkey;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Answers workers' questions for paths, from the committed epoch. */
public final class Paths {
  private static final int INFINIBAND_MTU = 4096;
  private static final int OMNI_PATH_MTU = 8192;
  private static final int ETHERNET_MTU = 9000;

  private final Adapters adapters;

  public Paths(Adapters adapters) {
    this.adapters = adapters;
  }

  public Path get(GetPathRequest request) {
    AttachedAdapter sender =
        adapters
            .withUid(request.getAdapterUid())
            .orElseThrow(() -> DirectoryCache.noSuchAdapter("Adapter " + request.getAdapterUid()));
    LiveFabric fabric = sender.site().fabric();
    boolean ethernet = fabric.linkLayer() == LinkLayer.ETHERNET;
    // Before the epoch is read: an adapter is committed after the epoch that has its node.
    Optional<AttachedAdapter> addressed =
        request.hasIpAddress()
            ? adapters.withIpAddress(fabric, request.getIpAddress())
            : Optional.empty();
    Epoch epoch = fabric.committed();
    Topology topology = epoch.topology();
    int source = topology.nodes().port(sender.site().node(), request.getPort());
    if (source == Topology.NONE) {
      throw ApiException.invalidArgument(
          "PORT_NOT_FOUND", sender.name() + " has no port " + request.getPort() + ".");
    }
    int lid =
        addressed
            .map(peer -> topology.lid(topology.mainPort(peer.site().node())))
            .orElse(fabric.addressing().inTables(request.getLid()));

    boolean multicast = request.getBroadcast() || lid >= LrhFraming.FIRST_MULTICAST_LID;
    boolean onHost = request.getHost() || request.getFromHost();
    Walk walk =
        onHost
            ? overOwnCable(epoch.active(), source, request.getFromHost())
            : epoch.walk(source, multicast ? 0 : lid);
    var path =
        Path.newBuilder()
            .setEpoch(epoch.number())
            .setResult(walk.result())
            .setVacant(request.hasIpAddress() && addressed.isEmpty() && !onHost && !multicast)
            .addAllPortIds(walk.ports())
            .setDlid(addressed.isPresent() ? fabric.addressing().shown(lid) : request.getLid())
            .setMtu(mtuOf(fabric.linkLayer()))
            .setRateMbps(slowestMbps(epoch.active(), source, walk));
    int key = request.getPkey() == 0 ? Pkey.DEFAULT : Pkey.key(request.getPkey());
    var obstacles = new Obstacles(fabric, epoch, source, path);
    if (ethernet) {
      path.setPkey(Pkey.DEFAULT | Pkey.FULL);
    } else {
      placeInPartition(path, PartitionSet.of(epoch), topology, source, key);
    }
    if (multicast) {
      var tree = new Branches(adapters, fabric, epoch, source, key);
      path.setMulticast(true)
          .addAllBranches(request.getBroadcast() ? tree.toOthersLike(sender) : tree.to(lid));
    } else if (onHost) {
      path.setPeerAdapterUid(sender.uid())
          .setPeerPort(request.getPort())
          .setFromHost(request.getFromHost());
    } else if (walk.result() == Route.Result.DELIVERED) {
      int port = topology.portOfLid(lid);
      path.setPeerPort(topology.onSwitch(port) ? 0 : topology.number(port));
      adapters
          .onNode(fabric, topology.nodeOf(port))
          .ifPresent(peer -> path.setPeerAdapterUid(peer.uid()));
      obstacles.addAtEnds(port, key);
    }
    obstacles.addOnTheWay(0);
    return path.build();
  }

  private static int mtuOf(LinkLayer linkLayer) {
    return switch (linkLayer) {
      case ETHERNET -> ETHERNET_MTU;
      case OMNI_PATH -> OMNI_PATH_MTU;
      default -> INFINIBAND_MTU;
    };
  }

  private static Walk overOwnCable(Topology active, int port, boolean inwards) {
    if (!active.isCabled(port)) {
      return new Walk(Route.Result.LINK_DOWN, inwards ? List.of() : List.of(port));
    }
    List<Integer> ends = List.of(port, active.peer(port));
    return new Walk(Route.Result.DELIVERED, inwards ? ends.reversed() : ends);
  }

  private static void placeInPartition(
      Path.Builder path, PartitionSet partitions, Topology topology, int source, int key) {
    Qos qos = partitions.qos(key);
    path.setPkey(key | partitions.pkeyOf(topology, source, key))
        .setMtu(qos.mtuWithin(path.getMtu()))
        .setRateMbps(qos.rateWithin(path.getRateMbps()))
        .setRateLimitMbps(qos.rateLimitMbps())
        .setServiceLevel(qos.serviceLevel());
  }

  private static int slowestMbps(Topology topology, int source, Walk walk) {
    return Stream.concat(Stream.of(source), walk.ports().stream())
        .filter(topology::isCabled)
        .mapToInt(port -> (int) (topology.rate(port).dataKbps() / 1000))
        .min()
        .orElse(0);
  }
}
