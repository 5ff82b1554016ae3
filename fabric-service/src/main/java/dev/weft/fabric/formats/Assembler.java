package dev.weft.fabric.formats;

import dev.weft.fabric.formats.Listing.Address;
import dev.weft.fabric.formats.Listing.CableEnd;
import dev.weft.fabric.formats.Listing.NodeLine;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Recabling;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import dev.weft.kit.resource.Names;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks a listing's lines against each other, and makes a topology of them. */
final class Assembler {
  private static final int MAX_LMC = 7;

  private final Listing listing;
  private final Findings findings;
  private final TopologyBuilder builder;
  private final NodeTable nodes;
  private final @Nullable CableEnd[] endOfPort;
  private final int[] listedLids;

  private Assembler(Listing listing, Findings findings) {
    this.listing = listing;
    this.findings = findings;
    builder = new TopologyBuilder(listing.nodes().stream().map(NodeLine::info).toList());
    nodes = builder.nodes();
    endOfPort = new CableEnd[nodes.firstPort(nodes.count())];
    listedLids = new int[endOfPort.length];
  }

  static Topology assemble(Listing listing, Findings findings) {
    checkNodes(listing.nodes());
    return new Assembler(listing, findings).assemble();
  }

  private static void checkNodes(List<NodeLine> nodes) {
    Map<Long, NodeLine> byGuid = new HashMap<>();
    for (NodeLine node : nodes) {
      int ports = node.info().portCount();
      if (ports < 1 || ports > Topology.MAX_NODE_PORTS) {
        throw Findings.refusal(node.line(), "A node has 1 to 254 ports, not " + ports + ".");
      }
      NodeLine earlier = byGuid.put(node.info().guid(), node);
      if (earlier != null) {
        throw Findings.refusal(
            node.line(),
            "Node %s is also on line %s. Give each node one record and a GUID of its own."
                .formatted(Names.guid(node.info().guid()), earlier.line()));
      }
    }
  }

  private Topology assemble() {
    listing.ends().forEach(this::index);
    List<Address> withoutLid = claimAddresses();
    listing.ends().forEach(this::cable);
    Topology topology = builder.build();
    reportAssigned(withoutLid, topology);
    for (int node = 0; node < nodes.count(); node++) {
      if (!topology.isCabled(topology.mainPort(node))) {
        findings.warn(listing.nodes().get(node).line(), "This node has no cables.");
      }
    }
    return topology;
  }

  private void index(CableEnd end) {
    int port = port(end.line(), end.node(), end.number());
    CableEnd earlier = endOfPort[port];
    if (earlier != null) {
      throw Findings.portTwice(end.line(), end.number(), earlier.line());
    }
    endOfPort[port] = end;
  }

  /** Returns the addresses whose LIDs could not be kept. */
  private List<Address> claimAddresses() {
    List<Address> withoutLid = new ArrayList<>();
    Map<Long, Address> byGuid = new HashMap<>();
    listing.addresses().forEach(address -> byGuid.putIfAbsent(address.guid(), address));
    // Series, partitions and paths all name a port by its GUID, so no two may share one.
    PrimitiveIterator.OfLong freeGuids =
        LongStream.iterate(Recabling.FIRST_MADE_UP_GUID, guid -> guid + 1)
            .filter(guid -> !byGuid.containsKey(guid) && nodes.withGuid(guid) == Topology.NONE)
            .iterator();
    for (Address address : listing.addresses()) {
      if (address.lmc() > MAX_LMC) {
        throw Findings.refusal(address.line(), "An LMC is 0 to 7, not " + address.lmc() + ".");
      }
      long guid = address.guid();
      Address twin = Objects.requireNonNull(byGuid.get(guid));
      if (!twin.equals(address)) {
        guid = freeGuids.nextLong();
        findings.warn(
            address.line(),
            "Port GUID %s is also on line %s; %s was assigned."
                .formatted(Names.guid(address.guid()), twin.line(), Names.guid(guid)));
      }
      int port = port(address.line(), address.node(), address.number());
      listedLids[port] = address.lid();
      if (!builder.address(port, guid, address.lid(), address.lmc())) {
        withoutLid.add(address);
      }
    }
    return withoutLid;
  }

  private void cable(CableEnd end) {
    int peerNode = nodes.withGuid(end.peerGuid());
    if (peerNode == Topology.NONE) {
      throw Findings.cutOff(
          end.line(), describe(end) + ", but the file ends without describing that node.");
    }
    int port = nodes.port(end.node(), end.number());
    int peer = port(end.line(), peerNode, end.peerNumber());
    CableEnd other = endOfPort[peer];
    if (other == null) {
      throw Findings.cutOff(
          end.line(),
          "%s, but that node, on line %s, does not list the port."
              .formatted(describe(end), listing.nodes().get(peerNode).line()));
    }
    if (port == peer) {
      throw Findings.refusal(end.line(), "A port cannot be cabled to itself. Remove the line.");
    }
    if (other.peerGuid() != nodes.guid(end.node()) || other.peerNumber() != end.number()) {
      throw Findings.refusal(
          end.line(),
          "%s, but line %s cables that port elsewhere. Correct one of the two."
              .formatted(describe(end), other.line()));
    }
    int peerLid = listedLids[nodes.isSwitch(peerNode) ? nodes.firstPort(peerNode) : peer];
    if (end.peerLid() != 0 && end.peerLid() != peerLid) {
      findings.warn(
          end.line(),
          "The peer's LID is %s here and %s in its own record, which counts."
              .formatted(end.peerLid(), peerLid));
    }
    if (other.line() < end.line() || (other.line() == end.line() && peer < port)) {
      builder.cable(port, peer, agreedRate(other, end));
    }
  }

  private LinkRate agreedRate(CableEnd first, CableEnd second) {
    if (first.rate() != null && first.rate().equals(second.rate())) {
      return first.rate();
    }
    if (second.mayBeCut() && isStartOf(second.rate(), first.rate())) {
      throw Findings.cutOff(
          second.line(), "The file ends inside the rate that line " + first.line() + " gives.");
    }
    LinkRate rate =
        Stream.of(Optional.ofNullable(first.rate()), Optional.ofNullable(second.rate()))
            .flatMap(Optional::stream)
            .min(Comparator.comparingLong(LinkRate::dataKbps))
            .orElse(Rates.ASSUMED);
    findings.warn(
        second.line(),
        "The link's rate is %s here and %s on line %s; it runs at %s."
            .formatted(name(second.rate()), name(first.rate()), first.line(), rate));
    return rate;
  }

  private void reportAssigned(List<Address> withoutLid, Topology topology) {
    List<Address> unset = withoutLid.stream().filter(address -> address.lid() == 0).toList();
    if (!unset.isEmpty()) {
      findings.warn(
          unset.getFirst().line(),
          "There is no LID here; LIDs were assigned wherever one was missing (%s in all)."
              .formatted(unset.size()));
    }
    for (Address address : withoutLid) {
      if (address.lid() != 0) {
        String fault =
            address.lid() > Topology.MAX_LID
                ? "is not a unicast LID"
                : address.lid() % (1 << address.lmc()) != 0
                    ? "is not aligned to LMC " + address.lmc()
                    : "clashes with an earlier port's";
        int assigned = topology.lid(nodes.port(address.node(), address.number()));
        findings.warn(
            address.line(),
            "LID %s %s; %s was assigned.".formatted(address.lid(), fault, assigned));
      }
    }
  }

  private int port(int line, int node, int number) {
    int port = nodes.port(node, number);
    if (port == Topology.NONE) {
      throw Findings.refusal(
          line,
          "There is no port %s on the node of line %s, which has ports 1 to %s. Correct one of them."
              .formatted(number, listing.nodes().get(node).line(), nodes.portCount(node)));
    }
    return port;
  }

  /** True of FDR and FDR10: the one cut that leaves a legal rate. */
  private static boolean isStartOf(@Nullable LinkRate part, @Nullable LinkRate whole) {
    return part != null && name(whole).startsWith(part.toString());
  }

  private static String name(@Nullable LinkRate rate) {
    return Objects.toString(rate, "unknown");
  }

  private static String describe(CableEnd end) {
    return Findings.cable(end.number(), end.peerNumber(), end.peerGuid());
  }
}
