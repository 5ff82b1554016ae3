package dev.weft.device;

import static dev.weft.device.Work.randomBytes;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.rts;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.WorkerHello;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.Cq;
import dev.weft.api.v1.CreateCqRequest;
import dev.weft.api.v1.CreatePdRequest;
import dev.weft.api.v1.GetCqRequest;
import dev.weft.api.v1.GetPdRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Pd;
import dev.weft.api.v1.Qp;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.Service;
import dev.weft.kit.ServiceKit;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RestartTest extends WithWorker {
  @Test
  void objectsComeBackWithTheirIdsKeysAndBytes() {
    Rig.Link link = rig.link(AdapterModel.IB);
    AdapterEntry a = link.a();
    Pd pd =
        rig.memory.createPd(CreatePdRequest.newBuilder().setParent(a.getName()).setId("p").build());
    Cq cq = rig.cqs.createCq(CreateCqRequest.newBuilder().setParent(a.getName()).setCqe(7).build());
    Qp unused =
        rig.qps.createQp(
            Rig.qpRequest(a).setId("q").setPd("p").setRecvCq(cq.getName()).setMaxSendWr(3).build());
    byte[] data = randomBytes(3, 10_000);
    Mr mr = rig.mr(a, data);
    Mr deleted = rig.mr(a, 1);
    Qp deletedQp = rig.qp(a);
    rig.delete(deleted);
    rig.delete(deletedQp, false);
    Qp inService = rig.get(link.qa());
    WorkerHello first = rig.fabric.hellos.getLast();

    rig.stop();
    rig.start();

    assertThat(rig.fabric.hellos.getLast().getName()).isEqualTo(first.getName());
    assertThat(rig.fabric.hellos.getLast().getIncarnation()).isNotEqualTo(first.getIncarnation());
    assertThat(rig.memory.getPd(GetPdRequest.newBuilder().setName(pd.getName()).build()))
        .isEqualTo(pd);
    assertThat(rig.cqs.getCq(GetCqRequest.newBuilder().setName(cq.getName()).build()))
        .isEqualTo(cq);
    assertThat(rig.get(mr)).isEqualTo(mr);
    assertThat(rig.read(mr)).isEqualTo(data);
    Qp failed = rig.get(inService);
    assertThat(failed.getStateReason()).contains("restarted");
    assertThat(rig.qpsOf(a))
        .containsExactly(
            inService.toBuilder()
                .setState(Qp.State.ERR)
                .setStateReason(failed.getStateReason())
                .build(),
            unused);
    Rig.refused("MR_NOT_FOUND", "", () -> rig.get(deleted));
    Mr later = rig.mr(a, 1);
    assertThat(later.getRkey()).isGreaterThan(deleted.getRkey());
    assertThat(later.getAddress()).isGreaterThan(deleted.getAddress());
    assertThat(rig.qp(a).getQpn()).isGreaterThan(deletedQp.getQpn());
  }

  @Test
  void anIwarpQpThatHadWorkOrAConnectionComesBackFailed() {
    AdapterEntry a = rig.fabric.add(AdapterModel.IWARP);
    Qp unused = rig.qp(a);
    Qp posted = rig.qp(a);
    rig.postRecv(posted, recv(1));
    assertThat(
            TestDatabase.query(
                rig.database,
                "select id from device.qps where posted and adapter_uid = " + a.getUid()))
        .containsExactly("" + posted.getQpn());
    String made = new ScriptedHost(rig.channel).bind(a, "connections/c", "").getQp();

    rig.stop();
    rig.start();

    assertThat(rig.get(unused)).isEqualTo(unused);
    assertThat(rig.get(posted).getState()).isEqualTo(Qp.State.ERR);
    assertThat(rig.qp(made).getState()).isEqualTo(Qp.State.ERR);
    WorkerState state = new ScriptedHost(rig.channel).state();
    assertThat(state.getTidsList()).isEmpty();
    assertThat(state.getQpsList())
        .extracting(WorkerState.Qp::getConnection)
        .containsExactly("connections/c");
  }

  @Test
  void aUsersQpIsSavedAsUsedBeforeItsConnectionGoesOn() throws SQLException {
    AdapterEntry a = rig.fabric.add(AdapterModel.IWARP);
    Qp qp = rig.qp(a);
    var host = new ScriptedHost(rig.channel);
    var bind = BindQp.newBuilder().setCookie(1).setConnection("connections/c").setQp(qp.getName());

    try (var blocker = DriverManager.getConnection(rig.database);
        var lock = blocker.createStatement()) {
      blocker.setAutoCommit(false);
      lock.execute("lock table device.qps");
      host.send(a, 0, ScriptedHost.cpl().setBindQp(bind));
      // This answer overtakes the bind's, which waits for the table.
      assertThat(host.listen(a, ScriptedHost.STID)).isEqualTo(Cpl.Status.NONE);
    }

    host.expect(a, CplCase.QP_RPL);
    assertThat(
            TestDatabase.query(
                rig.database, "select state from device.qps where adapter_uid = " + a.getUid()))
        .containsExactly("INIT");
  }

  @Test
  void aRegionWhoseFileIsMissingOrShortIsInvalidAndNeverZeros() throws IOException {
    AdapterEntry a = rig.fabric.add(AdapterModel.IB);
    Mr missing = rig.mr(a, randomBytes(1, 100));
    Mr cut = rig.mr(a, randomBytes(2, 100));
    rig.stop();
    List<Path> files = rig.files(a);
    Files.delete(files.get(0));
    Files.write(files.get(1), new byte[99]);
    Path orphan = Files.createFile(files.get(0).resolveSibling("999-00000100"));
    rig.start();

    assertThat(orphan).doesNotExist();
    assertThat(rig.get(missing).getStateReason()).contains("missing");
    assertThat(rig.get(cut).getStateReason()).contains("short");
    Qp qp = rig.qp(a);
    rig.wire(qp, a, qp, rts());
    for (Mr mr : List.of(missing, cut)) {
      assertThat(rig.get(mr).getState()).isEqualTo(Mr.State.INVALID);
      Rig.refused("MR_INVALID", "EFAULT", () -> rig.read(mr));
      Rig.refused("INVALID_SGE", "EINVAL", () -> rig.post(qp, send(1, sge(mr, 0, 1))));
      rig.delete(mr);
    }
    Rig.waitFor(() -> rig.files(a).isEmpty());
  }

  @Test
  void aRemovedAdapterLeavesNoRowOrFileEvenIfTheWorkerWasDown() throws IOException {
    Rig.Link link = rig.link(AdapterModel.IB);
    rig.mr(link.a(), 1);
    rig.mr(link.b(), 1);
    rig.fabric.remove(link.a());
    rig.stop();
    assertThat(rowsOf(link.b())).isEqualTo(6);
    rig.fabric.remove(link.b());
    rig.start();

    Rig.waitFor(() -> rowsOf(link.a()) + rowsOf(link.b()) == 0);
    assertThat(rig.files(link.a())).isEmpty();
    assertThat(rig.files(link.b())).isEmpty();
  }

  @Test
  void aSecondWorkerTakesTheNextFolderAndLeavesTheFirstOnesRowsAlone() {
    AdapterEntry a = rig.fabric.add(AdapterModel.IB);
    Mr mr = rig.mr(a, randomBytes(1, 10));
    String first = rig.fabric.hellos.getLast().getName();
    try (var kit = new ServiceKit("device", rig.database);
        Service _ = rig.startWorker(kit, "second:1")) {
      Rig.waitFor(() -> rig.fabric.hellos.getLast().getAddress().equals("second:1"));
      assertThat(rig.fabric.hellos.getLast().getName()).isNotEqualTo(first);
      assertThat(rig.folder.resolve("2/id")).exists();
    }
    rig.stop();
    rig.start();
    assertThat(rig.read(mr)).isEqualTo(randomBytes(1, 10));
  }

  private static int rowsOf(AdapterEntry adapter) {
    String sql =
        Stream.of("adapters", "pds", "cqs", "mrs", "srqs", "qps", "qp_attributes")
            .map(
                table ->
                    "select 1 from device." + table + " where adapter_uid = " + adapter.getUid())
            .collect(Collectors.joining(" union all "));
    return TestDatabase.query(rig.database, sql).size();
  }
}
