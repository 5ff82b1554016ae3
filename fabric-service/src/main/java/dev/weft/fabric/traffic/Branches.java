package dev.weft.fabric.traffic;

import com.google.common.collect.ImmutableSortedSet;
import dev.weft.api.internal.v1.Branch;
import dev.weft.api.internal.v1.Loss;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.v1.Route;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.adapters.AttachedAdapter;
import dev.weft.fabric.multicast.Group;
import dev.weft.fabric.multicast.GroupTree;
import dev.weft.fabric.multicast.Groups;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The way of one port's packets to one MLID or by broadcast, cable by cable. */
final class Branches {
  private static final int NO_PARENT = -1;

  private final Adapters adapters;
  private final LiveFabric fabric;
  private final Epoch epoch;
  private final Topology links;
  private final int source;
  private final int key;
  private final List<Branch> branches = new ArrayList<>();

  Branches(Adapters adapters, LiveFabric fabric, Epoch epoch, int source, int key) {
    this.adapters = adapters;
    this.fabric = fabric;
    this.epoch = epoch;
    this.source = source;
    this.key = key;
    links = epoch.carrying();
  }

  List<Branch> to(int mlid) {
    Group group = Groups.of(epoch).get((long) mlid);
    return group == null
        ? to(ImmutableSortedSet.of(), Route.Result.NO_ROUTE)
        : to(group.members(), Route.Result.DELIVERED);
  }

  /** Only the adapters that take raw frames hear a broadcast. */
  List<Branch> toOthersLike(AttachedAdapter sender) {
    Topology topology = epoch.topology();
    return to(
        IntStream.range(0, topology.nodes().count())
            .filter(node -> node != sender.site().node())
            .filter(
                node ->
                    adapters
                        .onNode(fabric, node)
                        .filter(a -> a.modelId().equals(sender.modelId()) && !a.site().onHost())
                        .isPresent())
            .mapToObj(topology::mainPort)
            .collect(Collectors.toCollection(TreeSet::new)),
        Route.Result.DELIVERED);
  }

  private List<Branch> to(SortedSet<Integer> members, Route.Result atFirstHop) {
    if (!links.isCabled(source)) {
      add(NO_PARENT, List.of(source), Route.Result.LINK_DOWN, Topology.NONE);
      return branches;
    }
    int entry = links.peer(source);
    // The first switch refuses a sender that is not in its partition.
    boolean stranger = PartitionSet.of(epoch).pkeyOf(epoch.topology(), source, key) == 0;
    add(
        NO_PARENT,
        List.of(source, entry),
        atFirstHop,
        stranger || members.contains(entry) ? entry : Topology.NONE);
    if (links.onSwitch(entry)) {
      grow(new GroupTree(links, members, links.nodeOf(entry)));
    }
    if (members.contains(source)) { // Its own adapter loops a copy back.
      add(NO_PARENT, List.of(), Route.Result.DELIVERED, source);
    }
    return branches;
  }

  private void grow(GroupTree tree) {
    for (int parent = 0; parent < branches.size(); parent++) {
      Path came = branches.get(parent).getPath();
      if (came.getLoss() != Loss.Cause.NONE) {
        continue;
      }
      for (int out : tree.after(came.getPortIdsList().getLast())) {
        int in = links.peer(out);
        add(
            parent,
            Stream.concat(came.getPortIdsList().stream(), Stream.of(out, in)).toList(),
            Route.Result.DELIVERED,
            links.onSwitch(in) ? Topology.NONE : in);
      }
    }
  }

  private void add(int parent, List<Integer> ports, Route.Result result, int receiver) {
    Path.Builder path = Path.newBuilder().setMulticast(true).setResult(result).addAllPortIds(ports);
    int first = Math.max(0, ports.size() - 2);
    var obstacles = new Obstacles(fabric, epoch, source, path);
    if (receiver != Topology.NONE) {
      path.setPeerPort(links.number(receiver));
      adapters
          .onNode(fabric, links.nodeOf(receiver))
          .ifPresent(peer -> path.setPeerAdapterUid(peer.uid()));
      obstacles.addAtEnds(receiver, key);
    }
    obstacles.addOnTheWay(first);
    branches.add(Branch.newBuilder().setParent(parent).setFirstPort(first).setPath(path).build());
  }
}
