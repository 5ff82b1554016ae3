package dev.weft.fabric.ufm;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Maps;
import dev.weft.api.internal.v1.EditUfmPartitionRequest;
import dev.weft.api.internal.v1.EditUfmPartitionRequest.Edit;
import dev.weft.api.internal.v1.UfmPartitions;
import dev.weft.api.v1.Partition;
import dev.weft.api.v1.Partition.Member;
import dev.weft.fabric.partitions.Definition;
import dev.weft.fabric.partitions.Members;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.partitions.Partitions;
import dev.weft.fabric.partitions.Qos;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.wire.ib.Pkey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Partitions under UFM's rules: they come with their first member, and go with their last. */
final class PartitionEdits {
  private PartitionEdits() {}

  /** Reads every partition, or if a key is given, that one. */
  static UfmPartitions read(Epoch epoch, long key) {
    var all = PartitionSet.of(epoch).byKey();
    var answer = UfmPartitions.newBuilder();
    for (Definition partition : (key == 0 ? all : all.subMap(key, key + 1)).values()) {
      answer
          .addEntriesBuilder()
          .setKey(partition.key())
          .setDisplayName(partition.displayName())
          .setIpOverIb(partition.ipOverIb())
          .addAllMembers(partition.members().values())
          .setQos(partition.qos().view());
    }
    return answer.build();
  }

  static void apply(EpochChange change, EditUfmPartitionRequest request) {
    int key = request.getKey();
    Edit edit = request.getEdit();
    Definition old = PartitionSet.of(change.previous()).find(key);
    if (old != null && edit == Edit.CREATE) {
      throw ApiException.alreadyExists(
          "PARTITION_EXISTS",
          "The pkey %s already exists. Choose another, or delete it.".formatted(Names.pkey(key)));
    }
    if (old == null && (edit == Edit.UPDATE || edit == Edit.DELETE)) {
      throw ApiException.notFound(
          "PARTITION_NOT_FOUND",
          "There is no pkey %s. GET /resources/pkeys lists them.".formatted(Names.pkey(key)));
    }
    if (old == null) {
      if (edit != Edit.REMOVE) {
        var empty =
            new Definition(key, request.getDisplayName(), Qos.NONE, ImmutableSortedMap.of());
        var _ = Partitions.create(change, edited(change, empty, request));
      }
      return;
    }
    Definition next = edited(change, old, request);
    boolean emptied = next.members().isEmpty() && !old.members().isEmpty();
    if (edit == Edit.DELETE || (emptied && key != Pkey.DEFAULT)) {
      Partitions.delete(change, key);
    } else {
      var _ = Partitions.update(change, key, _ -> next);
    }
  }

  private static Definition edited(
      EpochChange change, Definition old, EditUfmPartitionRequest request) {
    Map<String, Member> named = named(change, request);
    // UFM lists none of the default partition's standing members, so a client cannot drop them.
    Map<String, Member> standing =
        Maps.filterKeys(old.members(), guid -> old.key() == Pkey.DEFAULT && Members.isGroup(guid));
    Definition next =
        switch (request.getEdit()) {
          case REPLACE -> old.withMembers(standing).plus(named);
          case REMOVE ->
              old.withMembers(Maps.filterKeys(old.members(), guid -> !named.containsKey(guid)));
          default -> old.plus(named);
        };
    Partition.Qos.Builder qos = old.qos().view().toBuilder();
    if (request.hasMtuLimit()) {
      qos.setMtuLimit(request.getMtuLimit());
    }
    if (request.hasRateLimitGbps()) {
      qos.setRateLimitGbps(request.getRateLimitGbps());
    }
    if (request.hasServiceLevel()) {
      qos.setServiceLevel(request.getServiceLevel());
    }
    return new Definition(
        old.key(),
        old.displayName(),
        Qos.read(qos.build()),
        next.members(),
        request.hasIpOverIb() ? request.getIpOverIb() : old.ipOverIb(),
        old.createTime());
  }

  private static Map<String, Member> named(EpochChange change, EditUfmPartitionRequest request) {
    List<Member> members = new ArrayList<>(request.getMembersList());
    for (Member host : request.getHostsList()) {
      var systems = new Systems(change.previous().topology());
      String name = host.getGuid();
      // A job's epilogue must get its other hosts out, even if one has left the fabric.
      boolean leaving = request.getEdit() == Edit.REMOVE;
      for (int system : leaving ? systems.find(name) : systems.require(name)) {
        LongStream ports =
            systems.ports(system).mapToLong(port -> Systems.guid(systems.topology, port));
        // A node's GUID admits all of its ports, so it has to leave too.
        LongStream nodes = systems.nodes(system).mapToLong(systems.topology.nodes()::guid);
        (leaving ? LongStream.concat(ports, nodes) : ports)
            .forEach(guid -> members.add(host.toBuilder().setGuid(Names.guid(guid)).build()));
      }
    }
    return Members.read(members);
  }
}
