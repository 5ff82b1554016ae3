package dev.weft.it.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The Terminate codes and events that a T3 gives its peer and its user. */
class Cxgb3FaultTest extends WithT3s {
  private final String a = t3();
  private final String b = listening(t3());
  private final End end = End.connect(rest, a, b);
  private final End peer = end.peer();

  @ParameterizedTest
  @CsvSource({
    "RDMA_WRITE, rkey, 4096, '(0x01, 0x00)'",
    "RDMA_WRITE, address, 4096, '(0x11, 0x01)'",
    "RDMA_READ, address, 4096, '(0x01, 0x01)'"
  })
  void aBadWriteOrReadRaisesQpReqErrAtBothEnds(
      String opcode, String field, int error, String cause) {
    var remote = (ObjectNode) peer.register(8);
    remote.put(field, remote.get(field).asLong() + error);

    end.rdma(opcode, end.register(8), remote);

    expect(cause, "QP_REQ_ERR");
  }

  @ParameterizedTest
  @ValueSource(strings = {"RDMA_WRITE", "RDMA_READ"})
  void aForeignStagIsBlamedOnRdmap(String opcode) {
    end.rdma(opcode, end.register(8), inAnotherPd());

    expect("(0x01, 0x03)", "QP_REQ_ERR");
  }

  @ParameterizedTest
  @ValueSource(strings = {"RDMA_WRITE", "RDMA_READ"})
  void anOffsetThatWrapsIsBlamedOnRdmap(String opcode) {
    var remote = (ObjectNode) peer.register(8);
    end.rdma(opcode, end.register(8), remote.put("address", Long.toUnsignedString(-4)));

    expect("(0x01, 0x04)", "QP_REQ_ERR");
  }

  @ParameterizedTest
  @CsvSource({"0, '(0x01, 0x09)'", "4096, '(0x02, 0x09)'"})
  void aForeignOrUnknownStagCannotBeInvalidated(int error, String cause) {
    peer.postRecv(1, peer.register(8));
    rest.post(
        end.qp() + ":postSend",
        "{'requests': [{'opcode': 'SEND_WITH_INV', 'invalidateRkey': %d}]}",
        inAnotherPd().get("rkey").asLong() + error);

    expect(cause, "QP_ACCESS_ERR");
  }

  @Test
  void aSendWithNoReceiveIsFatal() {
    end.postSend(1, end.register(8));
    expect("(0x12, 0x02)", "QP_FATAL");
  }

  @Test
  void aSendThatIsTooLongEndsItsReceiveWithFatalErr() {
    peer.postRecv(1, peer.register(4));
    end.postSend(1, end.register(8));

    assertThat(words(peer.poll(1).getFirst(), "status")).isEqualTo("FATAL_ERR");
    expect("(0x12, 0x05)", "QP_FATAL");
  }

  @Test
  void aBadCrcGetsTheT3sOwnErrorType() {
    end.roundTrip(peer.register(8), 1); // Until one good FPDU has come, a responder sends nothing.
    rest.post(a + "/faults", "{'badCrc': {}}");
    end.rdma("RDMA_WRITE", end.register(8), peer.register(8));
    expect("(0x23, 0x02)", "QP_FATAL");
  }

  private JsonNode inAnotherPd() {
    return rest.post(
        b + "/mrs",
        "{'length': 8, 'pd': %s, 'access': ['LOCAL_WRITE', 'REMOTE_WRITE', 'REMOTE_READ']}",
        rest.post(b + "/pds", "{}").get("name"));
  }

  private void expect(String cause, String peersEvent) {
    JsonNode closed = awaitState(end, "CLOSED");
    assertThat(words(closed, "closeReason", "closeMessage")).contains("TERMINATED", cause);
    assertThat(column(rest.get(a + "/asyncEvents").get("asyncEvents"), "type"))
        .contains("QP_REQ_ERR");
    assertThat(column(rest.get(b + "/asyncEvents").get("asyncEvents"), "type"))
        .filteredOn(type -> type.startsWith("QP_"))
        .containsExactly(peersEvent);
  }
}
