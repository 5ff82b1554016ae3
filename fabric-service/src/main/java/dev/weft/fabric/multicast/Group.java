package dev.weft.fabric.multicast;

import com.google.common.collect.ImmutableSortedSet;
import dev.weft.wire.ib.Gid;

/** A multicast group. Its members are the ids of hosts' ports. */
public record Group(int mlid, Gid mgid, ImmutableSortedSet<Integer> members) {}
