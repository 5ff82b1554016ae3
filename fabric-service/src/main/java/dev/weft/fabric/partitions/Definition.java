package dev.weft.fabric.partitions;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.MapDifference;
import com.google.common.collect.Maps;
import dev.weft.api.v1.Partition.Member;
import dev.weft.api.v1.Partition.Membership;
import dev.weft.wire.ib.Pkey;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One partition. Immutable.
 *
 * @param key the 15 bits that name it
 * @param members by their {@code guid}, as {@link Members} spells it
 * @param ipOverIb kept for UFM's clients, which set it and read it back
 * @param createTime null until it is in force, and for the default partition
 */
public record Definition(
    int key,
    String displayName,
    Qos qos,
    ImmutableSortedMap<String, Member> members,
    boolean ipOverIb,
    @Nullable Instant createTime) {
  /** The default partition of a new fabric. */
  static final Definition DEFAULT = defaultWith(Membership.FULL);

  public Definition(
      int key, String displayName, Qos qos, ImmutableSortedMap<String, Member> members) {
    this(key, displayName, qos, members, true, null);
  }

  /** The default partition with every port in it. */
  static Definition defaultWith(Membership membership) {
    return new Definition(
        Pkey.DEFAULT,
        "Default",
        Qos.NONE,
        ImmutableSortedMap.of(Members.ALL, Members.of(Members.ALL, membership, false)));
  }

  public Definition withMembers(Map<String, Member> all) {
    return new Definition(
        key, displayName, qos, ImmutableSortedMap.copyOf(all), ipOverIb, createTime);
  }

  /** With more members, which take the place of those that have the same GUIDs. */
  public Definition plus(Map<String, Member> more) {
    Map<String, Member> all = new TreeMap<>(members);
    all.putAll(more);
    return withMembers(all);
  }

  public Definition withQos(Qos settings) {
    return new Definition(key, displayName, settings, members, ipOverIb, createTime);
  }

  Definition madeAt(@Nullable Instant time) {
    return new Definition(key, displayName, qos, members, ipOverIb, time);
  }

  /** How the members differ between two forms of a partition, of which one may not exist. */
  static MapDifference<String, Member> difference(
      @Nullable Definition before, @Nullable Definition after) {
    return Maps.difference(membersOf(before), membersOf(after));
  }

  private static Map<String, Member> membersOf(@Nullable Definition partition) {
    return partition == null ? Map.of() : partition.members;
  }
}
