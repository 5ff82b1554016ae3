package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.IwarpPair;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The NE020's PAU path. A Send of n bytes has a length field of 18 + n. */
class NesTest {
  private final Rest rest = WeftUp.shared().rest();
  private IwarpPair pair;

  @AfterEach
  void close() {
    if (pair != null) {
      pair.close();
    }
  }

  @Test
  void alignedTrafficNeverReachesAManagementQp() {
    connect("");
    long before = nes().get("pauCreateQps").asLong();

    pair.sender.roundTrip(pair.receiver.register(100_000), 1);

    assertThat(nes().get("pauCreateQps").asLong()).isEqualTo(before);
    assertThat(nes().get("pauQps")).isEmpty();
    assertThat(numbers(nes().get("managementQps"), "qpn")).containsExactly(36L, 37L, 38L, 39L);
    assertThat(numbers(nes().get("managementQps"), "completions")).containsOnly(0L);
  }

  @Test
  void aSegmentOfThreeFpdusYieldsThreeFrames() {
    connect("'firstSequence': 1000", "'pack': {}");

    deliver(100, 100, 100);

    assertThat(count("managementFrames")).isEqualTo(1);
    assertThat(numbers(frames(), "sequence")).containsExactly(1000L, 1124L, 1248L);
    assertThat(qp().get("nextSequence").asLong()).isEqualTo(1372);
  }

  @Test
  void theFirstPauSegmentSwapsTheQuadHashOnceAndNothingIsForwardedBeforeReady() {
    connect("'hashCommandTime': '0.02s'", "'pack': {}");
    long before = nes().get("pauCreateQps").asLong();

    deliver(100, 100);
    deliver(100, 100);

    JsonNode history = qp().get("history");
    assertThat(history.valueStream().map(step -> step.get("state").asString()))
        .containsExactly("DEL_QH", "ADD_LB_QH", "READY");
    assertThat(numbers(history, "queuedCount")).containsOnly(1L);
    assertThat(numbers(history, "forwardedCount")).containsOnly(0L);
    assertThat(nes().get("pauCreateQps").asLong()).isEqualTo(before + 1);
  }

  @Test
  void fourSegmentsYieldOneFrameOnceAllHaveArrived() {
    connect("", "'split': {'sizes': [256]}");
    String slow = sendPartOfAnFpdu();
    assertThat(frames()).isEmpty();

    rest.delete(slow);
    pair.assertDelivered();

    assertThat(frames()).hasSize(1);
    assertThat(frame().get("fragments")).hasToString("[256,256,256,256]");
    assertThat(frame().get("merged").asBoolean()).isFalse();
  }

  @Test
  void segmentsOutOfOrderYieldTheSameFrameAndBytes() {
    connect("", "'split': {'sizes': [256]}", "'shuffle': {'order': [1, 3, 4, 2]}");

    deliver(1000);

    assertThat(frames()).hasSize(1);
    assertThat(frame().get("fragments")).hasToString("[256,256,256,256]");
  }

  @Test
  void anFpduOfFiveSegmentsIsMergedAndCounted() {
    connect("", "'split': {'sizes': [205]}");

    deliver(1000);

    assertThat(frame().get("fragments")).hasSize(5);
    assertThat(frame().get("merged").asBoolean()).isTrue();
    assertThat(count("mergedFpdus")).isEqualTo(1);
  }

  @Test
  void aLengthOf19Takes28BytesEvenWhenItsTwoBytesAreSplit() {
    connect("'firstSequence': 0", "'split': {'sizes': [1, 27]}");

    deliver(1);

    assertThat(frame().get("ulpduLength").asInt()).isEqualTo(19);
    assertThat(qp().get("nextSequence").asInt()).isEqualTo(28);
  }

  @Test
  void segmentsOutsideTheWindowAreDroppedAndThoseStillWantedComeAgain() {
    connect("'receiveWindow': 64240, 'hashCommandTime': '0.05s'", "'split': {'sizes': [5000]}");
    pair.sender.roundTrip(pair.receiver.register(200_000), 1);
    assertThat(count("windowDrops")).isPositive();
    assertThat(count("resentSegments")).isPositive();

    rest.post(pair.a + "/faults:reset", "{}");
    long old = count("oldDrops");
    pair.injectOnCable("'duplicate': {'probability': 1}");
    deliver(100);
    once(nes -> nes.at("/statistics/oldDrops").asLong() > old);
  }

  @Test
  void theNextSequenceNumberWraps() {
    connect("'firstSequence': " + 0xFFFFFFF0L, "'split': {'sizes': [62]}");

    deliver(100);

    assertThat(qp().get("nextSequence").asLong()).isEqualTo(0x6C);
  }

  @Test
  void aForwardedFrameComesFromLoopbackWithItsOwnTotalLength() {
    connect("", "'pack': {}");

    deliver(100, 100);

    assertThat(frames())
        .hasSize(2)
        .allMatch(frame -> frame.get("ipSource").asString().equals("127.0.0.1"));
    assertThat(numbers(frames(), "ipTotalLength")).containsOnly(164L);
  }

  @Test
  void inPauModeAnAlignedFpduGoesThroughTheDriverToo() {
    connect("", "'split': {'sizes': [62]}");
    deliver(100);
    rest.post(pair.a + "/faults:reset", "{}");

    deliver(100);

    assertThat(frame().get("fragments")).hasToString("[124]");
    assertThat(count("missedFrames")).isEqualTo(1);
  }

  @Test
  void aBareFinIsForwardedTakesOneNumberAndClosesInOrder() {
    connect("'firstSequence': 1000", "'split': {'sizes': [62]}");
    deliver(100);

    rest.post(name(pair.sender.connection()) + ":disconnect", "{}");

    pair.once(name(pair.receiver.connection()), c -> c.get("state").asString().equals("CLOSED"));
    assertThat(pair.receiver.qpState()).isNotEqualTo("ERR");
    assertThat(frames().get(1).get("fin").asBoolean()).isTrue();
    assertThat(frames().get(1).get("length").asInt()).isZero();
    assertThat(qp().get("nextSequence").asInt()).isEqualTo(1125);
  }

  @Test
  void theSeventeenthCompletionRefillsTheRing() {
    connect("'hashCommandTime': '60s'", "'split': {'sizes': [64]}");

    pair.send(1000);
    assertThat(ringAfter(16).get("posted").asInt()).isEqualTo(15);

    pair.send(1);
    assertThat(ringAfter(17).get("posted").asInt()).isEqualTo(31);
  }

  @Test
  void destroyingAQpWithHalfAnFpduDeliversNothingAndIsCounted() {
    connect("", "'split': {'sizes': [512]}");
    long before = nes().get("pauDestroyQps").asLong();
    sendPartOfAnFpdu();
    String cq = rest.get(pair.receiver.qp()).get("recvCq").asString();
    rest.post(name(pair.receiver.connection()) + ":abort", "{}");
    assertThat(rest.post(cq + ":poll", "{'timeout': '30s'}").at("/completions/0/status").asString())
        .isEqualTo("WR_FLUSH_ERR");

    rest.delete(pair.receiver.qp() + "?force=true");

    assertThat(nes().get("pauDestroyQps").asLong()).isEqualTo(before + 1);
    assertThat(nes().get("pauQps")).isEmpty();
  }

  @Test
  void destroyingAQpThatIsStillConnectedDropsItsHalfOfAnFpdu() {
    connect("", "'split': {'sizes': [512]}");
    String slow = sendPartOfAnFpdu();
    JsonNode buffer = rest.list(pair.b + "/mrs").getFirst();

    rest.delete(pair.receiver.qp() + "?force=true");
    rest.delete(slow);

    assertThat(pair.sender.poll(1).getFirst().get("status").asString()).isEqualTo("WR_FLUSH_ERR");
    assertThat(pair.receiver.read(buffer)).containsOnly(0);
    assertThat(List.of(count("pauQpsDestroyed"), count("forwardedFrames"))).containsExactly(1L, 0L);
  }

  @Test
  void withNoMemoryTheRingRunsDryAndATimerRefillsIt() {
    connect("'hashCommandTime': '0.05s'", "'split': {'sizes': [16]}");
    String noMemory = pair.inject(pair.b, "'outOfMemory': {}");
    pair.send(1000);
    JsonNode ring = ringAfter(31);
    assertThat(ring.get("posted").asInt()).isZero();
    assertThat(ring.get("timerRunning").asBoolean()).isTrue();
    once(nes -> nes.at("/statistics/stalls").asLong() > 0);
    assertThat(count("noBufferDrops")).isPositive();

    rest.delete(noMemory);

    pair.assertDelivered();
    once(
        nes ->
            numbers(nes.get("managementQps"), "posted").stream().allMatch(posted -> posted == 31));
  }

  @Test
  void withFewControlSlotsForwardingStopsAndGoesOn() {
    connect("'controlSlots': 1", "'pack': {}");

    deliver(10, 20, 30, 40);

    assertThat(count("stalls")).isGreaterThanOrEqualTo(3);
  }

  @Test
  void anAbortReachesTheAdapterThroughTheDriver() {
    connect("", "'pack': {}");
    deliver(10, 10);

    rest.post(name(pair.sender.connection()) + ":abort", "{}");

    assertThat(pair.failureOf(pair.receiver)).contains("reset");
    assertThat(frame().get("rst").asBoolean()).isTrue();
  }

  @Test
  void theAdapterChecksTheCrcOfWhatComesBack() {
    connect("", "'split': {'sizes': [62]}", "'badCrc': {}");

    pair.send(100);

    assertThat(pair.failureOf(pair.sender)).contains("bad CRC");
    assertThat(frames().get(0).get("length").asInt()).isEqualTo(124);
  }

  @Test
  void aFailedHashCommandFailsTheConnection() {
    connect("", "'pack': {}");
    pair.inject(pair.b, "'hashFailure': {}");

    pair.send(10, 10);

    assertThat(pair.failureOf(pair.receiver)).contains("quad-hash");
    assertThat(count("hashFailures")).isEqualTo(1);
  }

  @Test
  void withPauOffPackedFpdusAreAFramingError() {
    connect("'pau': false", "'pack': {}");
    deliver(10);

    pair.send(10, 10);

    assertThat(pair.failureOf(pair.receiver)).contains("framing error");
    assertThat(nes().get("managementQps")).isEmpty();
  }

  @Test
  void chipSettingsDecideItsLimitsAndItsVerbsKeepToThem() {
    connect("'kr': true, 'readDepth': 8, 'totalQps': 66, 'totalRegions': 8192");
    JsonNode limits = rest.get(pair.b).get("limits");
    assertThat(
            List.of("maxQpWr", "maxQpRdAtom", "maxQp", "maxPd", "maxMr", "maxSge").stream()
                .map(n -> limits.get(n).asInt()))
        .containsExactly(510, 8, 2, 46, 8191, 4);
    assertThat(nes().get("pciDevice").asString()).isEqualTo("0x0110");

    JsonNode qp = rest.post(pair.b + "/qps", "{'maxSendWr': 31, 'maxRecvWr': 1}");
    assertThat(List.of("qpn", "maxSendWr", "maxRecvWr").stream().map(n -> qp.get(n).asInt()))
        .containsExactly(65, 126, 30);
    assertThat(rest.list(pair.b + "/cqs").stream().map(End::name))
        .containsExactly(pair.b + "/cqs/64", pair.b + "/cqs/65");
    rest.tryPost(pair.b + "/qps", "{}").refused(429, "QP");

    String sge = End.sge(pair.receiver.register(8));
    rest.tryPost(
            pair.receiver.qp() + ":postSend",
            "{'requests': [{'opcode': 'RDMA_READ', 'sges': [%s, %s]}]}",
            sge,
            sge)
        .refused(400, "one SGE");
    rest.tryPost("listeners", "{'adapter': '%s', 'mpa': {'markers': true}}", pair.b)
        .refused(400, "markers");
    rest.tryPost("adapters", "{'model': 'nes', 'options': {'nes': {'queueDepth': 5}}}")
        .refused(400, "queue");
    rest.tryGet(pair.a + "/nes").refused(400, "model is nes");
  }

  @Test
  void aQpStaysInPauModeForItsNextConnection() {
    connect("", "'split': {'sizes': [62]}");
    deliver(100);
    rest.post(pair.a + "/faults:reset", "{}");
    rest.post(name(pair.sender.connection()) + ":disconnect", "{}");
    pair.once(name(pair.receiver.connection()), c -> c.get("state").asString().equals("CLOSED"));
    End.listen(rest, pair.a, true);

    var again = new End(rest, connectFromNes("'qp': '%s',".formatted(pair.receiver.qp())).ok());
    again.roundTrip(again.peer().register(100), 1);

    assertThat(frames()).anyMatch(frame -> frame.get("fragments").toString().equals("[120]"));
    assertThat(count("pauQpsCreated")).isEqualTo(1);
  }

  @Test
  void mpaIsRevision1WithCrcsAndRevision2IsPeerToPeer() {
    connect("");
    End.listen(rest, pair.a, true);

    JsonNode plain = connectFromNes("").ok().at("/mpa/agreed");
    JsonNode second = connectFromNes("'mpa': {'revision': 2},").ok().at("/mpa/agreed");

    assertThat(plain.get("revision").asInt()).isEqualTo(1);
    assertThat(plain.get("crc").asBoolean()).isTrue();
    assertThat(second.get("rtr").asString()).isIn("READ", "WRITE");
    connectFromNes("'mpa': {'revision': 2, 'peerToPeer': false},").refused(400, "peerToPeer");
  }

  private Rest.Answer connectFromNes(String fields) {
    return rest.tryPost(
        "connections",
        "{" + fields + "'adapter': '%s', 'peer': '%s', 'port': %d}",
        pair.b,
        pair.a,
        End.PORT);
  }

  private void connect(String options, String... senderFaults) {
    pair = new IwarpPair(rest, false, "'model': 'nes', 'options': {'nes': {" + options + "}}", "");
    for (String fault : senderFaults) {
      pair.inject(pair.a, fault);
    }
  }

  private void deliver(int... lengths) {
    pair.send(lengths);
    pair.assertDelivered();
  }

  /** Returns the fault that lets a segment through only every few seconds. */
  private String sendPartOfAnFpdu() {
    String slow = pair.injectOnCable("'rateLimit': {'bitsPerSecond': 1000}");
    pair.send(1000);
    once(nes -> nes.at("/pauQps/0/state").asString("").equals("READY"));
    assertThat(qp().get("queuedSegments")).isNotEmpty();
    return slow;
  }

  private JsonNode ringAfter(int completions) {
    return once(nes -> nes.at("/managementQps/0/completions").asInt() == completions)
        .at("/managementQps/0");
  }

  private JsonNode once(Predicate<JsonNode> test) {
    return pair.once(pair.b + "/nes", test);
  }

  private JsonNode nes() {
    return rest.get(pair.b + "/nes");
  }

  private long count(String statistic) {
    return nes().get("statistics").get(statistic).asLong();
  }

  private JsonNode qp() {
    return nes().get("pauQps").get(0);
  }

  private JsonNode frames() {
    return qp().get("recentFrames");
  }

  /** The last that was forwarded. */
  private JsonNode frame() {
    return frames().valueStream().toList().getLast();
  }

  private static List<Long> numbers(JsonNode list, String field) {
    return list.valueStream().map(item -> item.get(field).asLong()).toList();
  }
}
