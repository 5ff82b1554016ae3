package dev.weft.fabric.multicast;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;

import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Sets;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.Facets;
import dev.weft.fabric.registry.Feature;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.ib.LrhFraming;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A fabric's multicast groups: the edits that change them, and their rows. */
public final class Groups implements Feature {
  private static final int MLID_LIMIT = 0xFFFF; // That one is the permissive LID.
  private static final int MAX_MEMBERS = 250_000;
  private static final long MADE_UP_PREFIX = 0xFF12L << 48;

  private static final Facets.Key<NavigableMap<Long, Group>> BY_MLID =
      new Facets.Key<>(Collections.emptyNavigableMap());
  private static final Table GROUPS = byMlid("multicast_groups").column("mgid", TEXT);
  private static final Table MEMBERS = byMlid("multicast_members").key("port_id", INT);

  /** Puts the stored groups back in force. */
  public Groups(Database database, Fabrics fabrics, Epochs epochs) {
    record Key(long fabricUid, int mlid) {}
    Map<Key, Set<Integer>> members = new HashMap<>();
    database.query(
        "select * from multicast_members",
        row ->
            members
                .computeIfAbsent(
                    new Key(row.getLong("fabric_uid"), row.getInt("mlid")), _ -> new HashSet<>())
                .add(row.getInt("port_id")));
    Map<Long, NavigableMap<Long, Group>> stored = new HashMap<>();
    database.query(
        "select * from multicast_groups",
        row -> {
          var key = new Key(row.getLong("fabric_uid"), row.getInt("mlid"));
          var ports = ImmutableSortedSet.copyOf(members.getOrDefault(key, Set.of()));
          stored
              .computeIfAbsent(key.fabricUid, _ -> new TreeMap<>())
              .put((long) key.mlid, new Group(key.mlid, Gid.parse(row.getString("mgid")), ports));
        });
    stored.forEach(
        (uid, groups) ->
            epochs.restore(
                Objects.requireNonNull(fabrics.withUid(uid)),
                change -> change.set(BY_MLID, groups)));
  }

  /** An epoch's groups by MLID, which must not be changed. */
  public static NavigableMap<Long, Group> of(Epoch epoch) {
    return epoch.get(BY_MLID);
  }

  /** Makes a group, whose MGID follows from its MLID unless one is given. */
  public static Group create(EpochChange change, @Nullable Gid chosen, Set<Integer> members) {
    change.checkBuiltInManager("keeps its multicast groups", "Use a fabric that Weft manages.");
    NavigableMap<Long, Group> groups = of(change.previous());
    int mlid = LrhFraming.FIRST_MULTICAST_LID;
    while (groups.containsKey((long) mlid)) {
      mlid++;
    }
    if (mlid == MLID_LIMIT) {
      throw ApiException.resourceExhausted(
          "TOO_MANY_GROUPS", "Every multicast LID is in use. Delete a group first.");
    }
    Gid mgid = chosen != null ? chosen : new Gid(MADE_UP_PREFIX, mlid);
    for (Group other : groups.values()) {
      if (other.mgid().equals(mgid)) {
        throw ApiException.alreadyExists(
            "GROUP_EXISTS",
            "%s already has the MGID %s. Use :join on it, or choose another mgid."
                .formatted(name(change.fabric(), other), mgid));
      }
    }
    change.write(GROUPS.put(change.fabric().uid(), mlid, mgid.toString()));
    return setMembers(change, new Group(mlid, mgid, ImmutableSortedSet.of()), members);
  }

  public static Group setMembers(EpochChange change, Group old, Set<Integer> members) {
    var group = new Group(old.mlid(), old.mgid(), ImmutableSortedSet.copyOf(members));
    NavigableMap<Long, Group> groups = new TreeMap<>(of(change.previous()));
    groups.put((long) group.mlid(), group);
    if (groups.values().stream().mapToLong(each -> each.members().size()).sum() > MAX_MEMBERS) {
      throw ApiException.resourceExhausted(
          "TOO_MANY_MEMBERS",
          "A fabric's multicast groups have at most %s members in all. Have some leave."
              .formatted(MAX_MEMBERS));
    }
    long uid = change.fabric().uid();
    Sets.difference(old.members(), group.members())
        .forEach(port -> change.write(MEMBERS.delete(uid, group.mlid(), port)));
    Sets.difference(group.members(), old.members())
        .forEach(port -> change.write(MEMBERS.put(uid, group.mlid(), port)));
    change.set(BY_MLID, groups);
    return group;
  }

  public static void delete(EpochChange change, Group group) {
    NavigableMap<Long, Group> groups = new TreeMap<>(of(change.previous()));
    groups.remove((long) group.mlid());
    change.write(GROUPS.delete(change.fabric().uid(), group.mlid()));
    change.write(MEMBERS.delete(change.fabric().uid(), group.mlid()));
    change.set(BY_MLID, groups);
  }

  public static String name(LiveFabric fabric, Group group) {
    return fabric.name() + "/multicastGroups/" + group.mlid();
  }

  @Override
  public void onDelete(LiveFabric fabric, List<Row> rows) {
    rows.add(GROUPS.delete(fabric.uid()));
    rows.add(MEMBERS.delete(fabric.uid()));
  }

  private static Table byMlid(String name) {
    return Table.named(name).key("fabric_uid", BIGINT).key("mlid", INT);
  }
}
