package dev.weft.fabric.background;

import static dev.weft.fabric.topology.Topology.NONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.primitives.ImmutableIntArray;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Traffic.Pattern;
import dev.weft.fabric.Samples;
import dev.weft.fabric.counters.PortRates;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.topology.FatTrees;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Speed;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;

class FairSharesTest {
  /** Rates are rounded down to whole words, and what that leaves goes to other flows. */
  private static final Offset<Double> ROUNDING = within(5_000.0);

  private static final List<Integer> ALL_FULL = List.of(0xFFFF);
  private static final RoutingEngine ENGINE = RoutingEngine.of(LinkLayer.ETHERNET);

  @Test
  void ratesAndWaitsAreThoseOfAPlainSolver() {
    int congested = 0;
    int stalled = 0;
    for (long seed = 0; seed < 500; seed++) {
      var random = new Random(seed);
      Topology fabric = randomFabric(random);
      ForwardingTables tables = spoiled(ENGINE.route(fabric, null), fabric, random);
      Set<Integer> hung = Set.of(random.nextInt(3 * fabric.nodes().count()));
      List<Workload> workloads =
          IntStream.rangeClosed(0, random.nextInt(4))
              .mapToObj(_ -> randomWorkload(fabric, random))
              .toList();
      IntFunction<List<Integer>> pkeys =
          seed % 3 == 0 ? randomPkeys(fabric, random) : _ -> ALL_FULL;

      var shares =
          FairShares.of(new Routes(fabric, tables, n -> !hung.contains(n), pkeys), workloads);

      var plain = new PlainShares(fabric, tables, hung, pkeys, workloads);
      assertEachFlowHasABottleneck(plain, "seed " + seed);
      assertPorts(fabric, shares.ports(), plain, "seed " + seed);
      for (int w = 0; w < workloads.size(); w++) {
        FlowSummary summary = shares.summaries().get(w);
        assertThat(summary.count()).isEqualTo(workloads.get(w).flowCount(fabric.nodes()));
        assertSummary(summary, plain, w, "seed " + seed);
        stalled += Long.signum(summary.stalled());
      }
      congested += Arrays.stream(shares.ports().waitTicks()).anyMatch(ticks -> ticks > 0) ? 1 : 0;
    }
    assertThat(List.of(congested, stalled)).allMatch(cases -> cases > 100);
  }

  @Test
  void aPermutationFollowsItsSeedAndKeepsItsOrderWhenHostsLeave() {
    var nodes = FatTrees.generate(Samples.fatTree(8, 32)).nodes();
    int[] hosts = Workload.allHosts(nodes).toArray();
    int[] order = permutation(hosts, 7).senders(nodes);

    assertThat(order).containsExactlyInAnyOrder(hosts).isNotEqualTo(hosts);
    assertThat(permutation(hosts, 8).senders(nodes)).isNotEqualTo(order);
    assertThat(order).containsSubsequence(permutation(Arrays.copyOf(hosts, 20), 7).senders(nodes));
  }

  @Test
  void trafficThatHasOutgrownTheLimitStalls() {
    List<NodeInfo> hosts =
        IntStream.range(0, 14_143)
            .mapToObj(i -> NodeInfo.generated(i, Node.Type.CA, 1, ""))
            .toList();
    var builder = new TopologyBuilder(hosts);
    builder.cable(0, 1, LinkRate.GENERATED);
    Topology fabric = builder.build();
    var routes =
        new Routes(
            fabric, new ForwardingTables(ForwardingTables.blank(fabric)), _ -> true, _ -> ALL_FULL);
    var all = new Workload(Pattern.ALL_TO_ALL, ImmutableIntArray.of(), NONE, 0, 0);
    var two = new Workload(Pattern.ALL_TO_ALL, ImmutableIntArray.of(0, 1), NONE, 10, 0);

    assertThat(FairShares.of(routes, List.of(all, two)).summaries())
        .containsExactly(
            FlowSummary.allStalled(14_143L * 14_142), new FlowSummary(2, 0, 10, 10, 20));
  }

  private static Workload permutation(int[] hosts, long seed) {
    return new Workload(Pattern.PERMUTATION, ImmutableIntArray.copyOf(hosts), NONE, 0, seed);
  }

  /** Rates are max-min fair just if each flow has a full link on which no other is faster. */
  private static void assertEachFlowHasABottleneck(PlainShares plain, String seed) {
    var held = new HashSet<PlainShares.Flow>();
    plain.capacities.forEach(
        (link, capacity) -> {
          List<PlainShares.Flow> flows = plain.on(link);
          double fastest = flows.stream().mapToDouble(flow -> flow.rate).max().orElseThrow();
          if (Math.abs(plain.sum(link, flow -> flow.rate) - capacity) < 1) {
            flows.stream().filter(flow -> flow.rate > fastest - 1).forEach(held::add);
          }
        });
    assertThat(held).as(seed).hasSameSizeAs(plain.flows);
  }

  private static void assertPorts(
      Topology fabric, PortRates rates, PlainShares plain, String seed) {
    long[] keptBySwitch = new long[fabric.nodes().count()];
    for (int port = 0; port < fabric.portCount(); port++) {
      double sent = plain.sum(port, flow -> flow.rate);
      double capacity = plain.capacities.getOrDefault(port, 0.0);
      double offered = plain.sum(port, flow -> flow.offer);
      double waits = sent > capacity - 1 && offered > capacity ? 1e6 * (1 - capacity / offered) : 0;
      assertThat((double) rates.xmitWords()[port])
          .as("%s, port %s", seed, port)
          .isCloseTo(sent, ROUNDING)
          .isLessThanOrEqualTo(capacity);
      assertThat((double) rates.waitTicks()[port])
          .as("%s, waits of port %s", seed, port)
          .isCloseTo(waits, within(0.51));
      assertThat(rates.rcvWords()[port])
          .as(seed)
          .isEqualTo(fabric.isCabled(port) ? rates.xmitWords()[fabric.peer(port)] : 0);
      if (fabric.onSwitch(port)) {
        keptBySwitch[fabric.nodeOf(port)] += rates.rcvWords()[port] - rates.xmitWords()[port];
      }
    }
    assertThat(keptBySwitch).as(seed).containsOnly(0);
  }

  private static void assertSummary(FlowSummary summary, PlainShares plain, int w, String seed) {
    var rates =
        plain.flows.stream()
            .filter(f -> f.workload == w)
            .mapToDouble(f -> f.rate)
            .summaryStatistics();
    assertThat(summary.count() - summary.stalled()).as(seed).isEqualTo(rates.getCount());
    assertThat((double) summary.total()).as(seed).isCloseTo(rates.getSum(), ROUNDING);
    if (rates.getCount() > 0) {
      assertThat((double) summary.least()).as(seed).isCloseTo(rates.getMin(), ROUNDING);
      assertThat((double) summary.greatest()).as(seed).isCloseTo(rates.getMax(), ROUNDING);
    }
  }

  /** Mixed rates, islands, parallel cables, and hosts with two ports, none, or no switch. */
  private static Topology randomFabric(Random random) {
    int switches = 1 + random.nextInt(7);
    int hosts = 2 + random.nextInt(16);
    var builder =
        new TopologyBuilder(
            IntStream.range(0, switches + hosts)
                .mapToObj(
                    i ->
                        i < switches
                            ? NodeInfo.generated(i, Node.Type.SWITCH, 60, "")
                            : NodeInfo.generated(i, Node.Type.CA, 20, ""))
                .toList());
    int[] used = new int[switches + hosts];
    boolean uniform = random.nextBoolean();
    for (int i = -2 * switches; i < hosts + 2; i++) {
      int a = i < 0 ? random.nextInt(switches) : switches + i % hosts;
      int b = random.nextInt(i >= 0 && random.nextInt(10) == 0 ? used.length : switches);
      if (random.nextInt(20) > 0) {
        builder.cable(
            builder.nodes().port(a, ++used[a]),
            builder.nodes().port(b, ++used[b]),
            uniform
                ? LinkRate.GENERATED
                : new LinkRate(
                    1 << random.nextInt(3), random.nextBoolean() ? Speed.FDR : Speed.NDR));
      }
    }
    return builder.build();
  }

  /** Now and then, tables with entries that lose packets or send them in circles. */
  private static ForwardingTables spoiled(ForwardingTables good, Topology fabric, Random random) {
    byte[][] tables = new byte[fabric.nodes().count()][];
    Arrays.setAll(tables, node -> good.of(node).clone());
    for (int i = random.nextInt(3) == 0 ? 40 : 0; i > 0; i--) {
      byte[] table = tables[random.nextInt(tables.length)];
      if (table.length > 0) {
        table[random.nextInt(table.length)] = (byte) (random.nextInt(7) - 1);
      }
    }
    return new ForwardingTables(tables);
  }

  /** Each port is a full member, a limited one or none, of each of two partitions. */
  private static IntFunction<List<Integer>> randomPkeys(Topology fabric, Random random) {
    IntUnaryOperator entry = key -> List.of(0, key, 0x8000 | key).get(random.nextInt(3));
    return IntStream.range(0, fabric.portCount())
            .mapToObj(_ -> IntStream.of(1, 2).map(entry).boxed().toList())
            .toList()
        ::get;
  }

  private static Workload randomWorkload(Topology fabric, Random random) {
    List<Integer> hosts = new ArrayList<>(Workload.allHosts(fabric.nodes()).boxed().toList());
    Collections.shuffle(hosts, random);
    Pattern pattern =
        random.nextBoolean() ? Pattern.ALL_TO_ALL : Pattern.forNumber(1 + random.nextInt(4));
    return new Workload(
        pattern,
        ImmutableIntArray.copyOf(
            hosts.subList(0, random.nextBoolean() ? 0 : 1 + random.nextInt(hosts.size()))),
        pattern == Pattern.INCAST ? hosts.getLast() : NONE,
        random.nextInt(3) == 0 ? random.nextLong(1_000_000, 4_000_000_000L) : 0,
        random.nextLong());
  }
}
