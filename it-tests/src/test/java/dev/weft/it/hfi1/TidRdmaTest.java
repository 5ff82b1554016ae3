package dev.weft.it.hfi1;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.HandQp.sges;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.HandQp;
import dev.weft.testkit.Tshark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** OPFN and TID RDMA on a sound link, and the waits for their resources. */
class TidRdmaTest extends WithTidRdma {
  private static final int ACKNOWLEDGE = 0x11;
  private static final int COMPARE_SWAP = 0x13;

  @Test
  void opfnExchangesItsWordWithNoCompletion() {
    make(1, DEFAULTS);
    List<Packet> packets = capture(a, () -> negotiate(a, b, 4096, RTS.replace("22", "14")));

    assertThat(only(COMPARE_SWAP, packets))
        .isNotEmpty()
        .allMatch(cas -> cas.bytes().getLong(20) == -1)
        .allMatch(cas -> cas.bytes().getLong(40) == 0x018007EE00201841L);
    assertThat(packets).allMatch(packet -> (packet.bytes().get(12) & 1) == 1);
    assertThat(negotiation(a).get("localWord").asString()).isEqualTo("0x018007EE00201841");
    assertThat(negotiation(b).get("remoteWord").asString()).isEqualTo("0x018007EE00201841");
    assertThat(rest.get(a.qp().get("sendCq").asString()).get("pending").asInt()).isZero();
  }

  @Test
  void returningToRtsNegotiatesAgain() {
    negotiate("", PATIENT);
    a.modify("SQD", "").ok();
    a.modify("SQD", "'timeout': 21").ok();
    a.modify("RTS", "").ok();
    until(() -> negotiation(b).get("remoteWord").asString().equals("0x018007F500201841"));
    until(() -> isSettled(a, "ENABLED"));
    assertThat(only(WRITE_REQ, transfer("RDMA_WRITE", SEGMENT))).hasSize(1);
  }

  @Test
  void onlyLargeAlignedPlainRequestsAreTidRdma() {
    negotiate("", PATIENT);
    JsonNode near = a.register(MIB);
    JsonNode far = b.register(MIB);
    b.receive(9, b.register(8)).ok();
    List<Boolean> asTid = new ArrayList<>();
    for (String request :
        List.of(
            "RDMA_WRITE 262144 1 0",
            "RDMA_READ 262144 0 1",
            "RDMA_WRITE 258048 0 0",
            "RDMA_WRITE 262145 0 0",
            "RDMA_WRITE 262144 0 1",
            "RDMA_WRITE_WITH_IMM 262144 0 0",
            "RDMA_READ 262144 1 0")) {
      String[] words = request.split(" ", -1);
      String fields =
          "'sges': [{'address': %d, 'length': %s, 'lkey': %s}], 'remoteAddress': %d, 'rkey': %s"
              .formatted(
                  near.get("address").asLong() + Long.parseLong(words[2]),
                  words[1],
                  near.get("lkey"),
                  far.get("address").asLong() + Long.parseLong(words[3]),
                  far.get("rkey"));
      Runnable run =
          () -> {
            a.send(1, words[0], fields).ok();
            a.expect("1:SUCCESS");
          };
      asTid.add(capture(a, run).getFirst().opcode() >= WRITE_REQ);
    }
    assertThat(asTid).containsExactly(true, true, false, false, false, false, false);
  }

  @Test
  void aWriteTakesOneVerbsPsnForEachSegment() {
    negotiate("", PATIENT);
    List<Packet> packets = transfer("RDMA_WRITE", MIB);

    Packet request = packets.getFirst();
    assertThat(only(WRITE_REQ, packets)).containsExactly(request);
    assertThat(request.bytes().getInt(20)).isEqualTo(0x0000_0040);
    assertThat(only(WRITE_RESP, packets))
        .map(each -> each.psn() - request.psn())
        .containsExactly(0, 1, 2, 3);
    assertThat(only(WRITE_DATA, packets)).hasSize(255);
    assertThat(only(WRITE_DATA_LAST, packets)).hasSize(1);
    assertThat(only(TID_ACK, packets)).hasSizeBetween(1, 4);
    assertThat(transfer("RDMA_WRITE", 8).getFirst().psn()).isEqualTo(request.psn() + 4);
    assertThat(counter(a, "writes")).isOne();
    assertThat(counter(b, "segmentsReceived")).isEqualTo(4);
  }

  @Test
  void aReadTakesOneVerbsPsnForEachPacket() {
    negotiate("", PATIENT);
    List<Packet> packets = transfer("RDMA_READ", MIB);

    assertThat(only(READ_REQ, packets)).hasSize(4);
    assertThat(only(READ_RESP, packets)).hasSize(256);
    assertThat(packets).hasSize(260);
    assertThat(transfer("RDMA_WRITE", 8).getFirst().psn())
        .isEqualTo(packets.getFirst().psn() + 256);
  }

  @ParameterizedTest
  @CsvSource({"4096, 31", "8192, 63"})
  void aSegmentThatWouldReachSequence2047StartsANewGeneration(int mtu, int segmentsBefore) {
    make(1, DEFAULTS);
    negotiate(a, b, mtu, PATIENT);
    List<Integer> flowPsns =
        only(WRITE_RESP, transfer("RDMA_WRITE", (segmentsBefore + 1) * SEGMENT)).stream()
            .map(response -> response.bytes().getInt(44))
            .toList();

    int first = flowPsns.getFirst();
    assertThat(first % 2048).isZero();
    assertThat(flowPsns.get(segmentsBefore - 1)).isEqualTo(first + 2048 - 2 * SEGMENT / mtu);
    assertThat(flowPsns.getLast()).isEqualTo((first / 2048 + 1) % 0xF_FFFF * 2048);
    assertThat(counter(b, "syncPoints")).isOne();
  }

  @Test
  void withAll32FlowsHeldAWriteDrawsAnRnrNakAndSpendsNoRetry() {
    negotiate("", PATIENT);
    String fault = drop(WRITE_DATA, 0);
    List<HandQp> holders;
    try (var threads = Executors.newFixedThreadPool(8)) {
      holders =
          Stream.generate(() -> CompletableFuture.supplyAsync(this::holdAFlow, threads))
              .limit(32)
              .toList()
              .stream()
              .map(CompletableFuture::join)
              .toList();
    }
    until(() -> counter(b, "sequenceNaks") == 32);
    assertThat(tidRdma(b).get("flowsInUse").asInt()).isEqualTo(32);

    Runnable wait =
        () -> {
          postWrite(a, b, SEGMENT);
          until(() -> a.count("rnrNakRetryErr") > 1);
        };
    // It is first in the queue, so 32 segments take 671 us at 100 Gb/s. Code 13 is 960 us.
    assertThat(only(ACKNOWLEDGE, capture(a, wait)))
        .isNotEmpty()
        .allMatch(nak -> nak.syndrome() == 0x2D);
    assertThat(tidRdma(b).at("/flowWaiters/0/qp").asString()).isEqualTo(name(b.qp()));

    rest.delete(fault);
    rest.delete(name(holders.getFirst().qp()));
    a.expect("1:SUCCESS");
    assertThat(tidRdma(b).get("flowsInUse").asInt()).isEqualTo(31);
  }

  @Test
  void waitersForTidEntriesAreServedInTurnAndLeaveOnError() {
    negotiate("'tidEntries': 64", PATIENT);
    String fault = drop(WRITE_DATA, 0);
    List<HandQp> queue = new ArrayList<>();
    for (int i = 1; i <= 4; i++) {
      queue.add(holdAFlow());
      int held = i;
      until(() -> tidRdma(b).get("flowsInUse").asInt() == held);
    }
    assertThat(waiters()).isEqualTo(queue.stream().skip(1).map(qp -> name(qp.qp())).toList());
    assertThat(counter(b, "tidWaits")).isEqualTo(3);

    queue.get(2).modify("ERR", "").ok();
    Runnable release =
        () -> {
          queue.get(0).modify("RESET", "").ok();
          until(() -> counter(b, "sequenceNaks") == 2);
        };
    until(() -> counter(b, "sequenceNaks") == 1);
    assertThat(only(WRITE_RESP, capture(a, release)))
        .as("the flow QP of flow 1 in context 1")
        .map(grant -> grant.bytes().getInt(48))
        .containsOnly(0x80_0801);
    assertThat(waiters()).containsExactly(name(queue.get(3).qp()));
    assertThat(tidRdma(b).at("/flows/1/segments").asInt()).isOne();

    rest.delete(fault);
    queue.get(1).modify("ERR", "").ok();
    transfer("RDMA_WRITE", MIB);
    transfer("RDMA_READ", MIB);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 4096, disabled, DECLINED",
    "1, 4096, opfnDisabled, WAITING",
    "1, 2048, , UNWANTED",
    "49152, 4096, , ENABLED"
  })
  void otherPairsUseOrdinaryRc(int firstLid, int mtu, String offAtPeer, String state) {
    make(firstLid, DEFAULTS);
    if (offAtPeer != null) {
      b =
          HandQp.on(
              rest, adapter(hosts.fabric(), "", "'tidRdma': {'" + offAtPeer + "': true}"), "RC");
    }
    greet(a, b, mtu, PATIENT);
    until(() -> isSettled(a, state));
    assertThat(transfer("RDMA_WRITE", SEGMENT)).allMatch(packet -> packet.opcode() < WRITE_REQ);
    assertThat(transfer("RDMA_READ", SEGMENT)).allMatch(packet -> packet.opcode() < WRITE_REQ);
  }

  @Test
  void optionsPastTheHardwareAreRefused() {
    make(1, DEFAULTS);
    String body = "{'model': 'hfi1', 'options': {'hfi1': {'tidRdma': {%s}}}}";
    rest.tryPost("adapters", body.formatted("'flows': 33")).refused(400, "flows");
    rest.tryPost("adapters", body.formatted("'tidEntries': 63")).refused(400, "64");
  }

  @Test
  void fecnOnARequestOrAWriteGivesBecnAndOnAReadResponseOrAckACnp() {
    negotiate("", PATIENT);
    for (int opcode :
        List.of(WRITE_REQ, WRITE_RESP, WRITE_DATA_LAST, READ_REQ, READ_RESP, TID_ACK)) {
      String fault =
          hosts.inject(
              "'fabricPort': '%s', 'congestion': {'opcode': %d, 'nth': 1}",
              hosts.port(hosts.a()), opcode);
      boolean reads = opcode == READ_REQ || opcode == READ_RESP;
      Runnable run =
          () -> {
            a.send(
                    1,
                    reads ? "RDMA_READ" : "RDMA_WRITE",
                    sges(a.register(SEGMENT)) + remote(b.register(SEGMENT)))
                .ok();
            a.send(2, "RDMA_READ", "").ok();
            a.expect("1:SUCCESS", "2:SUCCESS");
          };
      int answer =
          switch (opcode) {
            case WRITE_REQ -> WRITE_RESP;
            case WRITE_RESP -> WRITE_DATA;
            case WRITE_DATA_LAST -> TID_ACK;
            case READ_REQ -> READ_RESP;
            default -> 0x80;
          };
      assertThat(capture(a, run).stream().filter(Packet::becn).map(Packet::opcode))
          .as("FECN on %X", opcode)
          .containsExactly(answer);
      rest.delete(fault);
    }
  }

  @Test
  @Tag("interop")
  void tsharkDecodesAllEightOpcodes(@TempDir Path folder) throws IOException {
    negotiate("", PROMPT);
    drop(WRITE_DATA_LAST, 1);
    Runnable both =
        () -> {
          JsonNode far = postWrite(a, b, SEGMENT);
          a.send(2, "RDMA_READ", sges(a.register(SEGMENT)) + remote(far)).ok();
          a.expect("1:SUCCESS", "2:SUCCESS");
        };
    var tshark = new Tshark(Files.write(folder.resolve("tid.pcapng"), record(a, both)));

    assertThat(tshark.details()).doesNotContain("Malformed");
    assertThat(tshark.fields("opa.bth.opcode", "opa.kdeth.kver", "opa.kdeth.j_key"))
        .containsOnly(
            "0xe0,0x00000001,0x00000020",
            "0xe1,0x00000001,0x00000020",
            "0xe2,0x00000001,0x00000020",
            "0xe3,0x00000001,0x00000020",
            "0xe4,0x00000001,0x00000020",
            "0xe5,0x00000001,0x00000020",
            "0xe6,0x00000001,0x00000020",
            "0xe7,0x00000001,0x00000020");
  }

  /** Has a new pair begin a write. Returns the responder. */
  private HandQp holdAFlow() {
    HandQp from = HandQp.on(rest, a.adapter(), "RC");
    HandQp to = HandQp.on(rest, b.adapter(), "RC");
    greet(from, to, 4096, PATIENT);
    // This passes behind the hidden request, which the first one's ACK set off.
    from.send(0, "RDMA_WRITE", "").ok();
    from.expect("0:SUCCESS");
    postWrite(from, to, SEGMENT);
    return to;
  }

  private List<String> waiters() {
    return tidRdma(b)
        .get("tidWaiters")
        .valueStream()
        .map(each -> each.get("qp").asString())
        .toList();
  }
}
