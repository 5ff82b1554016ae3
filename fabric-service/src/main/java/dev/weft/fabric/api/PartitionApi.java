package dev.weft.fabric.api;

import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import dev.weft.api.v1.CreatePartitionRequest;
import dev.weft.api.v1.DeletePartitionRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.GetPartitionRequest;
import dev.weft.api.v1.GetPkeyTableRequest;
import dev.weft.api.v1.ImportPartitionsRequest;
import dev.weft.api.v1.ImportPartitionsResponse;
import dev.weft.api.v1.ListPartitionsRequest;
import dev.weft.api.v1.ListPartitionsResponse;
import dev.weft.api.v1.Partition;
import dev.weft.api.v1.Partition.Membership;
import dev.weft.api.v1.PartitionMembersRequest;
import dev.weft.api.v1.PartitionServiceGrpc;
import dev.weft.api.v1.PkeyTable;
import dev.weft.api.v1.RemovePartitionMembersRequest;
import dev.weft.api.v1.SetPartitionQosRequest;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.partitions.Definition;
import dev.weft.fabric.partitions.Members;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.partitions.Partitions;
import dev.weft.fabric.partitions.PartitionsConf;
import dev.weft.fabric.partitions.Qos;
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
import dev.weft.kit.resource.Times;
import dev.weft.kit.rpc.Change;
import dev.weft.wire.ib.Pkey;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** The handlers of PartitionService. */
public final class PartitionApi {
  private static final String TABLE_SUFFIX = "/pkeyTable";

  private final Fabrics fabrics;
  private final Epochs epochs;
  private final Adapters adapters;

  public PartitionApi(Fabrics fabrics, Epochs epochs, Adapters adapters) {
    this.fabrics = fabrics;
    this.epochs = epochs;
    this.adapters = adapters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(PartitionServiceGrpc.getServiceDescriptor())
        .change(PartitionServiceGrpc.getCreatePartitionMethod(), this::create)
        .query(PartitionServiceGrpc.getGetPartitionMethod(), this::get)
        .query(PartitionServiceGrpc.getListPartitionsMethod(), this::list)
        .change(PartitionServiceGrpc.getDeletePartitionMethod(), this::delete)
        .change(PartitionServiceGrpc.getAddPartitionMembersMethod(), this::addMembers)
        .change(PartitionServiceGrpc.getSetPartitionMembersMethod(), this::setMembers)
        .change(PartitionServiceGrpc.getRemovePartitionMembersMethod(), this::removeMembers)
        .change(PartitionServiceGrpc.getSetPartitionQosMethod(), this::setQos)
        .upload(
            PartitionServiceGrpc.getImportPartitionsMethod(), PartitionsConf.MAX_BYTES, this::load)
        .query(PartitionServiceGrpc.getGetPkeyTableMethod(), this::table)
        .build();
  }

  private Partition create(CreatePartitionRequest request, Change<Partition> call) {
    LiveFabric fabric = require(request.getParent());
    var partition =
        new Definition(
            Names.parsePkey(request.getPkey()),
            request.getDisplayName(),
            Qos.read(request.getQos()),
            Members.read(request.getMembersList()));
    return enforce(fabric, call, change -> viewAfter(change, Partitions.create(change, partition)));
  }

  private Partition get(GetPartitionRequest request) {
    LiveFabric fabric = require(Names.root(request.getName()));
    Epoch epoch = fabric.committed();
    Definition partition = Partitions.require(fabric, epoch, key(fabric, request.getName()));
    return view(fabric, partition, Members.unknownIn(epoch.topology()));
  }

  private ListPartitionsResponse list(ListPartitionsRequest request) {
    LiveFabric fabric = require(request.getParent());
    Epoch epoch = fabric.committed();
    Page<Definition> page =
        Page.ofNumbers(
            PartitionSet.of(epoch).byKey(),
            _ -> true,
            fabric.uid() + "/partitions",
            request.getPageSize(),
            request.getPageToken());
    Predicate<String> unknown = Members.unknownIn(epoch.topology());
    return ListPartitionsResponse.newBuilder()
        .addAllPartitions(page.map(partition -> view(fabric, partition, unknown)))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Empty delete(DeletePartitionRequest request, Change<Empty> call) {
    LiveFabric fabric = require(Names.root(request.getName()));
    return enforce(
        fabric,
        call,
        change -> {
          Partitions.delete(change, key(fabric, request.getName()));
          return Empty.getDefaultInstance();
        });
  }

  private Partition addMembers(PartitionMembersRequest request, Change<Partition> call) {
    return update(request.getName(), call, old -> old.plus(Members.read(request.getMembersList())));
  }

  private Partition setMembers(PartitionMembersRequest request, Change<Partition> call) {
    return update(
        request.getName(), call, old -> old.withMembers(Members.read(request.getMembersList())));
  }

  private Partition removeMembers(RemovePartitionMembersRequest request, Change<Partition> call) {
    LiveFabric fabric = require(Names.root(request.getName()));
    int key = key(fabric, request.getName());
    Set<String> guids =
        request.getGuidsList().stream().map(Members::spell).collect(Collectors.toSet());
    return enforce(
        fabric, call, change -> viewAfter(change, Partitions.remove(change, key, guids)));
  }

  private Partition setQos(SetPartitionQosRequest request, Change<Partition> call) {
    return update(request.getName(), call, old -> old.withQos(Qos.read(request.getQos())));
  }

  private ImportPartitionsResponse load(
      ImportPartitionsRequest request, Change<ImportPartitionsResponse> call) {
    LiveFabric fabric = require(request.getParent());
    return enforce(
        fabric,
        call,
        change -> {
          var answer =
              ImportPartitionsResponse.newBuilder()
                  .addAllWarnings(
                      PartitionsConf.load(change, request.getFile().getData().toStringUtf8()));
          for (Definition partition : PartitionSet.of(change).byKey().values()) {
            answer.addPartitions(PartitionSet.name(fabric, partition.key()));
          }
          return answer.build();
        });
  }

  private PkeyTable table(GetPkeyTableRequest request) {
    LiveFabric fabric = require(Names.root(request.getName()));
    Epoch epoch = fabric.committed();
    Topology topology = epoch.topology();
    int port =
        NodeFinder.findPort(
            fabric, topology, request.getName().replaceFirst(TABLE_SUFFIX + "$", ""));
    var view = PkeyTable.newBuilder().setName(fabric.portName(topology, port) + TABLE_SUFFIX);
    List<Integer> table = PartitionSet.of(epoch).table(topology, port);
    for (int index = 0; index < table.size(); index++) {
      int pkey = table.get(index);
      if (pkey != 0) {
        view.addEntriesBuilder()
            .setIndex(index)
            .setPkey(Names.pkey(pkey))
            .setMembership(Pkey.isFull(pkey) ? Membership.FULL : Membership.LIMITED)
            .setPartition(PartitionSet.name(fabric, Pkey.key(pkey)));
      }
    }
    return view.build();
  }

  private Partition update(String name, Change<Partition> call, UnaryOperator<Definition> edit) {
    LiveFabric fabric = require(Names.root(name));
    int key = key(fabric, name);
    return enforce(fabric, call, change -> viewAfter(change, Partitions.update(change, key, edit)));
  }

  private <R extends Message> R enforce(
      LiveFabric fabric, Change<R> call, Function<EpochChange, R> edit) {
    return epochs.answer(
        fabric,
        call,
        change -> {
          R answer = edit.apply(change);
          adapters.followPkeys(change);
          return answer;
        });
  }

  private LiveFabric require(String name) {
    LiveFabric fabric = fabrics.require(name);
    if (fabric.linkLayer() == Fabric.LinkLayer.ETHERNET) {
      throw ApiException.failedPrecondition(
          "NO_PARTITIONS",
          fabric.name()
              + " is an Ethernet fabric, which has no partitions. Use an InfiniBand one.");
    }
    return fabric;
  }

  private static int key(LiveFabric fabric, String name) {
    return Names.parsePkey(Names.idIn(fabric.name() + "/partitions", name));
  }

  private static Partition viewAfter(EpochChange change, Definition partition) {
    return view(change.fabric(), partition, Members.unknownIn(change.previous().topology()));
  }

  private static Partition view(
      LiveFabric fabric, Definition partition, Predicate<String> unknown) {
    var view = Partition.newBuilder();
    if (partition.createTime() != null) {
      view.setCreateTime(Times.timestamp(partition.createTime()));
    }
    return view.setName(PartitionSet.name(fabric, partition.key()))
        .setPkey(Names.pkey(partition.key()))
        .setDisplayName(partition.displayName())
        .addAllMembers(partition.members().values())
        .setQos(partition.qos().view())
        .addAllUnknownGuids(partition.members().keySet().stream().filter(unknown).toList())
        .build();
  }
}
