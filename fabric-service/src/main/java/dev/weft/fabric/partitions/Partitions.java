package dev.weft.fabric.partitions;

import com.google.common.collect.MapDifference;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.weft.api.v1.Partition.Member;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.Feature;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.wire.ib.Pkey;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The edits that change a fabric's partitions, and what follows from each. */
public final class Partitions implements Feature {
  private static final int MAX_MEMBERS = 250_000;

  /** Puts the stored partitions back in force. */
  public Partitions(Database database, Fabrics fabrics, Epochs epochs) {
    PartitionStore.load(database)
        .forEach(
            (uid, set) ->
                epochs.restore(
                    Objects.requireNonNull(fabrics.withUid(uid)),
                    change -> change.set(PartitionSet.FACET, set)));
  }

  /** Finds a partition, or throws NOT_FOUND. */
  public static Definition require(LiveFabric fabric, Epoch epoch, int key) {
    Definition partition = PartitionSet.of(epoch).find(key);
    if (partition == null) {
      throw ApiException.notFound(
          "PARTITION_NOT_FOUND",
          "%s does not exist. GET /v1/%s/partitions lists those that do."
              .formatted(PartitionSet.name(fabric, key), fabric.name()));
    }
    return partition;
  }

  public static Definition create(EpochChange change, Definition partition) {
    if (PartitionSet.of(change.previous()).find(partition.key()) != null) {
      throw ApiException.alreadyExists(
          "PARTITION_EXISTS",
          PartitionSet.name(change.fabric(), partition.key())
              + " already exists. Change it with :addMembers or :setMembers, or delete it first.");
    }
    return put(change, partition);
  }

  public static Definition update(EpochChange change, int key, UnaryOperator<Definition> edit) {
    return put(change, edit.apply(require(change.fabric(), change.previous(), key)));
  }

  /** Removes members. It refuses one whose port would stay in through another entry. */
  public static Definition remove(EpochChange change, int key, Set<String> guids) {
    Definition left =
        update(
            change,
            key,
            old -> old.withMembers(Maps.filterKeys(old.members(), g -> !guids.contains(g))));
    Topology topology = change.previous().topology();
    for (int port : Members.portsOf(topology, guids).toArray()) {
      List<String> covering = Members.covering(topology, port);
      Optional<String> named =
          covering.stream().filter(g -> !Members.isGroup(g) && guids.contains(g)).findAny();
      Optional<String> kept = covering.stream().filter(left.members()::containsKey).findAny();
      if (named.isPresent() && kept.isPresent()) {
        throw ApiException.failedPrecondition(
            "STILL_A_MEMBER",
            ("%s would stay in the partition through the member %s. Remove that too, list the"
                    + " ports with :setMembers, or make this one LIMITED with :addMembers.")
                .formatted(named.get(), kept.get()));
      }
    }
    return left;
  }

  public static void delete(EpochChange change, int key) {
    if (require(change.fabric(), change.previous(), key).key() == Pkey.DEFAULT) {
      throw ApiException.failedPrecondition(
          "DEFAULT_PARTITION",
          "The default partition cannot be deleted. To shut ports out of it, use :setMembers.");
    }
    replaceAll(change, others(change, key));
  }

  /**
   * Makes these the fabric's partitions. If they are already, there is no new epoch. A refusal that
   * one partition is to blame for has its key as the fact {@code pkey}.
   */
  static void replaceAll(EpochChange change, Collection<Definition> partitions) {
    change.checkBuiltInManager("sets its P_Keys", "Give it a partitions.conf, as with opensm -P.");
    if (partitions.stream().mapToLong(p -> p.members().size()).sum() > MAX_MEMBERS) {
      throw ApiException.resourceExhausted(
          "TOO_MANY_MEMBERS",
          "A fabric's partitions list at most %s members in all. Remove some, or use ALL_CAS."
              .formatted(MAX_MEMBERS));
    }
    PartitionSet before = PartitionSet.of(change.previous());
    Instant now = Instant.now().truncatedTo(ChronoUnit.MICROS);
    var dated = new ArrayList<Definition>();
    for (Definition partition : partitions) {
      Definition old = before.find(partition.key());
      dated.add(partition.madeAt(old == null ? now : old.createTime()));
    }
    var after = new PartitionSet(dated, Map.of());
    if (after.byKey().equals(before.byKey())) {
      return;
    }

    for (long key : Sets.union(before.byKey().keySet(), after.byKey().keySet())) {
      record(change, (int) key, before.find((int) key), after.find((int) key));
    }
    Topology topology = change.previous().topology();
    Map<Integer, List<Integer>> layouts = new HashMap<>(before.layouts());
    for (int port : after.portsTouchedSince(before, topology).toArray()) {
      Grants grants = after.grants(topology, port);
      List<Integer> table = grants.table(before.table(topology, port));
      check(change.fabric(), topology, port, grants, table);
      layouts.compute(port, (_, _) -> table.equals(grants.table(List.of())) ? null : table);
    }
    PartitionStore.layoutRows(change.fabric().uid(), before.layouts(), layouts)
        .forEach(change::write);
    change.set(PartitionSet.FACET, after.withLayouts(layouts));
  }

  /** A port that is new, or has a new GUID, may be one that the partitions cannot all have. */
  @Override
  public void onEpoch(EpochChange change, Epoch next) {
    Topology topology = next.topology();
    PartitionSet set = PartitionSet.of(next);
    if (set.byKey().size() > 1 && !topology.equals(change.previous().topology())) {
      for (int port : topology.addressesChangedFrom(change.previous().topology()).toArray()) {
        check(
            change.fabric(), topology, port, set.grants(topology, port), set.table(topology, port));
      }
    }
  }

  @Override
  public void onDelete(LiveFabric fabric, List<Row> rows) {
    rows.addAll(PartitionStore.deleteRows(fabric.uid()));
  }

  private static Definition put(EpochChange change, Definition partition) {
    List<Definition> all = others(change, partition.key());
    all.add(partition);
    replaceAll(change, all);
    return Objects.requireNonNull(PartitionSet.of(change).find(partition.key()));
  }

  private static List<Definition> others(EpochChange change, int key) {
    List<Definition> others = new ArrayList<>(PartitionSet.of(change.previous()).byKey().values());
    others.removeIf(partition -> partition.key() == key);
    return others;
  }

  /** Writes one partition's rows and event. */
  private static void record(
      EpochChange change, int key, @Nullable Definition before, @Nullable Definition after) {
    if (Objects.equals(before, after)) {
      return;
    }
    MapDifference<String, Member> members = Definition.difference(before, after);

    PartitionStore.rows(change.fabric().uid(), key, after, members).forEach(change::write);
    String what = before == null ? "created" : after == null ? "deleted" : "updated";
    change.raise(
        "PARTITION_" + what.toUpperCase(Locale.ROOT),
        PartitionSet.name(change.fabric(), key),
        "The partition was " + what + ".",
        Map.of(
            "added", String.valueOf(members.entriesOnlyOnRight().size()),
            "removed", String.valueOf(members.entriesOnlyOnLeft().size()),
            "changed", String.valueOf(members.entriesDiffering().size())));
  }

  private static void check(
      LiveFabric fabric, Topology topology, int port, Grants grants, List<Integer> table) {
    List<Integer> claims = grants.claimsOnIndex0();
    if (claims.size() > 1) {
      String second = Names.pkey(claims.get(1));
      throw ApiException.failedPrecondition(
              "INDEX0_TAKEN",
              "Both %s and %s would be at index 0 of %s. Give index 0 to one of them."
                  .formatted(
                      Names.pkey(claims.getFirst()), second, fabric.portName(topology, port)))
          .with("pkey", second);
    }
    if (table.size() > PartitionSet.TABLE_LENGTH) {
      throw ApiException.resourceExhausted(
              "PKEY_TABLE_FULL",
              "The P_Key table of %s holds index 0 and %s other partitions. Take it out of some."
                  .formatted(fabric.portName(topology, port), PartitionSet.TABLE_LENGTH - 1))
          .with("pkey", Names.pkey(Pkey.key(table.getLast())));
    }
  }
}
