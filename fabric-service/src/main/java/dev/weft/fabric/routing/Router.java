package dev.weft.fabric.routing;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.ImmutableIntArray;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.fabric.topology.Topology;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The engines that compute routes. In each, a switch spreads routes over its own links; the
 * balanced one then improves whole paths.
 */
final class Router implements RoutingEngine {
  /** After a cut, routes move for balance only when the busiest link is this far above the best. */
  private static final double CUT_TOLERANCE = 1.1;

  /** After a link is added, how near a link must come to its load in fresh tables. */
  private static final double ADDED_LINK_TOLERANCE = 1.02;

  /** After a link is added, balance that is this much better is worth moving any routes. */
  private static final double FRESH_START_GAIN = 1.05;

  private final Engine kind;
  private final boolean upDown; // Whether routes obey the up/down rule, or are shortest paths.

  // The last tables made from scratch, which a flapping link would have made again at each rise.
  private volatile SoftReference<@Nullable ForwardingTables> lastFresh = new SoftReference<>(null);

  /**
   * What tables route.
   *
   * @param load the routes on each of the graph's links, if known
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
  record Basis(SwitchGraph graph, int @Nullable [] load) {}

  Router(Engine kind, boolean upDown) {
    this.kind = kind;
    this.upDown = upDown;
  }

  @Override
  public Engine kind() {
    return kind;
  }

  @Override
  public ForwardingTables route(Topology active, @Nullable ForwardingTables previous) {
    var switches = new SwitchGraph(active);
    Basis basis = previous == null ? null : previous.basis();
    return previous == null || basis == null
        ? remember(fromScratch(switches).sharing(previous))
        : reroute(switches, previous, basis).sharing(previous);
  }

  private ForwardingTables fresh(SwitchGraph switches, ForwardingTables previous) {
    ForwardingTables last = lastFresh.get();
    if (last != null) {
      Topology routed = requireNonNull(last.basis()).graph.topology;
      if (routed.nodes().equals(switches.topology.nodes())
          && routed.isWiredLike(switches.topology)) {
        return last;
      }
    }
    return remember(fromScratch(switches).sharing(previous));
  }

  private ForwardingTables remember(ForwardingTables fresh) {
    lastFresh = new SoftReference<>(fresh);
    return fresh;
  }

  private ForwardingTables fromScratch(SwitchGraph switches) {
    var draft = new TableDraft(SwitchOrder.breadthFirst(switches), ForwardingTables.NONE);
    int[] load = TableFiller.fill(draft, upDown);
    int goal = switches.leastPossibleLoad();
    if (isBalanced() && upDown && Balancer.busiest(load) > goal) {
      // The two orders take turns in the same arrays, which are most of a fabric's memory.
      TableDraft central = draft.renumbered(SwitchOrder.centralFirst(switches));
      int[] centralLoad = TableFiller.fill(central, true);
      if (unevenness(centralLoad) <= unevenness(load)) {
        draft = central;
        load = centralLoad;
      } else {
        load = TableFiller.fill(draft, true);
      }
    }
    if (isBalanced()) {
      new Balancer(draft, load, upDown).balance(goal);
    }
    return finish(draft, ImmutableIntArray.of(), Balancer.busiest(load), load);
  }

  private ForwardingTables reroute(SwitchGraph switches, ForwardingTables previous, Basis basis) {
    RoutingPlan plan = previous.plan();
    SwitchGraph graph = SwitchOrder.following(switches, plan.switchOrder());
    var repair = new Repair(basis.graph, previous, graph, upDown);
    if (!repair.addedLinks.isEmpty()) {
      return useAddedLinks(fresh(switches, previous), previous, repair);
    }
    repair.run();
    int[] load = null;
    if (isBalanced() && repair.hasLostLinks()) {
      load = repair.loads(basis.load);
      int best = Math.max(graph.leastPossibleLoad(), plan.freshLoad());
      new Balancer(repair.draft, load, upDown).balance((int) (best * CUT_TOLERANCE));
    }
    return finish(repair.draft, plan.switchOrder(), plan.freshLoad(), load);
  }

  /**
   * Takes fresh tables if they differ little, as when the only cut cable returns, or are clearly
   * better. Otherwise moves routes until the switches at the new links are loaded as in those.
   */
  private ForwardingTables useAddedLinks(
      ForwardingTables fresh, ForwardingTables previous, Repair repair) {
    SwitchGraph graph = repair.draft.graph;
    long few = (long) repair.addedLinks.cardinality() * graph.topology.lidLimit();
    if (!isBalanced() || fresh.entriesDifferentFrom(previous) <= few) {
      return fresh;
    }
    repair.run();
    int[] load = RouteTree.loads(repair.draft);
    int freshLoad = fresh.plan().freshLoad();
    var balancer = new Balancer(repair.draft, load, upDown);
    balancer.relieve(limitsAtAddedLinks(repair, requireNonNull(fresh.basis())));
    balancer.balance((int) (freshLoad * ADDED_LINK_TOLERANCE));
    return Balancer.busiest(load) > freshLoad * FRESH_START_GAIN
        ? fresh
        : finish(repair.draft, previous.plan().switchOrder(), freshLoad, load);
  }

  private static int[] limitsAtAddedLinks(Repair repair, Basis fresh) {
    SwitchGraph graph = repair.draft.graph;
    int[] freshLoad = requireNonNull(fresh.load);
    boolean[] atAddedLink = new boolean[graph.size];
    repair.addedLinks.stream().forEach(link -> atAddedLink[graph.linkTarget[link]] = true);
    int[] limit = new int[graph.linkCount];
    for (int link = 0; link < limit.length; link++) {
      limit[link] =
          atAddedLink[graph.source(link)] || atAddedLink[graph.linkTarget[link]]
              ? (int)
                  (freshLoad[fresh.graph.linkOfPort(graph.linkPort[link])] * ADDED_LINK_TOLERANCE)
              : Integer.MAX_VALUE;
    }
    return limit;
  }

  private static ForwardingTables finish(
      TableDraft draft, ImmutableIntArray orderSoFar, int freshLoad, int @Nullable [] load) {
    IntStream order = IntStream.concat(orderSoFar.stream(), Arrays.stream(draft.graph.node));
    return new ForwardingTables(
        draft.byNode(),
        new RoutingPlan(ImmutableIntArray.copyOf(order.distinct()), freshLoad),
        new Basis(draft.graph, load));
  }

  private boolean isBalanced() {
    return kind == Engine.BALANCED;
  }

  private static double unevenness(int[] load) {
    return Arrays.stream(load).mapToDouble(routes -> StrictMath.pow(routes, 4)).sum();
  }
}
