package dev.weft.device.sim;

import static dev.weft.device.Work.randomBytes;
import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.SendWr;
import dev.weft.device.memory.Region;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.Syndrome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RcTransportTest extends WithTwoEnds {
  private static final int MIB = 1 << 20;
  private static final long TIMEOUT_20 = 4_096L << 20;

  private RcPair connect() {
    return connect(QpAttributes.newBuilder());
  }

  private RcPair connect(QpAttributes.Builder attributes) {
    return new RcPair(a, b, attributes);
  }

  @Test
  void messagesAreCutAtTheMtuAndAReadTakesAPsnForEachResponse() {
    RcPair pair =
        connect(QpAttributes.newBuilder().setPathMtu(256).setSqPsn(Psn.MASK).setRqPsn(Psn.MASK));
    Mr local = a.mr(600);
    Mr remote = b.mr(600);
    a.post(
        write(1, remote, 0, sge(local, 0, 513)),
        read(2, remote, 0, sge(local, 0, 512)),
        write(3, remote, 0));
    pair.run();

    assertThat(
            pair.sent.stream()
                .map(RcPair::view)
                .map(p -> p.opcode() + " " + p.psn() + " " + p.payloadLength()))
        .containsExactly(
            "WRITE_FIRST 16777215 256",
            "WRITE_MIDDLE 0 256",
            "WRITE_LAST 1 1",
            "READ_REQUEST 2 0",
            "WRITE_ONLY 4 0",
            "READ_RESPONSE_FIRST 2 256",
            "READ_RESPONSE_LAST 3 256",
            "ACKNOWLEDGE 4 0");
    a.expect("1:SUCCESS", "2:SUCCESS", "3:SUCCESS");
  }

  @Test
  void aGibibyteWriteSendsOneWindowThenProbesUntilItsRetriesAreUsedUp() {
    RcPair pair = connect(QpAttributes.newBuilder().setRetryCnt(2));
    pair.wire = _ -> List.of();
    a.post(write(1, b.mr(1 << 30), 0, sge(a.mr(1 << 30), 0, 1 << 30)), send(2));
    pair.settle();
    assertThat(pair.sent).hasSize(1_024);

    pair.run();

    assertThat(pair.sent).hasSize(1_024 + 2);
    assertThat(RcPair.view(pair.sent.getLast()).ackRequest()).isTrue();
    assertThat(pair.now).isEqualTo(3 * TIMEOUT_20);
    a.expect("1:RETRY_EXC_ERR", "2:WR_FLUSH_ERR");
  }

  @Test
  void aGapDrawsOneNakAndIsMendedWithoutATimeout() {
    RcPair pair = connect();
    pair.wire = packet -> pair.sent.size() == 2 ? List.of() : List.of(packet);
    byte[] data = randomBytes(1, 5 * 4096);
    Mr remote = b.mr(data.length);
    a.post(write(1, remote, 0, sge(a.mr(data), 0, data.length)));
    pair.settle();

    assertThat(pair.sent).hasSize(5 + 1 + 4 + 1);
    assertThat(RcPair.view(pair.sent.get(5)).syndrome()).isEqualTo(Syndrome.NAK_SEQUENCE);
    a.expect("1:SUCCESS");
    assertThat(b.read(remote)).isEqualTo(data);
  }

  @Test
  void aSendWhoseAckIsLostIsNotReceivedTwice() {
    RcPair pair = connect();
    pair.wire = packet -> pair.sent.size() == 2 ? List.of() : List.of(packet);
    b.post(recv(8));
    b.post(recv(9));
    a.post(send(1));
    pair.run();
    assertThat(pair.opcodesSent())
        .containsExactly(
            Opcode.SEND_ONLY, Opcode.ACKNOWLEDGE, Opcode.SEND_ONLY, Opcode.ACKNOWLEDGE);
    a.expect("1:SUCCESS");
    b.expect("8:SUCCESS");
  }

  @ParameterizedTest
  @EnumSource
  void aSpoiledWriteOrReadFailsBothEnds(Spoiled spoiled) {
    for (SendWr.Opcode opcode : List.of(SendWr.Opcode.RDMA_WRITE, SendWr.Opcode.RDMA_READ)) {
      runSpoiled(spoiled, opcode, connect()::run);
      String status = spoiled == Spoiled.QP_RIGHTS ? "REM_INV_REQ_ERR" : "REM_ACCESS_ERR";
      a.expect("1:SUCCESS", "2:" + status, "3:WR_FLUSH_ERR");
      closeEnds();
      makeEnds();
    }
  }

  @Test
  void aLongWriteIsCheckedWholeBeforeItsFirstByte() {
    Mr remote = b.mr(9_999);
    a.post(write(1, remote, 0, sge(a.mr(randomBytes(1, 10_000)), 0, 10_000)));
    connect().run();
    a.expect("1:REM_ACCESS_ERR");
    assertThat(b.read(remote)).containsOnly(0);
  }

  @ParameterizedTest
  @CsvSource({"64, 0, REM_INV_REQ_ERR, LOC_LEN_ERR", "100, 1, REM_OP_ERR, LOC_PROT_ERR"})
  void aShortOrBadReceiveFailsBothEnds(int length, int keyError, String sender, String receiver) {
    Mr inbox = b.mr(100);
    b.post(recv(9, sge(inbox, 0, length).toBuilder().setLkey(inbox.getLkey() ^ keyError).build()));
    a.post(send(1, sge(a.mr(100), 0, 100)));
    connect().run();
    a.expect("1:" + sender);
    b.expect("9:" + receiver);
    assertThat(List.of(a.qp.state(), b.qp.state())).containsOnly(Qp.State.ERR);
  }

  @Test
  void readsBeyondThePeersDepthAreRefusedAfterThoseWithinItAreServed() {
    Mr remote = b.mr(1);
    a.post(read(1, remote, 0), read(2, remote, 0));
    connect(QpAttributes.newBuilder().setMaxDestRdAtomic(1)).run();
    a.expect("1:SUCCESS", "2:REM_INV_REQ_ERR");
  }

  @ParameterizedTest
  @CsvSource({
    "RDMA_WRITE, true, LOC_PROT_ERR", "RDMA_WRITE, false, REM_ACCESS_ERR",
    "RDMA_READ, true, LOC_PROT_ERR", "RDMA_READ, false, REM_ACCESS_ERR"
  })
  void deletingARegionUnderWorkInFlightGivesAnError(
      SendWr.Opcode opcode, boolean local, String status) {
    RcPair pair = connect();
    Mr here = a.mr(MIB);
    Mr there = b.mr(MIB);
    a.post(write(1, there, 0, sge(here, 0, MIB)).setOpcode(opcode));
    pair.step();
    (local ? a : b).delete(local ? here : there);
    pair.run();
    a.expect("1:" + status);
  }

  @ParameterizedTest
  @CsvSource({"RDMA_WRITE", "RDMA_READ"})
  void aFileThatFailsUnderCompiledCodeFailsTheRequest(SendWr.Opcode opcode) throws IOException {
    Mr remote = b.mr(4_096);
    Region region = b.verbs.mrs().require(remote.getName());
    byte[] page = new byte[4_096];
    for (int i = 0; i < 200_000; i++) {
      assertThat(region.store(0, page, 0, page.length) && region.load(0, page, 0, page.length))
          .isTrue();
    }
    try (Stream<Path> files = Files.list(folder)) {
      Files.write(files.findAny().orElseThrow(), new byte[0]);
    }
    a.post(write(1, remote, 0, sge(a.mr(4_096), 0, 4_096)).setOpcode(opcode));
    connect().run();
    a.expect("1:REM_OP_ERR");
    assertThat(region.isValid()).isFalse();
  }

  @Test
  void aFullDiskFailsTheWriteThatNeedsIt() {
    b = new End(folder, () -> 0);
    a.post(write(1, b.mr(8), 0, sge(a.mr(8), 0, 8)));
    connect().run();
    a.expect("1:REM_OP_ERR");
    assertThat(b.qp.view().getStateReason()).contains("disk is full");
  }
}
