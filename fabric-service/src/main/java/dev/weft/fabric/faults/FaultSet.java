package dev.weft.fabric.faults;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableSortedMap;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Fault.KindCase;
import dev.weft.api.v1.Port;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Facets;
import dev.weft.fabric.registry.LinkConditions;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A fabric's faults, as they stand at one time. Immutable. */
public final class FaultSet implements LinkConditions {
  private static final Facets.Key<FaultSet> FACET = new Facets.Key<>(new FaultSet(0, List.of()));

  private final long time;
  private final ImmutableSortedMap<String, Injection> byId;
  private final ImmutableListMultimap<Integer, Injection> byPort; // Under both ends of the cable.
  private final ImmutableListMultimap<Integer, Injection> byNode;
  private final ImmutableListMultimap<Long, Injection> byAdapter;
  private final BitSet unresponsive = new BitSet();

  FaultSet(long time, Collection<Injection> faults) {
    this.time = time;
    var ids = ImmutableSortedMap.<String, Injection>naturalOrder();
    faults.forEach(fault -> ids.put(fault.id(), fault));
    byId = ids.buildOrThrow();
    var ports = ImmutableListMultimap.<Integer, Injection>builder();
    var nodes = ImmutableListMultimap.<Integer, Injection>builder();
    var adapters = ImmutableListMultimap.<Long, Injection>builder();
    for (Injection fault : byId.values()) {
      if (fault.isOnAdapter()) {
        adapters.put(fault.adapterUid(), fault);
      } else if (fault.isOnCable()) {
        ports.put(fault.port(), fault).put(fault.peer(), fault);
      } else {
        nodes.put(fault.node(), fault);
        if (!fault.isOnEndpoint() && fault.inForceAt(time)) {
          unresponsive.set(fault.node());
        }
      }
    }
    byPort = ports.build();
    byNode = nodes.build();
    byAdapter = adapters.build();
  }

  public static FaultSet of(Epoch epoch) {
    return epoch.get(FACET);
  }

  /** The faults with what a change has injected and lifted so far. */
  static FaultSet of(EpochChange change) {
    return change.get(FACET);
  }

  public NavigableMap<String, Injection> byId() {
    return byId;
  }

  /**
   * The packet faults in force for what a port sends over its cable, whichever end they were put
   * on, in the order of their ids. For what a port receives, ask about its peer.
   */
  public List<Injection> onPacketsLeaving(int port) {
    return byPort.get(port).stream()
        .filter(fault -> Injection.actsOnPackets(fault.kind()) && fault.inForceAt(time))
        .filter(
            fault ->
                fault.settings().getDirection()
                    != (fault.port() == port ? Fault.Direction.RECEIVE : Fault.Direction.TRANSMIT))
        .toList();
  }

  /** Says whether a node answers nothing, because it hangs or has no power. */
  public boolean isUnresponsive(int node) {
    return unresponsive.get(node);
  }

  public boolean silencesSameNodesAs(FaultSet other) {
    return unresponsive.equals(other.unresponsive);
  }

  public boolean isPoweredOff(int node) {
    return isPoweredOff(node, time);
  }

  /** Says whether a port has been told to stay down. */
  public boolean isDisabled(int port) {
    return byPort.get(port).stream().anyMatch(f -> f.disables(port) && f.inForceAt(time));
  }

  public static Port.PhysicalState physicalState(Epoch epoch, int port) {
    if (epoch.active().isCabled(port)) {
      return Port.PhysicalState.LINK_UP;
    }
    FaultSet faults = of(epoch);
    boolean off = faults.isPoweredOff(epoch.topology().nodeOf(port)) || faults.isDisabled(port);
    return off ? Port.PhysicalState.DISABLED : Port.PhysicalState.POLLING;
  }

  public boolean isInForce(Injection fault) {
    return fault.inForceAt(time);
  }

  /** The faults of an endpoint, in any state, in the order of their ids. */
  public List<Injection> onEndpoint(String name) {
    return byNode.get(Topology.NONE).stream()
        .filter(fault -> fault.settings().getEndpoint().equals(name))
        .toList();
  }

  /** The uids of the adapters that have faults, in any state. */
  public Set<Long> adapters() {
    return byAdapter.keySet();
  }

  /** The faults in force on an adapter, as its worker is told of them. */
  public List<Fault> inForceOnAdapter(LiveFabric fabric, long uid) {
    return byAdapter.get(uid).stream()
        .filter(this::isInForce)
        .map(fault -> fault.settings().toBuilder().setName(name(fabric, fault)).build())
        .toList();
  }

  /** The faults in force on a port's cable and on the nodes at its ends. */
  public Stream<Injection> inForceOn(Topology cabled, int port) {
    return around(cabled, port).stream().filter(fault -> fault.inForceAt(time));
  }

  public static String name(LiveFabric fabric, Injection fault) {
    return fabric.name() + "/faults/" + fault.id();
  }

  /** A fault as the API shows it at an epoch. One that is not in the epoch has been lifted. */
  public static Fault view(LiveFabric fabric, Epoch epoch, Injection fault) {
    FaultSet set = of(epoch);
    Injection shown = set.byId.containsKey(fault.id()) ? fault : fault.liftedAt(set.time);
    Fault.Builder view =
        fault.settings().toBuilder()
            .setName(name(fabric, fault))
            .setState(shown.stateAt(set.time))
            .setNode(fault.isOnEndpoint() ? "" : fabric.nodeName(epoch.topology(), fault.node()))
            .setCreateTime(Millis.timestamp(fault.created()))
            .setStartTime(Millis.timestamp(fault.start()))
            .setEpoch(epoch.number());
    if (fault.isOnCable()) {
      view.setFabricPort(fabric.portName(epoch.topology(), fault.port()));
    }
    if (shown.end() != Millis.NEVER) {
      view.setEndTime(Millis.timestamp(shown.end()));
    }
    return view.build();
  }

  @Override
  public Topology active(Topology cabled) {
    var down = new BitSet();
    Map<Integer, LinkRate> slowed = new HashMap<>();
    Stream<Injection> acting = all().stream().filter(fault -> fault.impairsLinksAt(time));
    for (int port : cabledPorts(cabled, acting).toArray()) {
      LinkRate rate = rateAt(around(cabled, port), cabled.rate(port), time);
      if (rate == null) {
        down.set(port);
      } else if (!rate.equals(cabled.rate(port))) {
        slowed.put(port, rate);
      }
    }
    return cabled.withLinks(down, slowed);
  }

  @Override
  public BitSet fallen(Epoch previous, Epoch next) {
    var ports = new BitSet();
    if (of(previous).time != time) {
      new Interval(previous, next)
          .ports().stream()
              .filter(port -> port.falls() > 0)
              .forEach(port -> ports.set(port.port()));
    }
    return ports;
  }

  /** The rate of a link under the faults around it, or null while one of them holds it down. */
  static @Nullable LinkRate rateAt(List<Injection> faults, LinkRate cabled, long time) {
    LinkRate rate = cabled;
    for (Injection fault : faults) {
      if (fault.holdsDownAt(time)) {
        return null;
      }
      if (fault.kind() == KindCase.DEGRADE && fault.inForceAt(time)) {
        Fault.Degrade degrade = fault.settings().getDegrade();
        rate = rate.atMost(cabled.with(degrade.getWidth(), degrade.getSpeed()));
      }
    }
    return rate;
  }

  /** Both ends of each cable that some faults are on, or that leads to a node of theirs. */
  static IntStream cabledPorts(Topology cabled, Stream<Injection> faults) {
    return faults
        .filter(f -> !f.isOnEndpoint() && !f.isOnAdapter())
        .flatMapToInt(f -> f.isOnCable() ? IntStream.of(f.port()) : cabled.nodes().ports(f.node()))
        .filter(cabled::isCabled)
        .flatMap(port -> IntStream.of(port, cabled.peer(port)))
        .distinct();
  }

  /** The faults, in any state, on a port's cable and on the nodes at its ends. */
  List<Injection> around(Topology cabled, int port) {
    int node = cabled.nodeOf(port);
    int far = cabled.isCabled(port) ? cabled.nodeOf(cabled.peer(port)) : node;
    return Stream.of(
            byPort.get(port),
            byNode.get(node),
            far == node ? List.<Injection>of() : byNode.get(far))
        .flatMap(List::stream)
        .toList();
  }

  /** The faults that were put on this end of a cable, in any state. */
  Stream<Injection> putOn(int port) {
    return byPort.get(port).stream().filter(fault -> fault.port() == port);
  }

  boolean isPoweredOff(int node, long at) {
    return byNode.get(node).stream().anyMatch(fault -> fault.cutsPowerAt(at));
  }

  long time() {
    return time;
  }

  Collection<Injection> all() {
    return byId.values();
  }

  /** When a fault next starts, ends or moves a link, or {@link Millis#NEVER}. */
  long nextChange() {
    return all().stream().mapToLong(f -> f.nextChangeAfter(time)).min().orElse(Millis.NEVER);
  }

  void putInto(EpochChange change) {
    change.set(FACET, this);
    change.set(LinkConditions.KEY, this);
  }
}
