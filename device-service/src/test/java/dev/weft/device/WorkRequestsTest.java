package dev.weft.device;

import static dev.weft.device.Rig.refused;
import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static dev.weft.device.Work.write;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.SendWr.Opcode;
import dev.weft.device.worker.AdapterModel;
import org.junit.jupiter.api.Test;

/** The parts of work requests that no transport carries out. */
class WorkRequestsTest extends WithWorker {
  @Test
  void inlineBytesAreCopiedAtThePost() {
    Rig.Link link = rig.link(AdapterModel.IB);
    Mr source = rig.mr(link.a(), new byte[] {1, 2});
    Mr inbox = rig.mr(link.b(), 2);

    rig.post(link.qa(), send(1, sge(source, 0, 2)).setInline(true)); // It waits for a receive.
    rig.delete(source);
    rig.postRecv(link.qb(), recv(2, sge(inbox, 0, 2)));

    rig.expect(link.qb(), "2:SUCCESS");
    assertThat(rig.read(inbox)).containsExactly(1, 2);
  }

  @Test
  void requestsThatCouldNeverBeCarriedOutAreRefused() {
    AdapterEntry a = rig.fabric.add(AdapterModel.IWARP);
    Qp qp = rig.qps.createQp(Rig.qpRequest(a).setMaxInlineData(4).build());
    Mr mr = rig.mr(a, 16);
    ByteString one = ByteString.copyFrom(new byte[1]);

    refuse("INVALID_INLINE", qp, send(1, sge(mr, 0, 5)).setInline(true));
    refuse("INVALID_INLINE", qp, send(1, sge(mr, 0, 1)).setData(one));
    refuse("INVALID_INLINE", qp, read(1, mr, 0).setData(one));
    refuse("INVALID_SGE", qp, send(1, sge(mr, 15, 2)).setInline(true));
    refuse("INVALID_SGE", qp, send(1, sge(mr, 4, 8)).setOpcode(Opcode.ATOMIC_FETCH_AND_ADD));
    refuse("INVALID_SGE", qp, send(1, sge(mr, 0, 4)).setOpcode(Opcode.ATOMIC_CMP_AND_SWP));
    refuse("INVALID_SGE", qp, send(1).setOpcode(Opcode.RDMA_READ_WITH_INV));
    refuse("INVALID_OPCODE", qp, send(1).setOpcode(Opcode.SEND_WITH_IMM));
    refuse("INVALID_ACCESS", qp, register(1, 0).addAccess(Access.Flag.REMOTE_ATOMIC));
    refused(
        "INVALID_QP_TYPE",
        "EINVAL",
        () -> rig.qps.createQp(Rig.qpRequest(a).setType(Qp.Type.UD).build()));
  }

  @Test
  void aRegionIsRegisteredAgainUnderANewKeyAndKeepsItAcrossARestart() {
    Rig.Link link = rig.link(AdapterModel.IWARP);
    Mr mr = rig.mr(link.a(), new byte[] {5});
    Mr spare = rig.mr(link.a(), 1);
    Mr remote = rig.mr(link.b(), 1);
    int key = mr.getRkey() ^ 1;

    rig.post(
        link.qa(),
        read(1, remote, 0, sge(spare, 0, 1)).setOpcode(Opcode.RDMA_READ_WITH_INV),
        send(2).setOpcode(Opcode.LOCAL_INV).setInvalidateRkey(mr.getLkey()),
        register(3, key),
        write(4, remote, 0, sge(mr, 0, 1).toBuilder().setLkey(key).build()),
        register(5, key));

    rig.expect(link.qa(), "1:SUCCESS", "2:SUCCESS", "3:SUCCESS", "4:SUCCESS", "5:MW_BIND_ERR");
    assertThat(rig.read(remote)).containsExactly(5);
    rig.stop();
    rig.start();
    assertThat(rig.get(mr))
        .isEqualTo(mr.toBuilder().setLkey(key).setRkey(key).clearAccess().build());
    assertThat(rig.get(spare).getState()).isEqualTo(Mr.State.FREE);
    assertThat(rig.read(mr)).containsExactly(5);
  }

  private static SendWr.Builder register(long id, int key) {
    return send(id).setOpcode(Opcode.REG_MR).setRkey(key);
  }

  private static void refuse(String reason, Qp qp, SendWr.Builder request) {
    refused(reason, "EINVAL", () -> rig.post(qp, request));
  }
}
