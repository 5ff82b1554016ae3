package dev.weft.fabric.api;

import com.google.common.collect.Sets;
import com.google.common.primitives.Longs;
import com.google.protobuf.Empty;
import dev.weft.api.v1.CreateMulticastGroupRequest;
import dev.weft.api.v1.DeleteMulticastGroupRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.GetMulticastGroupRequest;
import dev.weft.api.v1.ListMulticastGroupsRequest;
import dev.weft.api.v1.ListMulticastGroupsResponse;
import dev.weft.api.v1.MulticastGroup;
import dev.weft.api.v1.MulticastMembersRequest;
import dev.weft.api.v1.MulticastServiceGrpc;
import dev.weft.fabric.multicast.Group;
import dev.weft.fabric.multicast.Groups;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import dev.weft.wire.ib.Gid;
import io.grpc.ServerServiceDefinition;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BinaryOperator;

/** The handlers of MulticastService. */
public final class MulticastApi {
  private final Fabrics fabrics;
  private final Epochs epochs;

  public MulticastApi(Fabrics fabrics, Epochs epochs) {
    this.fabrics = fabrics;
    this.epochs = epochs;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(MulticastServiceGrpc.getServiceDescriptor())
        .change(MulticastServiceGrpc.getCreateMulticastGroupMethod(), this::create)
        .query(MulticastServiceGrpc.getGetMulticastGroupMethod(), this::get)
        .query(MulticastServiceGrpc.getListMulticastGroupsMethod(), this::list)
        .change(MulticastServiceGrpc.getDeleteMulticastGroupMethod(), this::delete)
        .change(
            MulticastServiceGrpc.getJoinMulticastGroupMethod(),
            (request, call) -> update(request, call, Sets::union))
        .change(
            MulticastServiceGrpc.getLeaveMulticastGroupMethod(),
            (request, call) -> update(request, call, Sets::difference))
        .build();
  }

  private MulticastGroup create(CreateMulticastGroupRequest request, Change<MulticastGroup> call) {
    LiveFabric fabric = fabrics.require(request.getParent());
    if (fabric.linkLayer() == Fabric.LinkLayer.ETHERNET) {
      throw ApiException.failedPrecondition(
          "NO_MULTICAST",
          fabric.name() + " is an Ethernet fabric, which has no MLIDs. Use an InfiniBand one.");
    }
    Gid mgid = request.getMgid().isEmpty() ? null : parseMgid(request.getMgid());
    return epochs.answer(
        fabric,
        call,
        change -> {
          Group group = Groups.create(change, mgid, ports(change, request.getMembersList()));
          return view(fabric, change.previous(), group);
        });
  }

  private MulticastGroup get(GetMulticastGroupRequest request) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    Epoch epoch = fabric.committed();
    return view(fabric, epoch, require(fabric, epoch, request.getName()));
  }

  private ListMulticastGroupsResponse list(ListMulticastGroupsRequest request) {
    LiveFabric fabric = fabrics.require(request.getParent());
    Epoch epoch = fabric.committed();
    Page<Group> page =
        Page.ofNumbers(
            Groups.of(epoch),
            _ -> true,
            fabric.uid() + "/multicastGroups",
            request.getPageSize(),
            request.getPageToken());
    return ListMulticastGroupsResponse.newBuilder()
        .addAllMulticastGroups(page.map(group -> view(fabric, epoch, group)))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Empty delete(DeleteMulticastGroupRequest request, Change<Empty> call) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    return epochs.answer(
        fabric,
        call,
        change -> {
          Groups.delete(change, require(fabric, change.previous(), request.getName()));
          return Empty.getDefaultInstance();
        });
  }

  private MulticastGroup update(
      MulticastMembersRequest request,
      Change<MulticastGroup> call,
      BinaryOperator<Set<Integer>> combine) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    return epochs.answer(
        fabric,
        call,
        change -> {
          Group old = require(fabric, change.previous(), request.getName());
          Set<Integer> next = combine.apply(old.members(), ports(change, request.getMembersList()));
          return view(fabric, change.previous(), Groups.setMembers(change, old, next));
        });
  }

  private static Group require(LiveFabric fabric, Epoch epoch, String name) {
    String collection = fabric.name() + "/multicastGroups";
    Long mlid = Longs.tryParse(Names.idIn(collection, name));
    Group group = mlid == null ? null : Groups.of(epoch).get(mlid);
    if (group == null) {
      throw ApiException.notFound(
          "GROUP_NOT_FOUND",
          "%s does not exist. GET /v1/%s lists those that do.".formatted(name, collection));
    }
    return group;
  }

  private static Set<Integer> ports(EpochChange change, List<String> names) {
    Topology topology = change.previous().topology();
    Set<Integer> ports = new HashSet<>();
    for (String name : names) {
      int port = NodeFinder.findPort(change.fabric(), topology, name);
      if (topology.onSwitch(port)) {
        throw ApiException.invalidArgument(
            "INVALID_MEMBER", name + " is a switch's port. Only hosts' ports can join a group.");
      }
      ports.add(port);
    }
    return ports;
  }

  private static Gid parseMgid(String text) {
    try {
      return Gid.parseMulticast(text);
    } catch (IllegalArgumentException e) {
      throw ApiException.invalidArgument(
          "INVALID_GID", "mgid must be an IPv6 address that starts with ff, such as ff12::1.");
    }
  }

  private static MulticastGroup view(LiveFabric fabric, Epoch epoch, Group group) {
    Topology topology = epoch.topology();
    return MulticastGroup.newBuilder()
        .setName(Groups.name(fabric, group))
        .setMgid(group.mgid().toString())
        .setMlid(group.mlid())
        .addAllMembers(
            group.members().stream()
                .filter(port -> topology.nodes().exists(topology.nodeOf(port)))
                .map(port -> fabric.portName(topology, port))
                .toList())
        .build();
  }
}
