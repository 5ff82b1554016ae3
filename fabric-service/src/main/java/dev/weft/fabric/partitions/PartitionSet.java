package dev.weft.fabric.partitions;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.weft.api.v1.Partition.Member;
import dev.weft.api.v1.Partition.Membership;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Facets;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import dev.weft.wire.ib.Pkey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A fabric's partitions at one epoch. Immutable. A port's table is worked out when it is asked for,
 * so a node that is added later needs no change here.
 */
public final class PartitionSet {
  /** The entries in a port's table, as on ConnectX adapters. */
  public static final int TABLE_LENGTH = 128;

  static final Facets.Key<PartitionSet> FACET =
      new Facets.Key<>(new PartitionSet(List.of(Definition.DEFAULT), Map.of()));

  private static final List<Integer> UNSET = List.of(Pkey.FULL | Pkey.DEFAULT);

  private record Grant(int key, Member member) {}

  private final ImmutableSortedMap<Long, Definition> byKey;
  private final ImmutableListMultimap<String, Grant> byGuid;
  private final Map<Integer, List<Integer>> layouts;

  /** The layouts are the tables themselves, and the partitions only describe them. */
  private final boolean installed;

  /**
   * Indexes partitions.
   *
   * @param layouts by port, the tables that are in another order than a new port would get
   */
  PartitionSet(Collection<Definition> partitions, Map<Integer, List<Integer>> layouts) {
    var keys = ImmutableSortedMap.<Long, Definition>naturalOrder();
    var guids = ImmutableListMultimap.<String, Grant>builder();
    for (Definition partition : partitions) {
      keys.put((long) partition.key(), partition);
      partition.members().forEach((guid, how) -> guids.put(guid, new Grant(partition.key(), how)));
    }
    byKey = keys.buildOrThrow();
    byGuid = guids.build();
    this.layouts = layouts;
    installed = false;
  }

  private PartitionSet(PartitionSet same, Map<Integer, List<Integer>> layouts, boolean installed) {
    this.installed = installed;
    byKey = same.byKey;
    byGuid = same.byGuid;
    this.layouts = layouts;
  }

  public static PartitionSet of(Epoch epoch) {
    return epoch.get(FACET);
  }

  /** The partitions with what a change has set so far. */
  public static PartitionSet of(EpochChange change) {
    return change.get(FACET);
  }

  /** Puts in force the P_Key tables, by port, that an external subnet manager has set. */
  public static void install(EpochChange change, Map<Integer, List<Integer>> tables) {
    Topology topology = change.previous().topology();
    Map<Integer, Map<String, Member>> members = new HashMap<>();
    for (int port : Members.endPorts(topology).filter(p -> topology.portGuid(p) != 0).toArray()) {
      String guid = Names.guid(topology.portGuid(port));
      List<Integer> table = tables.getOrDefault(port, UNSET);
      for (int pkey : Iterables.filter(table, entry -> entry != 0)) {
        int key = Pkey.key(pkey);
        Membership membership = Pkey.isFull(pkey) ? Membership.FULL : Membership.LIMITED;
        boolean index0 = key != Pkey.DEFAULT && Pkey.indexIn(table, key) == 0;
        members
            .computeIfAbsent(key, _ -> new HashMap<>())
            .putIfAbsent(guid, Members.of(guid, membership, index0));
      }
    }
    List<Definition> partitions = new ArrayList<>();
    members.forEach(
        (key, of) ->
            partitions.add(new Definition(key, "", Qos.NONE, ImmutableSortedMap.copyOf(of))));
    change.set(FACET, new PartitionSet(new PartitionSet(partitions, Map.of()), tables, true));
  }

  public static String name(LiveFabric fabric, int key) {
    return fabric.name() + "/partitions/" + Names.pkey(key);
  }

  public NavigableMap<Long, Definition> byKey() {
    return byKey;
  }

  public @Nullable Definition find(int key) {
    return byKey.get((long) key);
  }

  /** The settings of a partition, or none if it does not exist. */
  public Qos qos(int key) {
    Definition partition = find(key);
    return partition == null ? Qos.NONE : partition.qos();
  }

  /** A port's P_Key table, from index 0. An empty entry is 0. */
  public List<Integer> table(Topology topology, int port) {
    int end = topology.endPort(port);
    if (installed) {
      return layouts.getOrDefault(end, UNSET);
    }
    return grants(topology, end).table(layouts.getOrDefault(end, List.of()));
  }

  /** The P_Key that a port holds for a partition, or 0 if it is not a member. */
  public int pkeyOf(Topology topology, int port, int key) {
    List<Integer> table = table(topology, port);
    return Pkey.at(table, Pkey.indexIn(table, key));
  }

  /** The end ports whose table may differ from what an earlier set gave them. */
  public IntStream portsTouchedSince(PartitionSet before, Topology topology) {
    if (equals(before)) {
      return IntStream.empty();
    }
    if (installed || before.installed) {
      return Members.endPorts(topology);
    }
    Set<String> touched = new HashSet<>();
    for (long key : Sets.union(before.byKey.keySet(), byKey.keySet())) {
      if (!Objects.equals(before.byKey.get(key), byKey.get(key))) {
        var members = Definition.difference(before.byKey.get(key), byKey.get(key));
        touched.addAll(members.entriesOnlyOnLeft().keySet());
        touched.addAll(members.entriesOnlyOnRight().keySet());
        touched.addAll(members.entriesDiffering().keySet());
      }
    }
    return Members.portsOf(topology, touched);
  }

  Grants grants(Topology topology, int port) {
    var grants = new Grants();
    for (String guid : Members.covering(topology, port)) {
      byGuid.get(guid).forEach(grant -> grants.add(grant.key, grant.member));
    }
    return grants;
  }

  Map<Integer, List<Integer>> layouts() {
    return layouts;
  }

  PartitionSet withLayouts(Map<Integer, List<Integer>> others) {
    return new PartitionSet(this, others, false);
  }
}
