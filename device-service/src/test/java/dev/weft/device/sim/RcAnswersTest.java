package dev.weft.device.sim;

import static dev.weft.device.Work.randomBytes;
import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Access;
import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.SendWr;
import dev.weft.device.packet.Profile;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.TransportPacket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What RC's two ends say to each other, and when: ACKs, credits, atomics and timers. */
class RcAnswersTest extends WithTwoEnds {
  private static final List<Access.Flag> ATOMIC_RIGHTS =
      List.of(Access.Flag.LOCAL_WRITE, Access.Flag.REMOTE_READ, Access.Flag.REMOTE_ATOMIC);

  private final QpAttributes.Builder attributes = QpAttributes.newBuilder();

  private RcPair connect() {
    return new RcPair(a, b, attributes);
  }

  @Test
  void aFortyPacketSendAsksForThreeAcksAndFiveReceivesLeftGiveCreditCodeFour() {
    attributes.setPathMtu(256);
    RcPair pair = connect();
    Mr inbox = b.mr(40 * 256);
    IntStream.range(0, 6).forEach(id -> b.post(recv(id, sge(inbox, 0, 40 * 256))));
    a.post(send(1, sge(a.mr(40 * 256), 0, 40 * 256)));
    pair.run();

    assertThat(IntStream.range(0, 40).filter(i -> packet(pair, i).ackRequest()))
        .containsExactly(16, 32, 39);
    assertThat(pair.sent).as("the three ACKs are merged").hasSize(41);
    assertThat(packet(pair, 40).syndrome()).isEqualTo(4);
    assertThat(packet(pair, 40).msn()).isEqualTo(1);
  }

  @Test
  void sendsGoOnePastTheirCreditsAndThenWait() {
    RcPair pair = connect();
    IntStream.range(0, 3).forEach(id -> b.post(recv(id)));
    IntStream.range(0, 9).forEach(id -> a.post(send(id)));
    pair.settle();
    assertThat(pair.opcodesSent()).filteredOn(Opcode.SEND_ONLY::equals).hasSize(4);
    a.expect("0:SUCCESS", "1:SUCCESS", "2:SUCCESS");
  }

  @Test
  void withNoReceiveASendIsTriedThreeTimesAtTheRnrTimersPace() {
    attributes.setRnrRetry(2).setMinRnrTimer(14);
    RcPair pair = connect();
    List<Long> times = timesOfRequests(pair, true);
    a.post(send(1));
    pair.run();
    assertThat(times).containsExactly(0L, 1_280_000L, 2_560_000L);
    a.expect("1:RNR_RETRY_EXC_ERR");
    assertThat(a.verbs.counters().view().getRnrNakRetryErr()).isEqualTo(3);
    assertThat(b.verbs.counters().view().getOutOfBuffer()).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 4294967296, 34359",
    "1, 1048576, 500",
    "10, 4194304, 500",
    "14, 67108864, 536",
    "16, 268435456, 2147"
  })
  void retriesKeepHardwaresPaceButFailureTakesHalfASecond(int code, long gap, long failsAtMillis) {
    attributes.setTimeout(code);
    RcPair pair = connect();
    List<Long> times = timesOfRequests(pair, false);
    a.post(send(1));
    pair.run();
    assertThat(times).isEqualTo(IntStream.range(0, 8).mapToObj(i -> i * gap).toList());
    assertThat(pair.now / 1_000_000).isEqualTo(failsAtMillis);
    a.expect("1:RETRY_EXC_ERR");
  }

  @Test
  void aPauseOfAMinuteCostsNoRetry() {
    attributes.setTimeout(14).setRetryCnt(0);
    RcPair pair = connect();
    pair.wire = _ -> List.of();
    a.post(send(1));
    pair.settle();
    pair.now = 60_000_000_000L;
    pair.settle();
    a.expect();
    assertThat(a.verbs.counters().view().getLocalAckTimeoutErr()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"4, REM_INV_REQ_ERR, QP_REQ_ERR", "1024, REM_ACCESS_ERR, QP_ACCESS_ERR"})
  void aMisplacedAtomicIsRefusedWithAnEvent(int offset, String status, AsyncEvent.Type event) {
    Mr counter = allowAtomics();
    a.post(add(1, counter, offset, a.mr(8), 0));
    connect().run();
    a.expect("1:" + status);
    assertThat(b.verbs.events().recent()).extracting(AsyncEvent::getType).containsExactly(event);
    assertThat(b.read(counter)).containsOnly(0);
  }

  @Test
  void aLostReadResponseIsAskedForAgainFromWhereItIsMissing() {
    RcPair pair = connect();
    pair.wire = packet -> pair.sent.size() == 3 ? List.of() : List.of(packet);
    byte[] data = randomBytes(1, 4 * 4096);
    Mr sink = a.mr(data.length);
    a.post(read(1, b.mr(data), 0, sge(sink, 0, data.length)));
    pair.settle();

    assertThat(packet(pair, 5).dmaLength()).isEqualTo(3 * 4096);
    assertThat(a.read(sink)).isEqualTo(data);
    a.expect("1:SUCCESS");
    assertThat(a.verbs.counters().view().getImpliedNakSeqErr()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"true, 0", "false, 7"})
  void onlyAFenceKeepsAWriteFromOvertakingARead(boolean fence, byte seen) {
    Mr remote = b.mr(1);
    Mr sink = a.mr(1);
    a.post(
        read(1, remote, 0, sge(sink, 0, 1)),
        write(2, remote, 0, sge(a.mr(new byte[] {7}), 0, 1)).setFence(fence));
    connect().run();
    a.expect("1:SUCCESS", "2:SUCCESS");
    assertThat(a.read(sink)).containsExactly(seen);
  }

  @Test
  void aWriteWithImmediateDataWaitsAtItsLastPacketForAReceive() {
    RcPair pair = connect();
    byte[] data = randomBytes(1, 5_000);
    Mr remote = b.mr(data.length);
    a.post(
        write(1, remote, 0, sge(a.mr(data), 0, data.length))
            .setOpcode(SendWr.Opcode.RDMA_WRITE_WITH_IMM)
            .setImmData(0xFEED_FACEL));
    pair.settle();
    b.post(recv(9));
    pair.run();

    assertThat(pair.opcodesSent())
        .filteredOn(opcode -> opcode != Opcode.ACKNOWLEDGE)
        .containsExactly(Opcode.WRITE_FIRST, Opcode.WRITE_LAST_IMM, Opcode.WRITE_LAST_IMM);
    assertThat(b.poll())
        .singleElement()
        .extracting(Completion::getOpcode, Completion::getImmData, Completion::getByteLen)
        .containsExactly(Completion.Opcode.RECV_RDMA_WITH_IMM, 0xFEED_FACEL, 5_000);
    assertThat(b.read(remote)).isEqualTo(data);
  }

  @Test
  void aProfileChoosesThePsnWidthTheMtuAndHowAShortReceiveEnds() {
    attributes.setPathMtu(8_192).setSqPsn(Psn.MASK).setRqPsn(Psn.MASK);
    var profile = new Profile(Psn.BITS_31, 8_192, Completion.Status.LOC_QP_OP_ERR, false);
    var pair = new RcPair(a, b, attributes, profile);
    b.post(recv(9, sge(b.mr(8_192), 0, 8_192)));
    a.post(send(1, sge(a.mr(8_000), 0, 8_000)), send(2, sge(a.mr(100), 0, 100)));
    b.post(recv(10));
    pair.run();
    assertThat(packet(pair, 2).psn()).isEqualTo(0x100_0000);
    a.expect("1:SUCCESS", "2:REM_INV_REQ_ERR");
    b.expect("9:SUCCESS", "10:LOC_QP_OP_ERR");
  }

  private Mr allowAtomics() {
    attributes.setAccess(QpAttributes.AccessFlags.newBuilder().addAllFlags(ATOMIC_RIGHTS));
    return b.mr(1_024, "", ATOMIC_RIGHTS);
  }

  private static SendWr.Builder add(long id, Mr remote, int offset, Mr local, int at) {
    return write(id, remote, offset, sge(local, at, 8))
        .setOpcode(SendWr.Opcode.ATOMIC_FETCH_AND_ADD)
        .setCompareAdd(1);
  }

  private static List<Long> timesOfRequests(RcPair pair, boolean arrive) {
    List<Long> times = new ArrayList<>();
    pair.wire =
        packet -> {
          if (!RcPair.view(packet).opcode().isResponse()) {
            times.add(pair.now);
          }
          return arrive ? List.of(packet) : List.of();
        };
    return times;
  }

  private static TransportPacket packet(RcPair pair, int index) {
    return RcPair.view(pair.sent.get(index));
  }
}
