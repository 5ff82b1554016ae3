package dev.weft.device.sim;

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
import dev.weft.api.v1.Sge;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RdmapTransportTest extends WithTwoEnds {
  private RdmapPair connect() {
    return new RdmapPair(a, b, false, 1460, new Random(1));
  }

  @Test
  void anyCuttingOfTheStreamPlacesTheSameBytes() {
    forEachSeed(
        random -> {
          var pair = new RdmapPair(a, b, random.nextBoolean(), 200 + random.nextInt(9_000), random);
          var forth = new Workload(a, b, random);
          var back = new Workload(b, a, random);
          while (forth.postReceive() || back.postReceive()) {}
          pair.run();
          Workload.check(forth, back);
        });
  }

  @Test
  void theResponderSendsNothingUntilItHasHeardAnFpdu() {
    RdmapPair pair = connect();
    a.post(recv(9));
    b.post(send(1));
    pair.run();
    assertThat(pair.sent).isEmpty();

    a.post(write(2, Mr.getDefaultInstance(), 0));
    pair.run();
    a.expect("2:SUCCESS", "9:SUCCESS");
    b.expect("1:SUCCESS");
  }

  @Test
  void anEmptyWriteFreesTheResponderAndCompletesNothing() {
    var pair = new RdmapPair(a, b, true, 1460, new Random(1));
    b.post(read(1, Mr.getDefaultInstance(), 0));
    pair.run();
    assertThat(HexFormat.of().formatHex(pair.sent.getFirst().fpdu().toByteArray()))
        .startsWith("000ec140000000010000000000000000");
    a.expect();
    b.expect("1:SUCCESS");
  }

  @ParameterizedTest
  @CsvSource({
    "KEY, RDMA_WRITE, 11, 00", "BOUNDS, RDMA_WRITE, 11, 01", "PD, RDMA_WRITE, 11, 02",
    "WRAP, RDMA_WRITE, 11, 03", "RIGHTS, RDMA_WRITE, 01, 02", "QP_RIGHTS, RDMA_WRITE, 01, 02",
    "KEY, RDMA_READ, 01, 00", "BOUNDS, RDMA_READ, 01, 01", "RIGHTS, RDMA_READ, 01, 02",
    "PD, RDMA_READ, 01, 03", "WRAP, RDMA_READ, 01, 04", "QP_RIGHTS, RDMA_READ, 01, 02"
  })
  void aSpoiledWriteOrReadDrawsItsTerminate(
      Spoiled spoiled, SendWr.Opcode opcode, String type, String code) {
    RdmapPair pair = connect();
    runSpoiled(spoiled, opcode, pair::run);
    expectTerminate(pair, type, code);
    a.expect("1:SUCCESS", "2:WR_FLUSH_ERR", "3:WR_FLUSH_ERR");
  }

  @Test
  void aSendLongerThanItsReceive() {
    RdmapPair pair = connect();
    b.post(recv(9, sge(b.mr(64), 0, 64)));
    a.post(send(1, sge(a.mr(100), 0, 100)));
    pair.run();
    expectTerminate(pair, "12", "05");
    b.expect("9:LOC_LEN_ERR");
  }

  @Test
  void aDamagedFpduIsNotPlaced() {
    RdmapPair pair = connect();
    Mr remote = b.mr(8);
    pair.wire =
        fpdu -> {
          fpdu[17] ^= (byte) (pair.sent.size() == 2 ? 1 : 0);
          return fpdu;
        };
    a.post(write(1, remote, 0), write(2, remote, 0, sge(a.mr(8), 0, 8)));
    pair.run();
    expectTerminate(pair, "20", "02");
    a.expect("1:SUCCESS", "2:WR_FLUSH_ERR");
    assertThat(b.read(remote)).containsOnly(0);
  }

  @Test
  void aMessageThatIsSkippedShowsInTheNextOnesNumber() {
    RdmapPair pair = connect();
    pair.wire = fpdu -> pair.sent.size() == 1 ? new byte[0] : fpdu;
    b.post(recv(9));
    a.post(send(1), send(2));
    pair.run();
    expectTerminate(pair, "12", "03");
  }

  @Test
  void moreReadsThanThePeersIrd() {
    RdmapPair pair = connect();
    b.qp.set(QpAttributes.newBuilder().setMaxDestRdAtomic(1).build());
    Mr remote = b.mr(100_000);
    Sge sink = sge(a.mr(100_000), 0, 100_000);
    a.post(read(1, remote, 0, sink), read(2, remote, 0, sink));
    pair.run();
    expectTerminate(pair, "12", "02");
  }

  @ParameterizedTest
  @CsvSource({"1, 8, LOC_ACCESS_ERR", "0, 9, LOC_LEN_ERR"})
  void aFaultInLocalMemoryWaitsForEarlierWork(int keyError, int length, String status) {
    RdmapPair pair = connect();
    Mr local = a.mr(8);
    Mr remote = b.mr(100);
    Sge bad = sge(local, 0, length).toBuilder().setLkey(local.getLkey() ^ keyError).build();
    a.post(read(1, remote, 0, sge(local, 0, 8)), write(2, remote, 0, bad), send(3));
    pair.run();
    expectTerminate(pair, "00", "00");
    a.expect("1:SUCCESS", "2:" + status, "3:WR_FLUSH_ERR");
  }

  @ParameterizedTest
  @CsvSource({
    "RDMA_WRITE, true, LOC_ACCESS_ERR, 00", "RDMA_WRITE, false, WR_FLUSH_ERR, 11",
    "RDMA_READ, true, LOC_ACCESS_ERR, 00", "RDMA_READ, false, WR_FLUSH_ERR, 01"
  })
  void deletingARegionUnderWorkInFlightGivesAnError(
      SendWr.Opcode opcode, boolean local, String status, String type) {
    RdmapPair pair = connect();
    Mr here = a.mr(100_000);
    Mr there = b.mr(100_000);
    a.post(write(1, there, 0, sge(here, 0, 100_000)).setOpcode(opcode));
    pair.step();
    (local ? a : b).delete(local ? here : there);
    pair.run();
    expectTerminate(pair, type, "00");
    a.expect("1:" + status);
  }

  private void expectTerminate(RdmapPair pair, String type, String code) {
    assertThat(pair.terminatesSent)
        .singleElement()
        .asString()
        .endsWith("(0x" + type + ", 0x" + code + ")");
    assertThat(pair.terminatesHeard).isEqualTo(pair.terminatesSent);
    assertThat(List.of(a.qp.state(), b.qp.state())).containsOnly(Qp.State.ERR);
  }
}
