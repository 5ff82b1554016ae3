package dev.weft.fabric.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.Dragonfly;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Torus;
import dev.weft.fabric.Samples;
import dev.weft.fabric.topology.FatTrees;
import dev.weft.fabric.topology.Generators;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Recabling;
import dev.weft.fabric.topology.Topology;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Routing from the previous tables. */
class RerouteTest {
  private static final RoutingEngine BALANCED = RoutingTest.engine(Engine.BALANCED);

  @ParameterizedTest
  @EnumSource(names = {"BALANCED", "MINHOP", "UPDOWN"})
  void anyRunOfChangesLeavesEveryConnectedPairRouted(Engine kind) {
    RoutingEngine engine = RoutingTest.engine(kind);
    for (long seed = 0; seed < 100; seed++) {
      var random = new Random(seed);
      Topology cabled = RoutingTest.randomFabric(random);
      Topology active = cabled;
      ForwardingTables tables = engine.route(active, null);
      for (int step = 0; step < 8; step++) {
        ForwardingTables stored =
            new ForwardingTables(arrays(active, tables)).madeBy(tables.plan()).madeFor(active);
        cabled = recabled(cabled, random);
        active = without(cabled, random.ints(random.nextInt(3), 0, cabled.portCount()).toArray());
        tables = engine.route(active, tables);

        Verdict verdict = Verdict.of(active, tables);
        assertThat(verdict.faults()).as("seed %s", seed).isEmpty();
        assertThat(verdict.creditLoop() && kind != Engine.MINHOP).as("seed %s", seed).isFalse();
        assertThat(RoutingTest.engine(kind).route(active, stored).entriesDifferentFrom(tables))
            .as("entries that a restart changes, with seed %s", seed)
            .isZero();
      }
    }
  }

  @Test
  void aTreeOf3456HostsStaysWithinAQuarterOfItsBestAfterACut() {
    Topology tree = FatTrees.generate(Samples.fatTree(24, 3456));
    ForwardingTables whole = BALANCED.route(tree, null);
    assertThat(busiest(tree, whole)).isEqualTo(3444);
    // Cables differ only in their tier, and in how near they are to the top of the order.
    IntStream atTheTop =
        whole.plan().switchOrder().subArray(0, 2).stream()
            .flatMap(node -> IntStream.of(1, 13, 24).map(n -> tree.nodes().port(node, n)))
            .filter(port -> tree.onSwitch(tree.peer(port)));
    int[] trunks = trunks(tree);
    IntStream anywhere = new Random(1).ints(8, 0, trunks.length).map(i -> trunks[i]);

    for (int port : IntStream.concat(atTheTop, anywhere).toArray()) {
      Topology cut = without(tree, port);
      ForwardingTables rerouted = BALANCED.route(cut, whole);
      assertThat(busiest(cut, rerouted)).as("port %s", port).isLessThanOrEqualTo(4305);
      assertThat(busiest(cut, BALANCED.route(cut, null)))
          .as("port %s", port)
          .isLessThanOrEqualTo(4305);
      assertThat(rerouted.entriesDifferentFrom(whole)).as("port %s", port).isLessThan(2_500);
      assertThat(BALANCED.route(tree, rerouted).entriesDifferentFrom(whole)).isZero();
    }
  }

  @Test
  void aFlappingCableGetsItsTablesBackWithoutRoutingAgain() {
    RoutingEngine engine = RoutingTest.engine(Engine.BALANCED);
    Topology tree = FatTrees.generate(Samples.fatTree(8, 128));
    int port = uplink(tree, "leaf0003");
    int leaf = tree.nodeOf(port);
    ForwardingTables whole = engine.route(tree, null);

    ForwardingTables cut = engine.route(without(tree, port), whole);

    assertThat(cut.of(leaf)).isNotEqualTo(whole.of(leaf));
    assertThat(engine.route(tree, cut).of(leaf)).isSameAs(whole.of(leaf));
  }

  @Test
  void oldAndNewRoutesOfATreeMixSafelyWhicheverCableIsCutOrRestored() {
    Topology tree = FatTrees.generate(Samples.fatTree(6, 36));
    ForwardingTables whole = BALANCED.route(tree, null);
    for (int port : trunks(tree)) {
      Topology cut = without(tree, port);
      ForwardingTables rerouted = BALANCED.route(cut, whole);

      assertThat(Verdict.mixHasCreditLoop(tree, whole, cut, rerouted))
          .as("port %s", port)
          .isFalse();
      assertThat(Verdict.mixHasCreditLoop(cut, rerouted, tree, BALANCED.route(tree, rerouted)))
          .as("port %s", port)
          .isFalse();
    }
  }

  @ParameterizedTest
  @MethodSource("shapes")
  void otherShapesMixSafelyUnlessASwitchLosesItsLastUplink(Topology shape) {
    ForwardingTables whole = BALANCED.route(shape, null);
    assertThat(busiest(shape, whole))
        .isLessThanOrEqualTo(busiest(shape, RoutingTest.engine(Engine.UPDOWN).route(shape, null)));
    List<Integer> order = whole.plan().switchOrder().asList();
    int mixed = 0;
    for (int port : trunks(shape)) {
      Topology cut = without(shape, port);
      ForwardingTables rerouted = BALANCED.route(cut, whole);

      Verdict verdict = Verdict.of(cut, rerouted);
      assertThat(verdict.faults()).isEmpty();
      assertThat(verdict.creditLoop()).isFalse();
      if (order.stream().skip(1).allMatch(node -> hasUplink(cut, order, node))) {
        mixed++;
        assertThat(Verdict.mixHasCreditLoop(shape, whole, cut, rerouted))
            .as("port %s", port)
            .isFalse();
      }
    }
    assertThat(mixed).isPositive();
  }

  @Test
  void aRestoredCableCarriesItsShareWhileAnotherStaysCut() {
    Topology tree = FatTrees.generate(Samples.fatTree(12, 432));
    int restored = uplink(tree, "leaf0003");
    int stillCut = uplink(tree, "leaf0040");
    ForwardingTables bothCut =
        BALANCED.route(without(tree, restored, stillCut), BALANCED.route(tree, null));

    Topology active = without(tree, stillCut);
    ForwardingTables tables = BALANCED.route(active, bothCut);

    var analysis = new Analysis(tree, active, tables);
    assertThat(List.of(analysis.routesOn(restored), analysis.routesOn(tree.peer(restored))))
        .allSatisfy(routes -> assertThat(routes).isBetween(426 * 8 / 10, 426 * 11 / 10));
    assertThat(tables.entriesDifferentFrom(bothCut)).isLessThan(tree.lidLimit());
  }

  @Test
  void aTreeWithADeadSpineAndMissingCablesStaysNearTheLeastPossibleLoad() {
    Topology tree = FatTrees.generate(Samples.fatTree(16, 1024));
    int[] trunks = trunks(tree);
    ForwardingTables whole = BALANCED.route(tree, null);
    for (long seed = 0; seed < 5; seed++) {
      IntStream cables = new Random(seed).ints(12, 0, trunks.length).map(i -> trunks[i]);
      IntStream spine = tree.nodes().ports(tree.nodes().withDescription("spine0017")[0]);
      Topology active = without(tree, IntStream.concat(cables, spine).toArray());
      int bound = new Analysis(tree, active, whole).lowerBound();

      assertThat(busiest(active, BALANCED.route(active, null)))
          .as("seed %s", seed)
          .isLessThan(bound * 11 / 10);
      assertThat(busiest(active, BALANCED.route(active, whole)))
          .as("seed %s", seed)
          .isLessThan(bound * 5 / 4);
    }
  }

  @Test
  @SuppressWarnings("ReferenceEquality")
  void aHostsLinkChangesOneEntryAndEveryOtherTableIsTheSameArray() {
    Topology tree = FatTrees.generate(Samples.fatTree(8, 128));
    ForwardingTables whole = BALANCED.route(tree, null);
    int host = tree.mainPort(0);

    ForwardingTables down = BALANCED.route(without(tree, host), whole);

    assertThat(down.entriesDifferentFrom(whole)).isOne();
    assertThat(IntStream.range(0, tree.nodes().count()).filter(n -> down.of(n) != whole.of(n)))
        .containsExactly(tree.nodeOf(tree.peer(host)));
    assertThat(BALANCED.route(tree, down).entriesDifferentFrom(whole)).isZero();
  }

  static Stream<Topology> shapes() {
    var torus = Torus.newBuilder().addAllDimensions(List.of(3, 3, 3)).setHostsPerSwitch(1);
    var dragonfly = Dragonfly.newBuilder().setGroups(5).setSwitchesPerGroup(4).setHostsPerSwitch(1);
    return Stream.of(
            CreateFabricRequest.newBuilder().setTorus(torus),
            CreateFabricRequest.newBuilder().setDragonfly(dragonfly))
        .map(request -> Generators.generate(request.build()));
  }

  /** Adds or removes a node or a cable, or does nothing. */
  private static Topology recabled(Topology topology, Random random) {
    int port = random.nextInt(topology.portCount());
    int other = random.nextInt(topology.portCount());
    var recabling = new Recabling(topology);
    if (!topology.nodes().exists(topology.nodeOf(port))
        || !topology.nodes().exists(topology.nodeOf(other))) {
      return topology;
    }
    if (port != other && !topology.isCabled(port) && !topology.isCabled(other)) {
      return recabling.withCable(port, other, LinkRate.GENERATED);
    }
    Node.Type type = random.nextBoolean() ? Node.Type.SWITCH : Node.Type.CA;
    return switch (random.nextInt(6)) {
      case 0 -> recabling.withNode(NodeInfo.generated(recabling.newNodeGuid(), type, 4, ""), 1);
      case 1 -> Recabling.withoutNode(topology, topology.nodeOf(port));
      case 2 -> topology.isCabled(port) ? Recabling.withoutCable(topology, port) : topology;
      default -> topology;
    };
  }

  private static Topology without(Topology topology, int... ports) {
    var down = new BitSet();
    Arrays.stream(ports)
        .filter(topology::isCabled)
        .flatMap(port -> IntStream.of(port, topology.peer(port)))
        .forEach(down::set);
    return topology.withLinks(down, Map.of());
  }

  /** One end of each cable between switches. */
  private static int[] trunks(Topology topology) {
    return IntStream.range(0, topology.portCount())
        .filter(p -> topology.peer(p) > p)
        .filter(p -> topology.onSwitch(p) && topology.onSwitch(topology.peer(p)))
        .toArray();
  }

  private static int uplink(Topology tree, String leaf) {
    return tree.nodes().firstPort(tree.nodes().withDescription(leaf)[0] + 1) - 1;
  }

  private static boolean hasUplink(Topology topology, List<Integer> order, int node) {
    List<Integer> above = order.subList(0, order.indexOf(node));
    return topology
        .cabledPorts(node)
        .anyMatch(p -> above.contains(topology.nodeOf(topology.peer(p))));
  }

  /** The routes on the busiest link, of tables that must reach every pair with no credit loop. */
  private static int busiest(Topology active, ForwardingTables tables) {
    var analysis = new Analysis(active, active, tables);
    assertThat(analysis.unreachablePairs()).isZero();
    assertThat(analysis.creditLoops()).isEmpty();
    return analysis.links().map(analysis::routesOn).max().orElseThrow();
  }

  private static byte[][] arrays(Topology topology, ForwardingTables tables) {
    return IntStream.range(0, topology.nodes().count()).mapToObj(tables::of).toArray(byte[][]::new);
  }
}
