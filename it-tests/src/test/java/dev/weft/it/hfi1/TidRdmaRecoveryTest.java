package dev.weft.it.hfi1;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** TID RDMA when a fault loses one chosen packet, or all of a kind. */
class TidRdmaRecoveryTest extends WithTidRdma {
  @Test
  void aLostWriteRequestIsRepeated() {
    negotiate("", PROMPT);
    drop(WRITE_REQ, 1);
    List<Packet> requests = only(WRITE_REQ, transfer("RDMA_WRITE", MIB));
    assertThat(requests.get(1).bytes()).isEqualTo(requests.getFirst().bytes());
    assertThat(a.count("localAckTimeoutErr")).isPositive();
  }

  @Test
  void aLostWriteResponseIsAskedForFromItsSegment() {
    negotiate("", PATIENT);
    drop(WRITE_RESP, 3);
    List<Packet> requests = only(WRITE_REQ, transfer("RDMA_WRITE", MIB));
    assertThat(requests).map(each -> each.psn() - requests.getFirst().psn()).containsExactly(0, 2);
    assertThat(requests).map(each -> each.bytes().getInt(40)).containsExactly(MIB, 2 * SEGMENT);
  }

  @Test
  void aGapInWriteDataDrawsOneNakAndNoResync() {
    negotiate("", PATIENT);
    drop(WRITE_DATA, 100);
    List<Packet> packets = transfer("RDMA_WRITE", MIB);

    int lost = only(WRITE_DATA, packets).get(99).psn();
    assertThat(only(TID_ACK, packets).stream().filter(ack -> ack.bytes().get(28) == 0x60))
        .map(Packet::psn)
        .containsExactly(lost);
    assertThat(only(WRITE_DATA, packets)).filteredOn(data -> data.psn() == lost).hasSize(2);
    assertThat(only(WRITE_DATA, packets)).filteredOn(data -> data.psn() == lost - 1).hasSize(1);
    assertThat(only(RESYNC, packets)).isEmpty();
  }

  @Test
  void aLostLastPacketIsSentAloneAfterAResync() {
    negotiate("", PROMPT);
    int generation = tidRdma(b).at("/flows/0/generation").asInt();
    int next = (generation + 1) % 0xF_FFFF * 2048;
    drop(WRITE_DATA_LAST, 1);
    List<Packet> packets = transfer("RDMA_WRITE", SEGMENT);

    assertThat(only(RESYNC, packets)).isNotEmpty();
    assertThat(only(RESYNC, packets).getFirst().psn()).isEqualTo((next - 1) & Integer.MAX_VALUE);
    assertThat(only(TID_ACK, packets).getFirst().bytes().getInt(40))
        .isEqualTo(generation * 2048 + 62);
    assertThat(only(WRITE_DATA, packets)).hasSize(63);
    assertThat(only(WRITE_DATA_LAST, packets))
        .map(Packet::psn)
        .containsExactly(generation * 2048 + 63, next);
  }

  @Test
  void aLostAckIsMadeGoodByAResyncAlone() {
    negotiate("", PROMPT);
    drop(TID_ACK, 1);
    List<Packet> packets = transfer("RDMA_WRITE", SEGMENT);
    assertThat(only(RESYNC, packets)).isNotEmpty();
    assertThat(only(WRITE_DATA, packets)).hasSize(63);
    assertThat(only(WRITE_DATA_LAST, packets)).hasSize(1);
  }

  @Test
  void usedUpTidRetriesFailTheQp() {
    negotiate("", PROMPT.replace("'retryCnt': 7", "'retryCnt': 2"));
    drop(TID_ACK, 0);
    postWrite(a, b, SEGMENT);
    a.expect("1:RETRY_EXC_ERR");
    assertThat(a.state()).isEqualTo("ERR");
    assertThat(counter(a, "resyncs")).isEqualTo(2);
    assertNothingHeld();
  }

  @Test
  void writeDataThatNeverComesIsFatalToTheResponder() {
    negotiate("", PATIENT.replace("'timeout': 22", "'timeout': 12"));
    drop(WRITE_DATA, 0);
    postWrite(a, b, SEGMENT);
    a.expect("1:RETRY_EXC_ERR");
    until(() -> b.state().equals("ERR"));
    assertThat(b.events()).containsExactly("QP_FATAL");
    assertThat(counter(b, "dataTimeouts")).isOne();
    assertNothingHeld();
  }

  @Test
  void aGapInReadDataRepeatsItsWholeSegment() {
    negotiate("", PATIENT);
    drop(READ_RESP, 64 + 10);
    List<Packet> packets = transfer("RDMA_READ", 2 * SEGMENT);
    List<Packet> requests = only(READ_REQ, packets);
    assertThat(requests).hasSize(3);
    assertThat(requests.getLast().bytes()).isEqualTo(requests.get(1).bytes());
    assertThat(only(RESYNC, packets)).isEmpty();
  }

  @Test
  void aRegionDeregisteredInMidWriteRefusesTheRest() {
    negotiate("", PROMPT);
    String fault = drop(WRITE_DATA_LAST, 0);
    JsonNode far = postWrite(a, b, MIB);
    until(() -> counter(b, "segmentsReceived") == 3);
    rest.delete(name(far));
    rest.delete(fault);
    a.expect("1:REM_ACCESS_ERR");
    assertNothingHeld();
  }
}
