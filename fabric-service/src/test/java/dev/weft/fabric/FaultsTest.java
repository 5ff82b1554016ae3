package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.Timestamp;
import com.google.rpc.Code;
import dev.weft.api.v1.Event;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.Route;
import dev.weft.kit.directory.DirectoryCache;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two spines and three leaves, each leaf with hosts on ports 1 and 2 and uplinks on 3 and 4. */
class FaultsTest {
  private static final Rig RIG = new Rig();
  private static final String UPLINK = "leaf0000/ports/3";
  private static final String DOWNLINK = "spine0000/ports/1";

  private final Lab lab = new Lab(RIG, "lab");

  @BeforeEach
  void generate() {
    RIG.generate("lab", LinkLayer.INFINIBAND, 4, 6);
    lab.events();
  }

  @AfterEach
  void delete() {
    RIG.deleteFabric("lab", true);
  }

  @AfterAll
  static void stop() {
    RIG.close();
  }

  @Test
  void aCutCableIsDownAtBothEndsReroutedAndKnownToWatchers() {
    String used = trace(0, 5).getEgressPorts(1);
    String peer = RIG.port(used).getPeer();
    Fault fault;
    try (DirectoryCache watcher = RIG.watch()) {
      fault = lab.inject(used, "id: 'cut' link_down {}");
      assertThat(watcher.fabrics()).singleElement().returns(2L, entry -> entry.getEpoch());
    }

    assertThat(fault.getName()).isEqualTo("fabrics/lab/faults/cut");
    assertThat(fault.getState()).isEqualTo(Fault.State.ACTIVE);
    assertThat(lab.listFaults()).containsExactly(fault);
    assertThat(trace(0, 5).getResult()).isEqualTo(Route.Result.DELIVERED);
    assertThat(trace(0, 5).getEgressPortsList()).doesNotContain(used);
    for (Port end : List.of(RIG.port(used), RIG.port(peer))) {
      assertThat(end.getState()).isEqualTo(Port.State.DOWN);
      assertThat(end.getPhysicalState()).isEqualTo(Port.PhysicalState.POLLING);
      assertThat(end.getWidth()).isEmpty();
      assertThat(end.getPeer()).isNotEmpty();
      assertThat(end.getFaultsList()).containsExactly(fault.getName());
      assertThat(end.getCounters().getLinkDownedCounter()).isEqualTo(1);
    }
    assertThat(lab.events())
        .allMatch(event -> event.getAttributesOrThrow("epoch").equals("2"))
        .extracting(Event::getType, Event::getResource)
        .containsExactly(
            tuple("FAULT_STARTED", fault.getName()),
            tuple("PORT_DOWN", used),
            tuple("PORT_DOWN", peer),
            tuple("FABRIC_REROUTED", lab.name));

    assertThat(lab.lift(fault).getState()).isEqualTo(Fault.State.ENDED);
    assertThat(RIG.port(used).getState()).isEqualTo(Port.State.ACTIVE);
    assertThat(lab.eventTypes())
        .containsExactly("FAULT_ENDED", "PORT_ACTIVE", "PORT_ACTIVE", "FABRIC_REROUTED");
    refusal(Code.NOT_FOUND, "FAULT_NOT_FOUND", () -> lab.lift(fault));
  }

  @Test
  void aLinkIsUpOnlyWhenNoFaultHoldsItDown() {
    Fault dead = lab.inject("node: 'spine0000' dead_switch {}");
    Fault cut = lab.inject(DOWNLINK, "link_down {}");
    assertThat(lab.port(DOWNLINK).getPhysicalState()).isEqualTo(Port.PhysicalState.DISABLED);
    assertThat(lab.node("spine0000").getUnresponsive()).isTrue();

    lab.lift(dead);
    assertThat(lab.port(UPLINK).getState()).isEqualTo(Port.State.DOWN);
    assertThat(lab.port("leaf0001/ports/3").getState()).isEqualTo(Port.State.ACTIVE);
    lab.lift(cut);
    assertThat(lab.port(UPLINK).getState()).isEqualTo(Port.State.ACTIVE);
    assertThat(lab.falls(UPLINK)).isEqualTo(1);
    assertThat(lab.falls(DOWNLINK)).as("a dead switch counts nothing").isZero();
  }

  @Test
  void anIsolatedLeafLosesOnlyItsOwnHostsAndAResetRestoresThem() {
    lab.inject(UPLINK, "link_down {}");
    lab.inject("leaf0000/ports/4", "link_down {}");
    for (int from = 0; from < 6; from++) {
      for (int to = 0; to < 6; to++) {
        assertThat(trace(from, to).getResult())
            .as("from %s to %s", from, to)
            .isEqualTo((from < 2) == (to < 2) ? Route.Result.DELIVERED : Route.Result.NO_ROUTE);
      }
    }

    assertThat(lab.reset()).returns(2, r -> r.getDeletedCount()).returns(4L, r -> r.getEpoch());
    assertThat(lab.listFaults()).isEmpty();
    assertThat(List.of(trace(0, 5), trace(3, 1)))
        .allMatch(route -> route.getResult() == Route.Result.DELIVERED);
    assertThat(lab.reset().getEpoch()).isEqualTo(4);
  }

  @Test
  void aHostVanishesOrHangs() {
    lab.inject("node: 'host00000 HCA-1' vanished_host {}");
    lab.events();
    lab.inject("node: 'host00001 HCA-1' unresponsive_host {}");

    assertThat(lab.eventTypes()).containsExactly("FAULT_STARTED");
    assertThat(lab.falls("leaf0000/ports/1")).isEqualTo(1);
    assertThat(trace(5, 0).getResult()).isEqualTo(Route.Result.NO_ROUTE);
    assertThat(lab.port("leaf0000/ports/2").getState()).isEqualTo(Port.State.ACTIVE);
    assertThat(lab.nodes().stream().filter(node -> node.getUnresponsive())).hasSize(2);
  }

  @Test
  void degradedLinksRetrainToTheLowestRateAndKeepTheirRoutes() {
    Fault narrow = lab.inject(UPLINK, "degrade {width: '1X'}");
    lab.inject(DOWNLINK, "degrade {width: '2x' speed: 'qdr'}");
    assertThat(lab.port(DOWNLINK)).returns("1X", Port::getWidth).returns("QDR", Port::getSpeed);

    lab.events();
    lab.lift(narrow);
    assertThat(lab.eventTypes())
        .containsExactly("FAULT_ENDED", "PORT_RATE_CHANGED", "PORT_RATE_CHANGED");
    assertThat(lab.port(UPLINK)).returns("2X", Port::getWidth).returns("QDR", Port::getSpeed);
    assertThat(lab.port(UPLINK).getCounters().getLinkErrorRecoveryCounter()).isEqualTo(3);
    assertThat(lab.falls(UPLINK)).isZero();
  }

  @Test
  void threeHundredFlapsAreAllCountedAndReportedInTurn() {
    awaitEnd(lab.inject(UPLINK, "flap {down {nanos: 1000000} up {nanos: 1000000} count: 300}"));

    assertThat(List.of(lab.falls(UPLINK), lab.falls(DOWNLINK))).containsOnly(300L);
    assertThat(lab.port(UPLINK).getState()).isEqualTo(Port.State.ACTIVE);
    String port = lab.port(UPLINK).getName();
    List<Event> events = lab.events().stream().filter(e -> e.getResource().equals(port)).toList();
    long falls = 0;
    for (int i = 0; i < events.size(); i += 2) {
      assertThat(events.subList(i, i + 2))
          .extracting(Event::getType)
          .containsExactly("PORT_DOWN", "PORT_ACTIVE");
      falls += Long.parseLong(events.get(i).getAttributesOrThrow("falls"));
    }
    assertThat(falls).isEqualTo(300);
  }

  @Test
  void concurrentCallsAllTakeTheirTurnUnderAFlap() {
    Fault flap = lab.inject(UPLINK, "flap {down {nanos: 1000000} up {nanos: 1000000}}");
    List<CompletableFuture<Fault>> calls = new ArrayList<>();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      for (int i = 0; i < 20; i++) {
        calls.add(supplyAsync(() -> lab.inject("leaf0001/ports/3", "link_down {}"), threads));
      }
    }
    Fault lifted = lab.lift(flap);

    assertThat(calls.stream().map(call -> call.join().getEpoch())).doesNotHaveDuplicates();
    assertThat(lab.listFaults()).hasSize(20);
    assertThat(lab.falls("leaf0001/ports/3")).isEqualTo(1);
    long flapped = millis(lifted.getEndTime()) - millis(lifted.getStartTime());
    assertThat(lab.falls(UPLINK)).isEqualTo(Math.ceilDiv(flapped, 2));
  }

  @Test
  void symbolErrorsAddUpAtOneEndAndOnlyWhileTheLinkIsUp() {
    lab.inject(UPLINK, "symbol_errors {per_second: 1000} duration {nanos: 200000000}");
    await().until(() -> symbolErrors(UPLINK) == 200);
    assertThat(symbolErrors(DOWNLINK)).isZero();

    lab.inject(DOWNLINK, "symbol_errors {per_second: 1e9}");
    Fault cut = lab.inject(UPLINK, "link_down {}");
    long atCut = symbolErrors(DOWNLINK);
    RIG.restart();
    assertThat(symbolErrors(DOWNLINK)).isEqualTo(atCut);
    lab.lift(cut);
    await().until(() -> symbolErrors(DOWNLINK) > atCut);
    lab.reset();
    long atReset = symbolErrors(DOWNLINK);
    assertThat(symbolErrors(UPLINK)).isEqualTo(200);
    assertThat(symbolErrors(DOWNLINK)).isEqualTo(atReset);
  }

  @Test
  void symbolErrorsPauseWhileTheSwitchAtTheOtherEndIsDead() {
    lab.inject(DOWNLINK, "symbol_errors {per_second: 1e9}");
    Fault dead = lab.inject("node: 'leaf0000' dead_switch {}");
    long atDeath = symbolErrors(DOWNLINK);
    lab.inject("host00003 HCA-1/ports/1", "link_down {}");
    assertThat(symbolErrors(DOWNLINK)).isEqualTo(atDeath);

    lab.lift(dead);

    await().until(() -> symbolErrors(DOWNLINK) > atDeath);
  }

  @Test
  void aScheduledFaultStartsAndEndsByItself() {
    Fault fault =
        lab.inject(
            UPLINK, "link_down {} start_delay {nanos: 50000000} duration {nanos: 200000000}");
    assertThat(fault.getState()).isEqualTo(Fault.State.SCHEDULED);
    awaitEnd(fault);
    lab.lift(lab.inject(UPLINK, "link_down {} start_delay {seconds: 3600}"));

    assertThat(lab.falls(UPLINK)).isEqualTo(1);
    assertThat(lab.eventTypes())
        .containsSubsequence("FAULT_SCHEDULED", "FAULT_STARTED", "PORT_DOWN", "PORT_ACTIVE")
        .containsOnlyOnce("FAULT_STARTED", "FAULT_ENDED")
        .endsWith("FAULT_SCHEDULED", "FAULT_CANCELLED");
  }

  @Test
  void whatFellDueWhileTheServiceWasDownIsSettledAndTimersGoOn() {
    long second = Instant.now().getEpochSecond() + 2;
    String later = " start_time {seconds: " + second + "}";
    Fault flap =
        lab.inject(UPLINK, "flap {down {nanos: 2000000} up {nanos: 3000000} count: 20}" + later);
    Fault cut = lab.inject("leaf0001/ports/3", "link_down {}" + later);
    Fault pending = lab.inject("leaf0002/ports/3", "link_down {} duration {seconds: 1}" + later);
    RIG.stop();
    await().until(() -> Instant.now().isAfter(Instant.ofEpochSecond(second, 100_000_000)));
    RIG.start();

    assertThat(lab.read(flap).getState()).isEqualTo(Fault.State.ENDED);
    assertThat(lab.falls(UPLINK)).isEqualTo(20);
    assertThat(lab.read(cut).getState()).isEqualTo(Fault.State.ACTIVE);
    assertThat(trace(2, 0).getEgressPorts(1)).endsWith("/ports/4");
    awaitEnd(pending);
    assertThat(lab.port("leaf0002/ports/3").getState()).isEqualTo(Port.State.ACTIVE);
  }

  @Test
  void packetFaultsKeepTheirSettingsAndMoveNoLink() {
    Fault drop = lab.inject(UPLINK, "id: 'a' drop {probability: 0.01 seed: 1}");
    Fault corrupt = lab.inject(UPLINK, "id: 'b' corrupt {probability: 1} direction: RECEIVE");
    lab.inject(UPLINK, "id: 'c' delay {latency {nanos: 5000}}");
    lab.inject(UPLINK, "id: 'd' rate_limit {bits_per_second: 1000000}");
    List<Fault> before = lab.listFaults();
    RIG.restart();

    assertThat(drop).returns(1L, Fault::getSeed).returns(Fault.Direction.BOTH, Fault::getDirection);
    assertThat(corrupt.getCorrupt().getSeed()).isEqualTo(corrupt.getSeed()).isNotZero();
    assertThat(lab.listFaults()).isEqualTo(before).hasSize(4);
    assertThat(lab.eventTypes()).containsOnly("FAULT_STARTED");
  }

  @Test
  void theAnswerNamesAWorkerThatWasNotLive() {
    ScriptedWorker worker = RIG.join("w", 1);
    RIG.attach("a", "ib", "lab", "");
    assertThat(lab.inject(UPLINK, "link_down {}").getAbsentWorkersList()).isEmpty();

    worker.silent = true;
    assertThat(lab.reset().getAbsentWorkersList()).containsExactly("workers/w");
  }

  @Test
  void limitsHoldAndEndedFaultsGiveWay() {
    Fault flap = lab.inject(UPLINK, "flap {} start_delay {seconds: 100} duration {seconds: 100}");
    refusal(Code.FAILED_PRECONDITION, "CABLE_FLAPS", () -> lab.inject(DOWNLINK, "flap {}"));
    Fault brief = lab.inject(DOWNLINK, "id: 'x' flap {} duration {nanos: 1000000}");
    refusal(Code.ALREADY_EXISTS, "FAULT_EXISTS", () -> lab.inject(UPLINK, "id: 'x' link_down {}"));
    awaitEnd(brief);
    for (int i = 1; i < 64; i++) {
      lab.inject(UPLINK, "duplicate {probability: 0.5}");
    }

    refusal(Code.RESOURCE_EXHAUSTED, "TOO_MANY_FAULTS", () -> lab.inject(UPLINK, "link_down {}"));
    assertThat(lab.listFaults().stream().map(Fault::getName))
        .contains(flap.getName())
        .doesNotContain(brief.getName());
  }

  @Test
  void deletingAFabricStopsItsFlapAndLeavesNoRows() {
    lab.inject(UPLINK, "flap {down {nanos: 1000000} up {nanos: 1000000}}");
    await().until(() -> lab.falls(UPLINK) > 5);
    RIG.deleteFabric("lab", false);
    List<String> rows = new ArrayList<>();
    for (String table : List.of("faults", "fault_clocks", "forwarding_blocks")) {
      RIG.kit.database().query("select 1 from " + table, _ -> rows.add(table));
    }
    RIG.generate("lab", LinkLayer.INFINIBAND, 4, 6);

    assertThat(rows).isEmpty();
    assertThat(lab.eventTypes()).endsWith("FABRIC_DELETED", "FABRIC_CREATED");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          NOT_FOUND           | NODE_NOT_FOUND   | fabric_port: 'nobody/ports/1' link_down {}
          NOT_FOUND           | PORT_NOT_FOUND   | fabric_port: 'leaf0000/ports/5' link_down {}
          FAILED_PRECONDITION | PORT_NOT_CABLED  | fabric_port: 'spine0000/ports/4' link_down {}
          INVALID_ARGUMENT    | INVALID_NAME     | fabric_port: 'fabrics/x/nodes/leaf0000/ports/1' link_down {}
          INVALID_ARGUMENT    | INVALID_FAULT    | node: 'leaf0000' link_down {}
          INVALID_ARGUMENT    | INVALID_FAULT    | node: 'leaf0000' vanished_host {}
          INVALID_ARGUMENT    | INVALID_FAULT    | node: 'host00000 HCA-1' dead_switch {}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ dead_switch {}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ link_down {} direction: TRANSMIT
          INVALID_ARGUMENT    | INVALID_FAULT    | @ link_down {} duration {}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ link_down {} duration {seconds: 9223372036854775807}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ link_down {} start_delay {nanos: -1}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ link_down {} start_time {seconds: 99999999999}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ flap {down {nanos: 1}}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ flap {jitter {seconds: 1}}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ flap {count: -1}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ degrade {}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ degrade {width: '1X' speed: 'NDR'}
          INVALID_ARGUMENT    | INVALID_RATE     | @ degrade {width: '3X'}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ symbol_errors {per_second: inf}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ drop {probability: nan}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ reorder {probability: 1.5}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ drop {probability: 1 seed: 1} seed: 2
          INVALID_ARGUMENT    | INVALID_FAULT    | @ delay {}
          INVALID_ARGUMENT    | INVALID_FAULT    | @ rate_limit {}
          """)
  void senselessFaultsAreRefusedAndChangeNothing(Code code, String reason, String request) {
    refusal(code, reason, () -> lab.inject(request.replace("@", "fabric_port: '" + UPLINK + "'")));

    assertThat(lab.epoch()).isEqualTo(1);
    assertThat(lab.events()).isEmpty();
  }

  private void awaitEnd(Fault fault) {
    await().until(() -> lab.read(fault).getState() == Fault.State.ENDED);
  }

  private long symbolErrors(String port) {
    return lab.port(port).getCounters().getSymbolErrorCounter();
  }

  private static long millis(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos()).toEpochMilli();
  }

  private static Route trace(int from, int to) {
    return RIG.trace("lab", "host0000" + from + " HCA-1", "host0000" + to + " HCA-1");
  }
}
