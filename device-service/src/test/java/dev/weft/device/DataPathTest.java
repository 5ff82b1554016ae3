package dev.weft.device;

import static dev.weft.device.Work.randomBytes;
import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.rts;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.api.internal.v1.TrafficReport;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.Sge;
import dev.weft.device.worker.AdapterModel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DataPathTest extends WithWorker {
  private static final int MIB = 1 << 20;

  @ParameterizedTest
  @EnumSource
  void writesReadsAndSendsMoveRealBytes(AdapterModel model) {
    Rig.Link link = rig.link(model);
    byte[] data = randomBytes(1, MIB);
    Mr source = rig.mr(link.a(), data);
    Mr back = rig.mr(link.a(), MIB);
    Mr target = rig.mr(link.b(), MIB);
    Mr inbox = rig.mr(link.b(), 5);
    rig.postRecv(link.qb(), recv(9, sge(inbox, 0, 5)));

    rig.post(
        link.qa(),
        write(1, target, 0, sge(source, 0, MIB)).setUnsignaled(true),
        read(2, target, 0, sge(back, 0, MIB)),
        send(3, sge(source, 0, 5)));

    assertThat(rig.poll(link.qa(), 2))
        .extracting(
            Completion::getWrId,
            Completion::getStatus,
            Completion::getOpcode,
            Completion::getByteLen)
        .containsExactly(
            tuple(2L, Completion.Status.SUCCESS, Completion.Opcode.RDMA_READ, MIB),
            tuple(3L, Completion.Status.SUCCESS, Completion.Opcode.SEND, 5));
    rig.expect(link.qb(), "9:SUCCESS");
    assertThat(rig.read(target)).isEqualTo(data);
    assertThat(rig.read(back)).isEqualTo(data);
    assertThat(rig.read(inbox)).isEqualTo(Arrays.copyOf(data, 5));
  }

  @Test
  void aFlushCountsAPolledInfinibandWriteToTheByte() {
    Rig.Link link = rig.link(AdapterModel.IB);
    rig.post(link.qa(), write(1, rig.mr(link.b(), MIB), 0, sge(rig.mr(link.a(), MIB), 0, MIB)));
    rig.expect(link.qa(), "1:SUCCESS");

    PathTraffic forth = rig.fabric.traffic(link.a(), link.b());
    assertThat(forth.getPackets()).isEqualTo(256);
    assertThat(forth.getOctets()).isEqualTo(MIB + 256 * (8 + 12 + 4) + 16);
    PathTraffic acks = rig.fabric.traffic(link.b(), link.a());
    assertThat(acks.getPackets()).isBetween(1L, 16L);
    assertThat(acks.getOctets()).isEqualTo(28 * acks.getPackets());
    assertThat(rig.kit.meters().get("weft.device.sent.bytes").tag("model", "ib").counter().count())
        .isGreaterThan(MIB);
  }

  @Test
  void aFlushCountsAPolledIwarpWriteAsEthernetFrames() {
    Rig.Link link = rig.link(AdapterModel.IWARP);
    Mr source = rig.mr(link.a(), MIB);
    Mr target = rig.mr(link.b(), MIB);
    rig.post(link.qa(), write(1, target, 0));
    rig.expect(link.qa(), "1:SUCCESS");
    PathTraffic before = rig.fabric.traffic(link.a(), link.b());

    rig.post(link.qa(), write(2, target, 0, sge(source, 0, MIB)));
    rig.expect(link.qa(), "2:SUCCESS");

    // An MTU of 1,500 leaves 1,440 bytes after IP, TCP, MPA and DDP.
    int frames = Math.ceilDiv(MIB, 1440);
    PathTraffic after = rig.fabric.traffic(link.a(), link.b());
    assertThat(after.getPackets() - before.getPackets()).isEqualTo(frames);
    assertThat(after.getOctets() - before.getOctets()).isEqualTo(MIB + frames * (58L + 20));
  }

  @Test
  void reportsComeUnaskedAndAreSentAgainUntilCommitted() {
    Rig.Link link = rig.link(AdapterModel.IB);
    rig.fabric.traffic(link.a(), link.b());
    rig.fabric.commitsReports = false;
    int earlier = rig.fabric.reports.size();
    rig.post(link.qa(), write(1, Mr.getDefaultInstance(), 0));
    rig.expect(link.qa(), "1:SUCCESS");
    Rig.waitFor(() -> rig.fabric.reports.size() > earlier);
    rig.fabric.traffic(link.a(), link.b());
    List<TrafficReport> all = List.copyOf(rig.fabric.reports);
    List<TrafficReport> uncommitted = all.subList(earlier, all.size());

    rig.fabric.reports.clear();
    rig.fabric.commitsReports = true;
    rig.fabric.dropSessions();

    Rig.waitFor(() -> rig.fabric.reports.size() >= uncommitted.size());
    assertThat(rig.fabric.reports).isEqualTo(uncommitted);
    assertThat(all).extracting(TrafficReport::getNumber).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void aPathIsAskedForOnceAnEpochAndPacketsWaitForItWithoutTimingOut() {
    AdapterEntry a = rig.fabric.add(AdapterModel.IB);
    Qp one = rig.qp(a);
    Qp two = rig.qp(a);
    int asked = rig.fabric.pathsAsked.get();
    rig.wire(one, a, two, rts().setTimeout(17).setRetryCnt(0));
    rig.wire(two, a, one, rts());
    rig.post(one, write(1, Mr.getDefaultInstance(), 0));
    rig.expect(one, "1:SUCCESS");
    rig.fabric.add(AdapterModel.IB);
    rig.post(two, write(2, Mr.getDefaultInstance(), 0));
    rig.expect(two, "2:SUCCESS");
    assertThat(rig.fabric.pathsAsked.get()).isEqualTo(asked + 1);

    rig.fabric.answersPaths = false;
    rig.fabric.newEpoch();
    rig.post(one, write(3, Mr.getDefaultInstance(), 0));
    Rig.waitFor(() -> rig.fabric.pathsAsked.get() > asked + 9); // Longer than its one try lasts.
    rig.expect(one);
    rig.fabric.answersPaths = true;
    rig.expect(one, "3:SUCCESS");
  }

  @Test
  void aPeerThatIsDeletedGivesRetryExceeded() {
    AdapterEntry a = rig.fabric.add(AdapterModel.IB);
    AdapterEntry b = rig.fabric.add(AdapterModel.IB);
    Qp qp = rig.qp(a);
    rig.wire(qp, b, rig.qp(b), rts().setTimeout(8).setRetryCnt(1));
    rig.fabric.remove(b);

    rig.post(qp, send(1), send(2));

    rig.expect(qp, "1:RETRY_EXC_ERR", "2:WR_FLUSH_ERR");
    assertThat(rig.get(qp).getStateReason()).contains("did not answer");
    assertThat(
            rig.kit
                .meters()
                .get("weft.device.drops")
                .tags("model", "ib", "cause", "NO_PATH")
                .counter()
                .count())
        .isGreaterThanOrEqualTo(2);
  }

  @Test
  void aStreamWhosePathIsCutFails() {
    Rig.Link link = rig.link(AdapterModel.IWARP);
    rig.fabric.cut = true;
    try {
      rig.fabric.newEpoch();
      rig.post(link.qa(), send(1));
      rig.expect(link.qa(), "1:WR_FLUSH_ERR");
      assertThat(rig.get(link.qa()).getStateReason()).contains("ETIMEDOUT");
    } finally {
      rig.fabric.cut = false;
    }
  }

  @Test
  void anUnsignalledWriteWithABadRkeyFailsBothQps() {
    Rig.Link link = rig.link(AdapterModel.IB);
    Mr target = rig.mr(link.b(), 8);
    Sge local = sge(rig.mr(link.a(), randomBytes(1, 8)), 0, 8);

    rig.post(
        link.qa(),
        write(1, target, 0, local).setRkey(target.getRkey() + 1).setUnsignaled(true),
        send(2));

    rig.expect(link.qa(), "1:REM_ACCESS_ERR", "2:WR_FLUSH_ERR");
    assertThat(rig.get(link.qa()).getState()).isEqualTo(Qp.State.ERR);
    assertThat(rig.get(link.qb()).getState()).isEqualTo(Qp.State.ERR);
    assertThat(rig.read(target)).containsOnly(0);
  }

  @Test
  void aSendWaitsForItsReceiveAndADrainingQpHoldsNewWork() {
    Rig.Link link = rig.link(AdapterModel.IB);
    rig.post(link.qa(), send(1));
    Rig.waitFor(() -> rig.fabric.traffic(link.a(), link.b()).getPackets() > 1);
    rig.modify(link.qa(), Qp.State.SQD);
    rig.post(link.qa(), send(2));
    rig.postRecv(link.qb(), recv(11), recv(12));

    rig.expect(link.qa(), "1:SUCCESS");
    rig.expect(link.qb(), "11:SUCCESS");
    rig.modify(link.qa(), Qp.State.SQD, QpAttributes.newBuilder().setDlid(link.b().getIpAddress()));
    rig.expect(link.qa());
    rig.modify(link.qa(), Qp.State.RTS);
    rig.expect(link.qa(), "2:SUCCESS");
  }

  @ParameterizedTest
  @EnumSource
  void manyQpsOfTwoAdaptersShareTheWireInBothDirections(AdapterModel model) {
    List<Rig.Link> links = Stream.generate(() -> rig.link(model)).limit(3).toList();
    byte[] data = randomBytes(2, 3 * MIB);
    List<Mr> copies = new ArrayList<>();
    List<Runnable> posts = new ArrayList<>();
    for (Rig.Link link : links) {
      Mr source = rig.mr(link.a(), data);
      Mr written = rig.mr(link.b(), data.length);
      Mr pulled = rig.mr(link.b(), data.length);
      copies.addAll(List.of(written, pulled));
      posts.add(() -> rig.post(link.qa(), write(1, written, 0, sge(source, 0, data.length))));
      posts.add(() -> rig.post(link.qb(), read(2, source, 0, sge(pulled, 0, data.length))));
    }
    posts.forEach(Runnable::run);
    for (Rig.Link link : links) {
      rig.expect(link.qa(), "1:SUCCESS");
      rig.expect(link.qb(), "2:SUCCESS");
    }
    copies.forEach(copy -> assertThat(Arrays.mismatch(rig.read(copy), data)).isEqualTo(-1));
  }
}
