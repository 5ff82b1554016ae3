package dev.weft.it.sim;

import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.manager.Listeners;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One seed's run: two real adapters and the real connection manager, in the calling thread. */
final class Simulation implements AutoCloseable {
  /** Longer than the faults and every timeout that follows them. */
  private static final long UNTIL_QUIET = 600 * Clock.SECOND;

  /** What a run came to. */
  record Outcome(String model, long packets, long succeeded, long connections, long tidSegments) {}

  private final Scenario scenario;
  private final Clock clock;
  private final Trace trace;
  private final Network network;
  private final List<Host> hosts;
  private final Manager manager;
  private final List<End> ends = new ArrayList<>();

  private Simulation(long seed, Consumer<String> out) {
    scenario = new Scenario(seed);
    clock = new Clock(scenario.random);
    trace = new Trace(clock, scenario, out);
    trace.note("seed", seed + ":", scenario);
    network = new Network(scenario, clock, trace);
    hosts =
        List.of(
            new Host(1, "a", scenario, clock, network, trace),
            new Host(2, "b", scenario, clock, network, trace));
    manager = new Manager(scenario, clock, trace, hosts);
  }

  /**
   * Plays a seed, or throws an error that names it.
   *
   * @param out takes the trace, unless it is null
   */
  static Outcome play(long seed, Consumer<String> out) {
    try (var simulation = new Simulation(seed, out)) {
      return simulation.play();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError("seed %d (%s): %s".formatted(seed, new Scenario(seed), e), e);
    }
  }

  @Override
  public void close() {
    hosts.forEach(Host::close);
  }

  private Outcome play() {
    clock.run(Clock.SECOND / 2);
    List<Runnable> starts = new ArrayList<>();
    for (int port = scenario.random.nextInt(1, 5); port > 0; port--) {
      starts.add(addPair(port));
    }
    var crowd = new Crowd(scenario, clock, manager, hosts);
    if (scenario.oneIn(3)) {
      crowd.listen();
      starts.add(crowd::start);
    }
    clock.run(Clock.SECOND / 2);
    starts.forEach(Runnable::run);
    if (scenario.reattaches) {
      clock.within(
          scenario.spanNanos + 20 * Clock.MILLI,
          () -> manager.attach(hosts.get(scenario.random.nextInt(2))));
    }
    network.startFaults();
    clock.run(UNTIL_QUIET);

    trace.note("checker", "all should be quiet", "");
    ends.forEach(End::checkFinished);
    ends.forEach(End::checkDelivered);
    hosts.forEach(LeakChecker::checkTidRdma);
    List<ConnectionRecord> records = manager.records();
    boolean heard = scenario.weather != Scenario.Weather.HARSH && !scenario.reattaches;
    records.forEach(record -> ConnectionChecker.checkSettled(record, heard));

    if (scenario.connectsSurely()) {
      crowd.checkOutcomes();
    }

    tearDown(records);
    for (Host host : hosts) {
      host.memory.checkAll(host.id);
      LeakChecker.checkAsleep(host.id, host);
    }
    LeakChecker.checkAsleep("the connection manager", manager);
    hosts.forEach(host -> LeakChecker.check(host, manager));
    return new Outcome(
        scenario.model.getName(),
        trace.packets,
        ends.stream().mapToLong(end -> end.sends.succeeded().size()).sum(),
        records.stream().filter(ConnectionRecord::cameUp).count(),
        hosts.stream().mapToLong(host -> host.tidRdma().getCounters().getSegmentsReceived()).sum());
  }

  /** Makes two QPs, and returns what sets them going. */
  private Runnable addPair(int port) {
    int from = scenario.random.nextInt(2);
    Qp.Type type =
        scenario.isIwarp()
            ? Qp.Type.RC
            : scenario.oneOf(
                Qp.Type.RC, Qp.Type.RC, Qp.Type.RC, Qp.Type.RC, Qp.Type.UC, Qp.Type.UD);
    var pair = new Pair(scenario, clock, trace, type, hosts.get(from), hosts.get(1 - from));
    ends.addAll(pair.ends());
    if (scenario.isIwarp() || (type != Qp.Type.UD && scenario.oneIn(2))) {
      var caller = new Caller(scenario, clock, manager, pair, port);
      return () -> clock.within(scenario.spanNanos / 2, caller::connect);
    }
    return () -> {
      pair.wire();
      pair.ends().forEach(pair::start);
    };
  }

  private void tearDown(List<ConnectionRecord> records) {
    ends.forEach(End::excuse);
    for (ConnectionRecord record : records) {
      clock.within(Clock.MILLI, () -> manager.end(record, true));
    }
    clock.run(UNTIL_QUIET);
    records.forEach(ConnectionChecker::checkOver);
    ends.forEach(End::close);
    Listeners listeners = manager.call().listeners();
    List<CompletableFuture<Void>> deletes = new ArrayList<>();
    List.copyOf(listeners.index().all().values())
        .forEach(listener -> deletes.add(listeners.delete(listener)));
    records.forEach(record -> deletes.add(manager.call().delete(record)));
    hosts.stream()
        .filter(host -> host.srq != null)
        .forEach(host -> host.verbs.deleteSrq(host.srq, false));
    clock.run(UNTIL_QUIET);
    Broken.unless(
        deletes.stream().allMatch(CompletableFuture::isDone), "a delete is never answered");
  }
}
