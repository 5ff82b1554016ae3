package dev.weft.device;

import static dev.weft.device.Rig.refused;
import static dev.weft.device.Work.init;
import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.rtr;
import static dev.weft.device.Work.rts;
import static dev.weft.device.Work.send;
import static dev.weft.device.Work.sge;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.BatchCreateQpsRequest;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.ListQpsRequest;
import dev.weft.api.v1.ListQpsResponse;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.error.ApiException;
import dev.weft.testkit.TestDatabase;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class QpApiTest extends WithWorker {
  private final AdapterEntry a = rig.fabric.add(AdapterModel.IB);

  @Test
  void everyPairOfInfinibandStatesIsAllowedOrRefusedAsTheTableSays() {
    Set<String> legal =
        Set.of(
            "RESET>INIT",
            "INIT>INIT",
            "INIT>RTR",
            "RTR>RTS",
            "RTS>RTS",
            "RTS>SQD",
            "SQD>SQD",
            "SQD>RTS");
    List<State> way = List.of(State.RESET, State.INIT, State.RTR, State.RTS, State.SQD, State.ERR);
    for (State from : way) {
      for (State to : EnumSet.range(State.RESET, State.ERR)) {
        Qp qp = rig.qp(a);
        for (int i = 1; i <= way.indexOf(from); i++) {
          rig.modify(qp, way.get(i), required(way.get(i - 1), way.get(i)));
        }
        if (legal.contains(from + ">" + to)
            || to == State.RESET
            || (to == State.ERR && from != State.RESET)) {
          assertThat(rig.modify(qp, to, required(from, to)).getState()).isEqualTo(to);
        } else {
          Qp before = rig.get(qp);
          refused("ILLEGAL_QP_TRANSITION", "EINVAL", () -> rig.modify(qp, to));
          assertThat(rig.get(qp)).isEqualTo(before);
        }
      }
    }
  }

  @Test
  void aMissingExtraOrIllegalAttributeIsNamedAndChangesNothing() {
    Qp qp = rig.qp(a);
    refused("INVALID_QP_ATTRIBUTE", "EINVAL", () -> rig.modify(qp, State.INIT, init().setPort(0)));
    refused(
        "INVALID_QP_ATTRIBUTE", "EINVAL", () -> rig.modify(qp, State.INIT, init().setPkeyIndex(1)));
    Qp before = rig.modify(qp, State.INIT, init());
    Map<String, QpAttributes.Builder> bad =
        Map.of(
            "minRnrTimer", rtr(1, 2).clearMinRnrTimer(),
            "sqPsn", rtr(1, 2).setSqPsn(1),
            "dlid", rtr(0xC000, 2),
            "destQpn", rtr(1, -1),
            "pathMtu", rtr(1, 2).setPathMtu(1500),
            "maxDestRdAtomic", rtr(1, 2).setMaxDestRdAtomic(129));
    bad.forEach(
        (name, attributes) -> {
          assertThatThrownBy(() -> rig.modify(qp, State.RTR, attributes))
              .hasMessageContainingAll("INVALID_ARGUMENT", name);
          assertThat(rig.get(qp)).isEqualTo(before);
        });
    rig.modify(qp, State.RTR, rtr(1, 2));
    refused("LIMIT_EXCEEDED", "EINVAL", () -> rig.modify(qp, State.RTS, rts().setRetryCnt(8)));
  }

  @Test
  void postsFollowTheStateAndErrFlushesInOrder() {
    Qp qp = rig.qp(a);
    refused("WRONG_QP_STATE", "EINVAL", () -> rig.postRecv(qp, recv(0)));
    rig.modify(qp, State.INIT, init());
    rig.postRecv(qp, recv(0));
    assertThat(rig.modify(qp, State.RESET)).isEqualTo(qp);
    rig.modify(qp, State.INIT, init());
    rig.postRecv(qp, recv(1), recv(2), recv(3));
    refused("WRONG_QP_STATE", "EINVAL", () -> rig.post(qp, send(0)));

    rig.modify(qp, State.ERR);
    rig.postRecv(qp, recv(4));
    rig.post(qp, send(5).setUnsignaled(true));

    rig.expect(
        qp,
        "1:WR_FLUSH_ERR",
        "2:WR_FLUSH_ERR",
        "3:WR_FLUSH_ERR",
        "4:WR_FLUSH_ERR",
        "5:WR_FLUSH_ERR");
  }

  @Test
  void aRefusedRequestLeavesThoseBeforeItPosted() {
    Qp qp = rig.qps.createQp(Rig.qpRequest(a).setMaxRecvWr(1).build());
    rig.wire(qp, a, qp, rts().setMaxRdAtomic(0));
    Mr mr = rig.mr(a, 8);
    ApiException full = refused("QUEUE_FULL", "ENOMEM", () -> rig.postRecv(qp, recv(1), recv(2)));
    assertThat(full.getMessage()).startsWith("requests[1]: ");
    assertThat(full.metadata("posted")).isEqualTo("1");
    refused("INVALID_SGE", "EINVAL", () -> rig.post(qp, send(3), send(4, sge(mr, 1, 8))));
    refused("WRONG_QP_STATE", "EINVAL", () -> rig.post(qp, read(5, mr, 0)));
    refused("INVALID_OPCODE", "EINVAL", () -> rig.post(qp, send(6).clearOpcode()));
    refused("LIMIT_EXCEEDED", "EINVAL", () -> rig.post(qp, send(7, sge(mr, 0, -1))));
    refused(
        "LIMIT_EXCEEDED",
        "EINVAL",
        () -> rig.post(qp, send(8).addAllSges(Collections.nCopies(33, sge(mr, 0, 1)))));
    rig.expect(qp, "1:SUCCESS", "3:SUCCESS");
  }

  @Test
  void anIdleIwarpQpFollowsItsOwnTable() {
    Qp qp = rig.qp(rig.fabric.add(AdapterModel.IWARP));
    rig.post(qp, send(1));
    assertThat(rig.modify(qp, State.RTR)).isEqualTo(qp.toBuilder().setPostedSends(1).build());
    assertThat(
            rig.modify(qp, State.INIT, QpAttributes.newBuilder().setMaxRdAtomic(3))
                .getAttributes()
                .getMaxRdAtomic())
        .isEqualTo(3);
    refused("UNEXPECTED_QP_ATTRIBUTE", "EINVAL", () -> rig.modify(qp, State.INIT, init()));
    for (State state : List.of(State.RTS, State.SQD, State.SQE)) {
      refused("ILLEGAL_QP_TRANSITION", "EINVAL", () -> rig.modify(qp, state));
    }
    rig.modify(qp, State.ERR);
    rig.expect(qp, "1:WR_FLUSH_ERR");
    assertThat(rig.modify(qp, State.RESET)).isEqualTo(qp);
  }

  @Test
  void aBatchIsAllOrNoneAndListsInPages() {
    var batch = BatchCreateQpsRequest.newBuilder().setParent(a.getName());
    batch.addAllQps(Collections.nCopies(998, CreateQpRequest.getDefaultInstance()));
    batch.addQpsBuilder().setId("twice");
    batch.addQpsBuilder().setId("twice");
    assertThat(refused("QP_EXISTS", "", () -> rig.qps.batchCreateQps(batch.build())).getMessage())
        .startsWith("qps[999]: ");
    batch.getQpsBuilder(999).clearId().setSendCq("none");
    refused("CQ_NOT_FOUND", "", () -> rig.qps.batchCreateQps(batch.build()));
    assertThat(rig.qpsOf(a)).isEmpty();

    List<Qp> made = rig.qps.batchCreateQps(batch.removeQps(999).build()).getQpsList();

    var list = ListQpsRequest.newBuilder().setParent(a.getName()).setPageSize(600);
    ListQpsResponse first = rig.qps.listQps(list.build());
    ListQpsResponse second = rig.qps.listQps(list.setPageToken(first.getNextPageToken()).build());
    assertThat(first.toBuilder().mergeFrom(second).getQpsList()).isEqualTo(made);
    assertThat(
            TestDatabase.query(
                rig.database, "select count(*) from device.qps where adapter_uid = " + a.getUid()))
        .containsExactly("999");
  }

  private QpAttributes.Builder required(State from, State to) {
    return switch (from + ">" + to) {
      case "RESET>INIT" -> init();
      case "INIT>RTR" -> rtr(a.getIpAddress(), 2);
      case "RTR>RTS" -> rts();
      default -> QpAttributes.newBuilder();
    };
  }
}
