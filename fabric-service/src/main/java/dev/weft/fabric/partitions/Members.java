package dev.weft.fabric.partitions;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSortedMap;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Partition.Member;
import dev.weft.api.v1.Partition.Membership;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** How members are spelled, and which ports each covers. */
public final class Members {
  static final String ALL = "ALL";

  private static final ImmutableMap<Node.Type, String> ALL_OF_TYPE =
      ImmutableMap.of(
          Node.Type.CA,
          "ALL_CAS",
          Node.Type.SWITCH,
          "ALL_SWITCHES",
          Node.Type.ROUTER,
          "ALL_ROUTERS");

  private Members() {}

  /** Reads a request's members, by GUID, with every default filled in. */
  public static ImmutableSortedMap<String, Member> read(List<Member> given) {
    Map<String, Member> members = new HashMap<>();
    for (Member member : given) {
      String guid = spell(member.getGuid());
      boolean limited = member.getMembership() == Membership.LIMITED;
      Member read = of(guid, limited ? Membership.LIMITED : Membership.FULL, member.getIndex0());
      Member earlier = members.put(guid, read);
      if (earlier != null && !earlier.equals(read)) {
        throw ApiException.invalidArgument(
            "MEMBER_REPEATED", guid + " is in members twice, with other settings. Keep one.");
      }
    }
    return ImmutableSortedMap.copyOf(members);
  }

  /** Returns the one spelling of a GUID or a group, or refuses it. */
  public static String spell(String text) {
    if (isGroup(text)) {
      return text;
    }
    long guid = NodeFinder.parseGuid(text).orElse(0);
    if (guid == 0) {
      throw ApiException.invalidArgument(
          "INVALID_GUID",
          "\"%s\" is not a member. Use a port's or a node's GUID, such as 0x0002c90300000001, %s or one of %s."
              .formatted(text, ALL, ALL_OF_TYPE.values()));
    }
    return Names.guid(guid);
  }

  /** Makes a test for the members that no node or port of a fabric answers to. */
  public static Predicate<String> unknownIn(Topology topology) {
    long[] known =
        LongStream.concat(
                endPorts(topology).mapToLong(port -> topology.nodes().guid(topology.nodeOf(port))),
                endPorts(topology).mapToLong(topology::portGuid))
            .sorted()
            .toArray();
    return guid -> !isGroup(guid) && Arrays.binarySearch(known, number(guid)) < 0;
  }

  /** Makes a test for whether a group covers all the ports of another member. */
  static BiPredicate<String, String> containmentIn(Topology topology) {
    Map<Long, Node.Type> types = typesByGuid(topology);
    return (group, member) ->
        group.equals(ALL)
            || (!isGroup(member) && group.equals(ALL_OF_TYPE.get(types.get(number(member)))));
  }

  static Member of(String guid, Membership membership, boolean index0) {
    return Member.newBuilder().setGuid(guid).setMembership(membership).setIndex0(index0).build();
  }

  /** Gives a member another's membership. A claim on index 0 by either stands. */
  static Member overrule(Member weaker, Member stronger) {
    return of(
        weaker.getGuid(), stronger.getMembership(), weaker.getIndex0() || stronger.getIndex0());
  }

  public static boolean isGroup(String guid) {
    return guid.equals(ALL) || ALL_OF_TYPE.containsValue(guid);
  }

  /** The members that would cover a port, from the widest to the narrowest. */
  static List<String> covering(Topology topology, int port) {
    int node = topology.nodeOf(port);
    return List.of(
        ALL,
        ALL_OF_TYPE.getOrDefault(topology.nodes().type(node), ALL),
        Names.guid(topology.nodes().guid(node)),
        Names.guid(topology.portGuid(port)));
  }

  /** The end ports that any of some members covers. */
  static IntStream portsOf(Topology topology, Set<String> members) {
    long[] guids =
        members.stream().filter(m -> !isGroup(m)).mapToLong(Members::number).sorted().toArray();
    NodeTable nodes = topology.nodes();
    return endPorts(topology)
        .filter(
            port -> {
              int node = topology.nodeOf(port);
              return members.contains(ALL)
                  || members.contains(ALL_OF_TYPE.getOrDefault(nodes.type(node), ALL))
                  || Arrays.binarySearch(guids, nodes.guid(node)) >= 0
                  || Arrays.binarySearch(guids, topology.portGuid(port)) >= 0;
            });
  }

  /** The ports that have a table: each of a host's, and a switch's first, for its port 0. */
  static IntStream endPorts(Topology topology) {
    NodeTable nodes = topology.nodes();
    return IntStream.range(0, nodes.count())
        .filter(nodes::exists)
        .mapMulti(
            (node, ports) -> {
              int count =
                  nodes.isSwitch(node) ? Math.min(1, nodes.portCount(node)) : nodes.portCount(node);
              for (int i = 0; i < count; i++) {
                ports.accept(nodes.firstPort(node) + i);
              }
            });
  }

  private static Map<Long, Node.Type> typesByGuid(Topology topology) {
    Map<Long, Node.Type> types = new HashMap<>();
    for (int port : endPorts(topology).toArray()) {
      int node = topology.nodeOf(port);
      types.put(topology.nodes().guid(node), topology.nodes().type(node));
      types.put(topology.portGuid(port), topology.nodes().type(node));
    }
    return types;
  }

  private static long number(String spelled) {
    return HexFormat.fromHexDigitsToLong(spelled, 2, spelled.length());
  }
}
