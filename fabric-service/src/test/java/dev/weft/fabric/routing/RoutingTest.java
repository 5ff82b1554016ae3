package dev.weft.fabric.routing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Route;
import dev.weft.fabric.Samples;
import dev.weft.fabric.topology.FatTrees;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoutingTest {
  private static final RoutingEngine BALANCED = RoutingEngine.of(LinkLayer.INFINIBAND);
  private static final RoutingEngine SHORTEST = RoutingEngine.of(LinkLayer.ETHERNET);

  @Test
  void anyGraphIsRoutedForEveryConnectedPair() {
    for (long seed = 0; seed < 400; seed++) {
      Topology topology = randomFabric(new Random(seed));

      for (RoutingEngine engine : List.of(BALANCED, engine(Engine.UPDOWN))) {
        Verdict upDown = Verdict.of(topology, engine.route(topology, null));
        assertThat(upDown.faults()).as("seed %s", seed).isEmpty();
        assertThat(upDown.creditLoop()).as("a credit loop with seed %s", seed).isFalse();
      }
      for (RoutingEngine engine : List.of(SHORTEST, engine(Engine.MINHOP))) {
        Verdict shortest = Verdict.of(topology, engine.route(topology, null));
        assertThat(shortest.faults()).as("seed %s", seed).isEmpty();
        assertThat(shortest.extraHops()).as("detours with seed %s", seed).isZero();
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"4, 8", "4, 16", "8, 16", "8, 32", "8, 64", "8, 128", "6, 54"})
  void aFatTreeGetsShortestRoutesAndTheLeastPossibleLoad(int radix, int hosts) {
    Topology tree = FatTrees.generate(Samples.fatTree(radix, hosts));

    // A leaf's hosts each reach all hosts elsewhere, over as many uplinks as there are of them.
    assertThat(Verdict.of(tree, BALANCED.route(tree, null)))
        .isEqualTo(new Verdict(List.of(), false, hosts - radix / 2, 0));
  }

  @Test
  void aLeafWithNoUplinksIsAnIslandAndTheRestStillRoute() {
    TopologyBuilder builder = switchesWithHosts(5, 3);
    for (int leaf = 1; leaf < 3; leaf++) {
      join(builder, leaf, 2, 3, leaf);
      join(builder, leaf, 3, 4, leaf);
    }
    Topology topology = builder.build();
    ForwardingTables tables = BALANCED.route(topology, null);

    assertThat(Verdict.of(topology, tables).faults()).isEmpty();
    assertThat(result(topology, tables, 5, 6)).isEqualTo(Route.Result.NO_ROUTE);
    assertThat(result(topology, tables, 6, 7)).isEqualTo(Route.Result.DELIVERED);
  }

  @Test
  void aRingForcedClockwiseHasACreditLoopAndUpDownHasNone() {
    Topology ring = ring();
    byte[][] clockwise = tablesOf(ring);
    for (int s = 0; s < 4; s++) {
      clockwise[s][lidOf(ring, 4 + (s + 1) % 4)] = 2;
      clockwise[s][lidOf(ring, 4 + (s + 2) % 4)] = 2;
    }

    assertThat(Verdict.of(ring, new ForwardingTables(clockwise)).creditLoop()).isTrue();
    assertThat(Verdict.of(ring, BALANCED.route(ring, null)).creditLoop()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"2, LOOP", "4, LINK_DOWN", "255, NO_ROUTE", "0, NO_ROUTE", "1, NO_ROUTE"})
  void aWalkNamesHowBadTablesEndIt(int entry, Route.Result expected) {
    Topology ring = ring();
    byte[][] tables = tablesOf(ring);
    for (int s = 0; s < 4; s++) {
      tables[s][lidOf(ring, 6)] = (byte) entry;
    }

    assertThat(result(ring, new ForwardingTables(tables), 4, 6)).isEqualTo(expected);
  }

  @Test
  void aPortsSecondLidTakesAnotherPath() {
    Topology topology = Samples.read(Samples.GROUPED).topology();
    ForwardingTables tables = BALANCED.route(topology, null);
    int gpu = topology.portOfLid(4);

    assertThat(Walk.follow(topology, tables, gpu, 2))
        .isNotEqualTo(Walk.follow(topology, tables, gpu, 3));
  }

  @Test
  void theAnalysisOfSpoiledTablesAgreesWithWalkingEveryPair() {
    int loops = 0;
    for (long seed = 0; seed < 400; seed++) {
      var random = new Random(seed);
      Topology topology = randomFabric(random);
      ForwardingTables tables = spoiled(topology, random);
      int[] hosts =
          IntStream.range(0, topology.portCount())
              .filter(p -> !topology.onSwitch(p) && topology.isCabled(p))
              .filter(p -> topology.onSwitch(topology.peer(p)))
              .toArray();
      int[] load = new int[topology.portCount()];
      MutableGraph<Integer> waitsFor = GraphBuilder.directed().build();
      long lost = 0;
      for (int from : hosts) {
        for (int to : hosts) {
          Walk walk = Walk.follow(topology, tables, from, topology.lid(to));
          if (walk.result() != Route.Result.DELIVERED) {
            lost++;
            continue;
          }
          for (int i = 2; i < walk.ports().size(); i += 2) {
            load[walk.ports().get(i)]++;
            waitsFor.putEdge(walk.ports().get(i - 2), walk.ports().get(i));
          }
        }
      }

      var analysis = new Analysis(topology, topology, tables);
      assertThat(analysis.unreachablePairs()).as("seed %s", seed).isEqualTo(lost);
      assertThat(analysis.links())
          .as("seed %s", seed)
          .allMatch(p -> analysis.routesOn(p) == load[p]);
      assertThat(!analysis.creditLoops().isEmpty())
          .as("seed %s", seed)
          .isEqualTo(Graphs.hasCycle(waitsFor));
      for (List<Integer> loop : analysis.creditLoops()) {
        loops++;
        for (int i = 0; i < loop.size(); i++) {
          assertThat(waitsFor.successors(loop.get(i)))
              .as("seed %s", seed)
              .contains(loop.get((i + 1) % loop.size()));
        }
      }
    }
    assertThat(loops).isPositive();
  }

  static RoutingEngine engine(Engine kind) {
    return RoutingEngine.of(LinkLayer.INFINIBAND, kind);
  }

  /** Shortest paths, with one entry in twenty made up. */
  private static ForwardingTables spoiled(Topology topology, Random random) {
    byte[][] tables = new byte[topology.nodes().count()][];
    Arrays.setAll(tables, SHORTEST.route(topology, null)::of);
    for (byte[] table : tables) {
      for (int lid = 0; lid < table.length; lid++) {
        table[lid] = random.nextInt(20) == 0 ? (byte) random.nextInt(9) : table[lid];
      }
    }
    return new ForwardingTables(tables);
  }

  /** Islands, parallel and looped cables, dual-port and back-to-back hosts, and LMCs, by chance. */
  static Topology randomFabric(Random random) {
    List<NodeInfo> nodes = new ArrayList<>();
    for (int i = 2 + random.nextInt(40); i > 0; i--) {
      nodes.add(
          random.nextBoolean()
              ? NodeInfo.generated(i, Node.Type.SWITCH, 1 + random.nextInt(7), "")
              : NodeInfo.generated(i, Node.Type.CA, 1 + random.nextInt(2), ""));
    }
    var builder = new TopologyBuilder(nodes);
    List<Integer> ports =
        new ArrayList<>(
            IntStream.range(0, builder.nodes().firstPort(nodes.size())).boxed().toList());
    Collections.shuffle(ports, random);
    int ends = ports.size() * (50 + random.nextInt(51)) / 100;
    for (int i = 0; i + 1 < ends; i += 2) {
      builder.cable(ports.get(i), ports.get(i + 1), LinkRate.GENERATED);
    }
    for (int node = 0; node < nodes.size(); node++) {
      builder.address(builder.nodes().firstPort(node), node, 0, random.nextInt(3));
    }
    return builder.build();
  }

  /** Four switches, whose ports 2 lead clockwise, and then their four hosts. */
  private static Topology ring() {
    TopologyBuilder builder = switchesWithHosts(4, 4);
    for (int s = 0; s < 4; s++) {
      join(builder, s, 2, (s + 1) % 4, 3);
    }
    return builder.build();
  }

  /** Four-port switches, then hosts, each on port 1 of the switch of its number. */
  private static TopologyBuilder switchesWithHosts(int switches, int hosts) {
    var builder =
        new TopologyBuilder(
            IntStream.range(0, switches + hosts)
                .mapToObj(
                    i ->
                        NodeInfo.generated(
                            i, i < switches ? Node.Type.SWITCH : Node.Type.CA, 4, ""))
                .toList());
    for (int host = 0; host < hosts; host++) {
      join(builder, switches + host, 1, host, 1);
    }
    return builder;
  }

  private static void join(
      TopologyBuilder builder, int node, int number, int peer, int peerNumber) {
    builder.cable(
        builder.nodes().port(node, number),
        builder.nodes().port(peer, peerNumber),
        LinkRate.GENERATED);
  }

  private static byte[][] tablesOf(Topology topology) {
    return IntStream.range(0, topology.nodes().count())
        .mapToObj(BALANCED.route(topology, null)::of)
        .toArray(byte[][]::new);
  }

  private static int lidOf(Topology topology, int node) {
    return topology.lid(topology.mainPort(node));
  }

  private static Route.Result result(Topology topology, ForwardingTables tables, int from, int to) {
    return Walk.follow(topology, tables, topology.mainPort(from), lidOf(topology, to)).result();
  }
}
