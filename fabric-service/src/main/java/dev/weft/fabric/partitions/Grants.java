package dev.weft.fabric.partitions;

import com.google.common.collect.Maps;
import dev.weft.api.v1.Partition.Member;
import dev.weft.api.v1.Partition.Membership;
import dev.weft.wire.ib.Pkey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The partitions that one port is in, and the table that they make. */
final class Grants {
  private final NavigableMap<Integer, Member> byKey = new TreeMap<>();

  /** A later grant of a partition overrules an earlier one. */
  void add(int key, Member member) {
    byKey.merge(key, member, Members::overrule);
  }

  /** The keys of the partitions that ask for index 0. */
  List<Integer> claimsOnIndex0() {
    return List.copyOf(Maps.filterValues(byKey, Member::getIndex0).keySet());
  }

  /**
   * Lays out the table. Index 0 is for the partition that asks for it, or else the default one.
   * Every other key stays where it was, and new ones fill the gaps in order.
   */
  List<Integer> table(List<Integer> previous) {
    List<Integer> claims = claimsOnIndex0();
    int first = claims.isEmpty() ? Pkey.DEFAULT : claims.getFirst();
    Map<Integer, Member> unplaced = new TreeMap<>(byKey);
    List<Integer> table = new ArrayList<>();
    table.add(entry(first, unplaced.remove(first)));
    for (int index = 1; index < previous.size(); index++) {
      int key = Pkey.key(previous.get(index));
      table.add(entry(key, unplaced.remove(key)));
    }
    int gap = 1;
    for (Map.Entry<Integer, Member> grant : unplaced.entrySet()) {
      while (Pkey.at(table, gap) != 0) {
        gap++;
      }
      if (gap == table.size()) {
        table.add(0);
      }
      table.set(gap, entry(grant.getKey(), grant.getValue()));
    }
    while (!table.isEmpty() && table.getLast() == 0) {
      table.removeLast();
    }
    return List.copyOf(table);
  }

  private static int entry(int key, @Nullable Member member) {
    if (member == null) {
      return 0;
    }
    return member.getMembership() == Membership.FULL ? key | Pkey.FULL : key;
  }
}
