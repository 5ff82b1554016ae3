package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.TwoHosts.nodeOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Faults as adapters' traffic meets them. Scenarios that wait on timers run side by side. */
class FaultTrafficTest {
  private static final List<String> MODELS = List.of("ib", "iwarp");
  private static final List<String> ERROR_COUNTERS =
      List.of("portXmitDiscards", "portRcvErrors", "portRcvRemotePhysicalErrors", "portXmitWait");
  private static final int BYTES = 400_000;

  private final Rest rest = WeftUp.shared().rest();

  @Test
  void dataIsRightThroughEachPacketFaultAndOnlyTheRightPortsCountIt() {
    sideBySide(
        Map.of(
            "drop", this::drop,
            "corrupt", this::corrupt,
            "duplicate", this::duplicate,
            "reorder",
                lab ->
                    assertErrors(lab, transfer(lab, "'reorder': {'probability': 0.05}"), Map.of()),
            "all", this::allAtOnce,
            "delay", this::delay,
            "rateLimit", this::rateLimit,
            "outage", this::shortOutage));
  }

  @Test
  void aMessageWhoseCableIsCutUnderItFinishesByAnotherRoute() {
    Map<String, Runnable> runs = new HashMap<>();
    for (String model : List.of("ib", "roce", "iwarp")) {
      runs.put("write on " + model, scenario(model, lab -> cutUnder(lab, true)));
      runs.put("read on " + model, scenario(model, lab -> cutUnder(lab, false)));
    }
    runAll(runs);
  }

  @Test
  void theLateAnswerToAConnectThatTimedOutLeavesItsRepeatAlone() {
    Map<String, Runnable> runs = new HashMap<>();
    for (String model : List.of("ib", "iwarp", "cxgb3", "amso1100", "nes")) {
      runs.put(model, scenario(model, this::repeatAConnect));
    }
    runAll(runs);
  }

  @Test
  void aResetForADeletedAdapterSparesTheNextAtItsAddress() {
    scenario("iwarp", this::replaceAnAdapter).run();
  }

  private void replaceAnAdapter(TwoHosts lab) {
    String port = lab.port(lab.a());
    String node = lab.node(lab.a());
    rest.post("listeners", "{'adapter': '%s', 'port': 7000, 'autoAccept': true}", lab.b());
    JsonNode active =
        rest.post("connections", "{'adapter': '%s', 'peer': '%s', 'port': 7000}", lab.a(), lab.b());
    String fault = lab.inject("'fabricPort': '%s', 'drop': {'probability': 1}", lab.port(lab.b()));
    rest.delete(lab.a() + "?force=true");
    rest.delete(active.get("peerConnection").asString() + "?force=true");
    rest.delete(fault);
    long received = lab.counter(port, "portRcvPkts");

    rest.post(
        "adapters",
        "{'id': '%s', 'model': 'iwarp', 'node': '%s'}",
        lab.a().replace("adapters/", ""),
        node);

    assertThat(rest.get(lab.a()).get("ipAddress")).isEqualTo(active.get("localAddress"));
    // A lost segment comes again within 160 ms.
    await()
        .during(Duration.ofMillis(500))
        .until(() -> lab.counter(port, "portRcvPkts") == received);
  }

  private void repeatAConnect(TwoHosts lab) {
    lab.inject("'fabricPort': '%s', 'delay': {'latency': '0.3s'}", lab.port(lab.b()));
    rest.post("listeners", "{'adapter': '%s', 'port': 7000, 'autoAccept': true}", lab.b());
    String connect = "{'id': '%s', 'adapter': '%s', 'peer': '%s', 'port': 7000, 'timeout': '%s'}";
    String id = "again-" + UUID.randomUUID();
    rest.tryPost("connections", connect, id, lab.a(), lab.b(), "0.1s")
        .refused(504, "within 100 ms");

    JsonNode made = rest.post("connections", connect, id, lab.a(), lab.b(), "30s");

    JsonNode qp = rest.get(made.get("qp").asString());
    assertThat(qp.get("connection").asString()).isEqualTo("connections/" + id);
    assertThat(qp.get("state").asString()).isEqualTo("RTS");
  }

  @Test
  void withNoWayLeftWorkAndConnectsEndByName() {
    sideBySide(
        Map.of(
            "linkDown",
                lab ->
                    strand(
                        lab,
                        "UNREACHABLE",
                        "'linkDown': {}, 'fabricPort': '%s'",
                        lab.port(lab.a())),
            "deadSwitch",
                lab ->
                    strand(
                        lab,
                        "UNREACHABLE",
                        "'deadSwitch': {}, 'node': '%s'",
                        nodeOf(lab.route().getLast())),
            "vanished",
                lab ->
                    strand(
                        lab, "UNREACHABLE", "'vanishedHost': {}, 'node': '%s'", lab.node(lab.b())),
            "hung peer",
                lab ->
                    strand(
                        lab,
                        "TIMED_OUT",
                        "'unresponsiveHost': {}, 'node': '%s'",
                        lab.node(lab.b())),
            "hung self",
                lab ->
                    strand(
                        lab,
                        "TIMED_OUT",
                        "'unresponsiveHost': {}, 'node': '%s'",
                        lab.node(lab.a())),
            "no answers",
                lab ->
                    strand(
                        lab,
                        "TIMED_OUT",
                        "'drop': {'probability': 1}, 'direction': 'RECEIVE', 'fabricPort': '%s'",
                        lab.port(lab.a()))));
  }

  /** The handshake and the close meet the faults too, in both directions. */
  @Test
  void aStreamComesUpCarriesDataAndClosesInOrderUnderAllFaultsAtOnce() {
    Map<String, Runnable> runs = new HashMap<>();
    for (int seed = 1; seed <= Integer.getInteger("seeds", 6); seed++) {
      String common = "'seed': " + seed + ", 'fabricPort': '%s', '%s': {'probability': 0.2}";
      runs.put(
          "seed " + seed,
          scenario(
              "iwarp",
              lab -> {
                for (String kind : List.of("drop", "duplicate", "reorder", "corrupt")) {
                  lab.inject(common, lab.port(lab.b()), kind);
                }
                End end = lab.connect();
                end.roundTrip(end.peer().register(BYTES), 1);
                rest.post(name(end.connection()) + ":disconnect", "{}");
                for (End each : List.of(end, end.peer())) {
                  assertThat(each.now().get("closeReason").asString()).isEqualTo("DISCONNECTED");
                }
              }));
    }
    runAll(runs);
  }

  /** A lost NAK costs a second, so the chances are small. */
  private void allAtOnce(TwoHosts lab) {
    End end = lab.connect();
    for (String kind : List.of("drop", "duplicate", "reorder", "corrupt")) {
      lab.inject(
          "'seed': 1, 'fabricPort': '%s', '%s': {'probability': 0.01}", lab.route().get(2), kind);
    }
    end.roundTrip(end.peer().register(BYTES), 1);
  }

  private void drop(TwoHosts lab) {
    String port = transfer(lab, "'drop': {'probability': 0.05}");
    assertErrors(lab, port, Map.of("portXmitDiscards", Set.of(port)));
    assertThat(lab.counter(lab.port(lab.a()), "portXmitPkts"))
        .isEqualTo(
            lab.counter(lab.port(lab.b()), "portRcvPkts") + lab.counter(port, "portXmitDiscards"));
  }

  private void corrupt(TwoHosts lab) {
    String port = transfer(lab, "'corrupt': {'probability': 0.05}");
    Set<String> downstream = Set.of(lab.peerOf(lab.route().get(2)), lab.port(lab.b()));
    assertErrors(
        lab,
        port,
        Map.of(
            "portRcvErrors", Set.of(lab.peerOf(port)), "portRcvRemotePhysicalErrors", downstream));
  }

  private void duplicate(TwoHosts lab) {
    assertErrors(lab, transfer(lab, "'duplicate': {'probability': 0.5}"), Map.of());
    assertThat(lab.counter(lab.port(lab.b()), "portRcvPkts"))
        .isGreaterThan(lab.counter(lab.port(lab.a()), "portXmitPkts"));
  }

  private void delay(TwoHosts lab) {
    End end = lab.connect();
    JsonNode remote = end.peer().register(8);
    JsonNode local = end.register(8);
    lab.inject("'fabricPort': '%s', 'delay': {'latency': '0.3s'}", lab.port(lab.b()));
    long start = System.nanoTime();
    assertThat(end.rdma("RDMA_READ", local, remote)).isEqualTo("SUCCESS");
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(600));

    rest.post(lab.fabric() + "/faults:reset", "{}");
    lab.inject(
        "'fabricPort': '%s', 'delay': {'latency': '60s'}, 'duration': '0.5s'", lab.port(lab.b()));
    end.roundTrip(remote, 1);
  }

  private void rateLimit(TwoHosts lab) {
    long start = System.nanoTime();
    String port = transfer(lab, "'rateLimit': {'bitsPerSecond': %d}".formatted(BYTES * 8 / 2));
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(1_900));
    assertErrors(lab, port, Map.of("portXmitWait", Set.of(port)));
    assertThat(lab.counter(port, "portXmitWait")).isLessThan(2_200_000);
  }

  /** The bytes go from a to b. The cable is slow, then loses a packet, and then is cut. */
  private void cutUnder(TwoHosts lab, boolean writes) {
    End a = lab.connect();
    End b = a.peer();
    byte[] bytes = End.randomBytes(1, BYTES);
    JsonNode source = a.register(bytes);
    JsonNode sink = b.register(BYTES);
    String cut = lab.route().get(1);
    String outwards = "'fabricPort': '%s', 'direction': 'TRANSMIT', ";
    lab.inject(outwards + "'rateLimit': {'bitsPerSecond': 100000}", cut);
    if (writes) {
      a.postRdma("RDMA_WRITE", source, sink);
    } else {
      b.postRdma("RDMA_READ", sink, source);
    }
    await().until(() -> lab.counter(cut, "portXmitData") * 4 > 4_096);
    lab.inject(outwards + "'drop': {'probability': 1}", cut);
    await().until(() -> lab.counter(cut, "portXmitDiscards") > 0);

    lab.inject("'fabricPort': '%s', 'linkDown': {}", cut);

    assertThat((writes ? a : b).poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
    await()
        .until(() -> Arrays.equals(b.read(sink), bytes)); // An iWARP write completes as it leaves.
    assertThat(lab.route()).doesNotContain(cut);
    assertThat(lab.counter(lab.route().get(1), "portXmitData") * 4).isGreaterThan(BYTES / 2);
    assertThat(lab.counter(cut, "portXmitData") * 4).isLessThan(BYTES / 2);
  }

  private void shortOutage(TwoHosts lab) {
    End end = lab.connect();
    JsonNode remote = end.peer().register(BYTES);
    String port = lab.port(lab.a());
    String fault = lab.inject("'fabricPort': '%s', 'linkDown': {}", port);
    var moving =
        CompletableFuture.runAsync(() -> end.roundTrip(remote, 1), Thread::startVirtualThread);
    await().until(() -> lab.counter(port, "portXmitDiscards") > 0);
    rest.delete(fault);
    moving.join();
  }

  private void strand(TwoHosts lab, String connectReason, String fault, String target) {
    End end = lab.connect();
    JsonNode remote = end.peer().register(8);
    lab.inject(fault, target);
    var connect =
        CompletableFuture.supplyAsync(
            () -> lab.tryConnect("'timeout': '2s',"), Thread::startVirtualThread);

    String status = end.rdma("RDMA_READ", end.register(8), remote);

    if (end.connection().get("pkey").asString().isEmpty()) {
      assertThat(status).isEqualTo("WR_FLUSH_ERR");
      assertThat(rest.get(end.qp()).get("stateReason").asString()).contains("ETIMEDOUT");
      await().until(() -> end.now().get("closeReason").asString().equals("TIMED_OUT"));
    } else {
      assertThat(status).isEqualTo("RETRY_EXC_ERR");
    }
    assertThat(connect.join().json().at("/error/details/0/reason").asString())
        .isEqualTo(connectReason);
    rest.post(lab.fabric() + "/faults:reset", "{}");
    lab.connect().roundTrip(remote, 1);
  }

  /** Moves data both ways with a fault on what a's leaf sends up. Returns that port. */
  private String transfer(TwoHosts lab, String kind) {
    End end = lab.connect();
    String port = lab.route().get(1);
    lab.inject("'fabricPort': '%s', 'direction': 'TRANSMIT', 'seed': 1, " + kind, port);
    end.roundTrip(end.peer().register(BYTES), 1);
    return port;
  }

  private static void assertErrors(TwoHosts lab, String faulty, Map<String, Set<String>> expected) {
    for (String counter : ERROR_COUNTERS) {
      assertThat(lab.counters(counter).keySet())
          .as("the ports with %s, for a fault on %s", counter, faulty)
          .isEqualTo(expected.getOrDefault(counter, Set.of()));
    }
  }

  /** Runs each scenario on each transport, in a fabric of its own. */
  private void sideBySide(Map<String, Consumer<TwoHosts>> scenarios) {
    Map<String, Runnable> runs = new HashMap<>();
    for (String model : MODELS) {
      scenarios.forEach((name, steps) -> runs.put(name + " on " + model, scenario(model, steps)));
    }
    runAll(runs);
  }

  private Runnable scenario(String model, Consumer<TwoHosts> steps) {
    return () -> {
      try (TwoHosts lab = TwoHosts.on(rest, model)) {
        steps.accept(lab);
      }
    };
  }

  private static void runAll(Map<String, Runnable> runs) {
    Map<String, CompletableFuture<Void>> started = new TreeMap<>();
    runs.forEach(
        (name, run) ->
            started.put(name, CompletableFuture.runAsync(run, Thread::startVirtualThread)));
    assertSoftly(
        softly ->
            started.forEach(
                (name, run) ->
                    softly.assertThatCode(run::join).as(name).doesNotThrowAnyException()));
  }
}
