package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.TidRdmaOptions;
import dev.weft.device.Work;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.FlowPsn;
import dev.weft.wire.tid.TidHeader;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What takes a chosen generation, an exact clock, or a peer that breaks the rules. */
class TidRdmaFaultTest extends WithTidEnds {
  private static final long TIMEOUT_14_NANOS = 4096L << 14;

  @Test
  void allEightOpcodesHaveTheirBytes() {
    negotiate(attributes().setDestQpn(0x123456), DEFAULTS);
    drop(Opcode.TID_WRITE_DATA_LAST, 1, 1);
    transfer(write(1, SEGMENT));
    String written = "%016x%08x".formatted(sink.getAddress(), sink.getRkey());
    transfer(read(2, SEGMENT));
    String read = "%016x%08x".formatted(source.getAddress(), source.getRkey());

    // From the BTH's second word. The PSNs began at 0xFFFFF0, and two have gone to OPFN and its
    // cue.
    String control = " 00000040 20000000 ";
    String zeros = " 00000000 00000000 ";
    expect(Opcode.TID_WRITE_REQ, 0, "00800001 80fffff2" + control + written + "00040000" + zeros);
    expect(
        Opcode.TID_WRITE_RESP,
        0,
        "00800001 00fffff2" + control + "00000003 00000000" + zeros + "00002800 00800001");
    expect(Opcode.TID_WRITE_DATA, 3, "00800001 00002803 4080016c 20000000" + zeros.repeat(3));
    expect(Opcode.TID_WRITE_DATA_LAST, 0, "00800001 8000283f 40801f4c 20000000" + zeros.repeat(3));
    expect(Opcode.TID_RESYNC, 0, "00800001 80002fff" + control + zeros.repeat(3));
    expect(
        Opcode.TID_ACK,
        0,
        "00800001 00002fff" + control + "00000003" + zeros + "0000283e 00fffff2 00800001");
    expect(Opcode.TID_WRITE_DATA_LAST, 1, "00800001 80003000 40801f4c 20000000" + zeros.repeat(3));
    expect(
        Opcode.TID_ACK,
        1,
        "00800001 00003000" + control + "00000003" + zeros + "00000000 00fffff2 00800001");
    expect(
        Opcode.TID_READ_REQ,
        0,
        "00800001 80fffff3" + control + read + "00040000 00002800 00800001");
    expect(
        Opcode.TID_READ_RESP,
        2,
        "00800001 00002802 0080016c 20000000 00000004" + zeros + zeros + "00fffff5");
    TransportPacket grant = sent(Opcode.TID_WRITE_RESP).getFirst();
    assertThat(HexFormat.of().formatHex(grant.bytes(), 56, 64)).isEqualTo("0200300002007000");
    assertThat(grant.payloadLength()).isEqualTo(32 * 4);
  }

  @Test
  void aResyncSkipsTheReservedGeneration() {
    generation = 0xF_FFFE;
    negotiate();
    drop(Opcode.TID_WRITE_DATA_LAST, 1, 1);
    transfer(write(1, SEGMENT));
    assertThat(sent(Opcode.TID_RESYNC)).map(TransportPacket::psn).containsExactly(0x7FFF_FFFF);
    assertThat(sent(Opcode.TID_WRITE_DATA_LAST).getLast().psn()).isZero();
  }

  @Test
  void aResyncAndItsAckMayBeLostToo() {
    negotiate();
    drop(Opcode.TID_WRITE_DATA_LAST, 1, 2);
    drop(Opcode.TID_RESYNC, 1, 1);
    drop(Opcode.TID_ACK, 1, 1);
    transfer(write(1, SEGMENT));
    assertThat(sent(Opcode.TID_RESYNC))
        .map(TransportPacket::psn)
        .containsExactly(0x2FFF, 0x2FFF, 0x2FFF, 0x37FF);
  }

  @Test
  void aResyncToAnyOtherGenerationIsIgnored() {
    negotiate(attributes().setRetryCnt(1), DEFAULTS);
    spoil(Opcode.TID_RESYNC, resync -> resync.bth(0x80_0001, FlowPsn.resyncFrom(7), true));
    drop(Opcode.TID_WRITE_DATA_LAST, 1, 1);
    a.post(write(1, SEGMENT));
    pair.run();
    a.expect("1:RETRY_EXC_ERR");
    assertThat(sent(Opcode.TID_ACK)).isEmpty();
  }

  @Test
  void dataOfAWrongGenerationDrawsOneNak() {
    negotiate();
    int[] seen = {0};
    spoil(
        Opcode.TID_WRITE_DATA,
        data -> data.bth(data.bthQp(), data.psn() - (++seen[0] == 9 ? 2048 : 0), false));
    transfer(write(1, SEGMENT));
    assertThat(sent(Opcode.TID_ACK))
        .map(ack -> ack.syndrome() + " " + ack.psn())
        .containsExactly(0x60 + " " + 0x2808, "0 " + 0x283F);
    assertThat(view(b).getCounters().getStalePackets()).isOne();
  }

  @Test
  void aGapInReadDataSpendsARetry() {
    negotiate(attributes().setRetryCnt(0), DEFAULTS);
    drop(Opcode.TID_READ_RESP, 10, 10);
    a.post(read(1, SEGMENT));
    pair.run();
    a.expect("1:RETRY_EXC_ERR");
    assertThat(sent(Opcode.TID_READ_REQ)).hasSize(1);
    assertNothingHeld();
  }

  @Test
  void theLastPacketOfAReadIsMadeGoodWithNoResync() {
    negotiate();
    drop(Opcode.TID_READ_RESP, 64, 64);
    transfer(read(1, SEGMENT));
    assertThat(sent(Opcode.TID_READ_REQ))
        .map(TransportPacket::dmaLength)
        .containsOnly((long) SEGMENT)
        .hasSize(2);
    assertThat(opcodes()).doesNotContain(Opcode.TID_RESYNC);
  }

  @Test
  void readDataOfAStaleGenerationIsDropped() {
    negotiate();
    transfer(read(1, SEGMENT));
    TransportPacket stale = sent(Opcode.TID_READ_RESP).getFirst();
    TidHeader.putVerbsPsn(stale, TidHeader.verbsPsn(stale) + 64);
    pair.wire =
        bytes ->
            parse(bytes).opcode().isResponse() ? List.of(reseal(stale), bytes) : List.of(bytes);
    transfer(read(2, SEGMENT));
    assertThat(view(a).getCounters().getStalePackets()).isEqualTo(64);
  }

  @Test
  void theResponderWaits56TimeoutsForData() {
    negotiate();
    a.post(write(1, SEGMENT));
    pair.step();
    a.qp.reset();
    long start = pair.now;
    pair.run();
    assertThat(pair.now - start).isEqualTo(56 * TIMEOUT_14_NANOS);
    assertThat(b.qp.state()).isEqualTo(Qp.State.ERR);
    assertNothingHeld();
  }

  @ParameterizedTest
  @CsvSource({
    "TID_WRITE_REQ, 0",
    "TID_WRITE_REQ, 262143",
    "TID_READ_REQ, 0",
    "TID_READ_REQ, 4095",
    "TID_READ_REQ, 266240"
  })
  void aBadLengthIsAnInvalidRequest(Opcode opcode, int length) {
    negotiate();
    spoil(opcode, request -> request.reth(request.address(), 0, length));
    expectFailure(opcode == Opcode.TID_READ_REQ, "REM_INV_REQ_ERR");
  }

  @ParameterizedTest
  @CsvSource({
    "TID_WRITE_RESP, 0, LOC_LEN_ERR",
    "TID_WRITE_RESP, 1, LOC_LEN_ERR",
    "TID_READ_REQ, 0, REM_INV_REQ_ERR",
    "TID_READ_REQ, 1, REM_INV_REQ_ERR"
  })
  void aTidListWithAnEmptyEntryOrTooFewPagesIsRefused(Opcode opcode, byte pages, String status) {
    negotiate();
    spoil(opcode, grant -> grant.bytes()[grant.payloadOffset()] = pages);
    expectFailure(opcode == Opcode.TID_READ_REQ, status);
  }

  @ParameterizedTest
  @CsvSource({"TID_WRITE_DATA, REM_INV_REQ_ERR", "TID_READ_RESP, BAD_RESP_ERR"})
  void dataForAnotherTidLandsNowhere(Opcode opcode, String status) {
    negotiate();
    spoil(opcode, data -> data.bytes()[22] ^= 0x40);
    expectFailure(opcode == Opcode.TID_READ_RESP, status);
  }

  @Test
  void aWrongJobKeyIsDropped() {
    negotiate();
    spoil(Opcode.TID_WRITE_REQ, request -> Bytes.put32Le(request.bytes(), 24, 33));
    expectFailure(false, "RETRY_EXC_ERR");
  }

  @Test
  void aRefusedWriteLetsTheOneBeforeItFinish() {
    negotiate();
    a.post(write(1, 6 * SEGMENT), write(2, SEGMENT).setRkey(1), Work.send(3));
    pair.run();
    a.expect("1:SUCCESS", "2:REM_ACCESS_ERR", "3:WR_FLUSH_ERR");
    assertNothingHeld();
  }

  @ParameterizedTest
  @CsvSource({
    "false, true, REM_ACCESS_ERR",
    "false, false, LOC_PROT_ERR",
    "true, true, LOC_PROT_ERR",
    "true, false, REM_ACCESS_ERR"
  })
  void aRegionThatGoesInMidTransferEndsIt(boolean reads, boolean sinkGoes, String status) {
    negotiate();
    a.post(reads ? read(1, 8 * SEGMENT) : write(1, 8 * SEGMENT));
    stepUntilASegmentLands(reads ? a : b);
    (reads == sinkGoes ? a : b).delete(sinkGoes ? sink : source);
    pair.run();
    a.expect("1:" + status);
    assertNothingHeld();
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA_WRITE", "RDMA_READ"})
  void aResetFreesEverythingAndNothingLandsAfterIt(SendWr.Opcode opcode) {
    negotiate(attributes(), TidRdmaOptions.newBuilder().setTidEntries(128).build());
    boolean reads = opcode == SendWr.Opcode.RDMA_READ;
    End receiver = reads ? a : b;
    a.post(reads ? read(1, 8 * SEGMENT) : write(1, 8 * SEGMENT));
    stepUntilASegmentLands(receiver);
    assertThat(view(receiver).getTidEntriesInUse()).isEqualTo(128);
    assertThat(view(receiver).getTidWaitersCount()).isOne();

    receiver.qp.reset();
    assertNothingHeld();
    byte[] before = receiver.read(sink);
    pair.run();
    assertThat(receiver.read(sink)).isEqualTo(before);
  }

  @Test
  void requestsKeepTheirOrderAroundTidWritesAndReads() {
    negotiate();
    a.post(write(1, SEGMENT), write(2, SEGMENT), read(3, 8), read(4, SEGMENT));
    pair.run();
    List<Opcode> order = opcodes();
    assertThat(order.lastIndexOf(Opcode.TID_WRITE_REQ)).isLessThan(order.indexOf(Opcode.TID_ACK));
    assertThat(order.indexOf(Opcode.READ_REQUEST)).isGreaterThan(order.lastIndexOf(Opcode.TID_ACK));
    assertThat(order.indexOf(Opcode.TID_READ_REQ))
        .isGreaterThan(order.indexOf(Opcode.READ_RESPONSE_ONLY));
    a.expect("1:SUCCESS", "2:SUCCESS", "3:SUCCESS", "4:SUCCESS");
  }

  @Test
  void theResponderHoldsBackAReadThatFollowsATidWrite() {
    negotiate();
    SendWr.Builder write = write(1, SEGMENT);
    pair.wire =
        bytes -> {
          TransportPacket request = parse(bytes);
          if (request.opcode() != Opcode.TID_WRITE_REQ) {
            return List.of(bytes);
          }
          TransportPacket eager =
              new TransportPacket()
                  .begin(new byte[40], 8, Opcode.READ_REQUEST, 0, 0xFFFF, true)
                  .bth(request.destQp(), request.psn() + 1, true)
                  .reth(sink.getAddress(), sink.getRkey(), 8);
          return List.of(bytes, reseal(eager));
        };
    transfer(write);
    assertThat(opcodes()).endsWith(Opcode.TID_ACK, Opcode.READ_RESPONSE_ONLY);
    assertThat(Arrays.copyOfRange(pair.sent.getLast(), 24, 32))
        .isEqualTo(Arrays.copyOf(a.read(source), 8));
  }

  @ParameterizedTest
  @CsvSource({"16, 6", "2, 2"})
  void aReadHasSixSegmentsInFlightOrItsReadDepth(int depth, int inFlight) {
    negotiate(attributes().setMaxRdAtomic(depth), DEFAULTS);
    transfer(read(1, 8 * SEGMENT));
    assertThat(opcodes().indexOf(Opcode.TID_READ_RESP)).isEqualTo(inFlight);
  }

  @Test
  void eightWritesAndFourSegmentsAreOutstandingAtMost() {
    negotiate();
    for (int id = 1; id <= 9; id++) {
      a.post(write(id, SEGMENT));
    }
    pair.step();
    assertThat(sent(Opcode.TID_WRITE_REQ)).hasSize(8);
    assertThat(sent(Opcode.TID_WRITE_RESP)).hasSize(4);
    pair.run();
    assertThat(Work.outcomes(a.poll())).hasSize(9).allMatch(each -> each.endsWith("SUCCESS"));
  }

  private void stepUntilASegmentLands(End receiver) {
    while (view(receiver).getCounters().getSegmentsReceived() == 0) {
      assertThat(pair.step() || pair.skipAhead()).isTrue();
    }
  }

  private void expectFailure(boolean reads, String status) {
    a.post(reads ? read(1, SEGMENT) : write(1, SEGMENT));
    pair.run();
    a.expect("1:" + status);
    assertThat((reads ? a : b).read(sink)).isEqualTo(new byte[SEGMENT]);
    assertNothingHeld();
  }

  private void expect(Opcode opcode, int index, String hex) {
    assertThat(HexFormat.of().formatHex(sent(opcode).get(index).bytes(), 12, 56))
        .as("%s %d", opcode, index)
        .isEqualTo(hex.replace(" ", "") + "00123456");
  }
}
