package dev.weft.it.amso1100;

import static dev.weft.it.amso1100.Card.assertErrno;
import static dev.weft.it.amso1100.Card.texts;
import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** PDs, CQs, QPs, their hints, and async events. */
class Amso1100VerbsTest {
  private static final String RECEIVE = "{'requests': [{'wrId': 1}]}";
  private static final String WRITE = "{'requests': [{'wrId': 1, 'opcode': 'RDMA_WRITE'}]}";

  private final Rest rest = WeftUp.shared().rest();
  private final Card card = Card.make(rest, "");

  /** Connects a QP that is made from this body to another Ammasso. */
  private End connect(String qpBody) {
    String peer = Card.make(rest, "").name();
    End.listen(rest, peer, true);
    String qp = name(card.create("qps", qpBody).ok());
    String body = "{'adapter': '%s', 'peer': '%s', 'port': %d, 'qp': '%s'}";
    return new End(rest, rest.post("connections", body, card.name(), peer, End.PORT, qp));
  }

  private void awaitPending(String cq, int count) {
    await().until(() -> rest.get(cq).get("pending").asInt() == count);
  }

  @Test
  void theThirdRequestOnQueueFiveHints00050003() {
    String qp = name(card.create("qps", "{}").ok());

    for (int i = 0; i < 3; i++) {
      rest.post(qp + ":postRecv", RECEIVE);
    }

    assertThat(card.insides().at("/hostHints/recent").valueStream().map(JsonNode::asString))
        .containsExactly("0x00050001", "0x00050002", "0x00050003");
    assertThat(card.queue(5).get("hinted").asInt()).isEqualTo(3);
    assertThat(card.queue(5).get("slots").asInt()).isEqualTo(513);
    assertThat(card.number("/cells")).isEqualTo(4 + 1 + 2);
  }

  @Test
  void aFreedPdIdRestsUntilTheSearchComesRound() {
    Card small = Card.make(rest, ", 'limits': {'maxPd': 4}"); // The default PD has id 0.
    small.create("pds", "{'id': 'a'}").ok();
    small.create("pds", "{'id': 'b'}").ok();
    rest.delete(small.name() + "/pds/a");

    small.create("pds", "{'id': 'c'}").ok();
    small.create("pds", "{'id': 'd'}").ok();

    assertThat(texts(small.insides().get("pds"), "name"))
        .map(name -> name.replaceAll(".*/", ""))
        .containsExactly("default", "d", "b", "c");
    assertErrno(small.create("pds", "{}"), "ENOMEM");
    assertThat(small.recent("requests")).as("only start-up's").hasSize(4);
  }

  @Test
  void armingWritesTheTypeAndTheArmedByteAndTheAdapterHintsOnce() {
    JsonNode cq = card.create("cqs", "{'id': 'c', 'cqe': 16}").ok();
    assertThat(cq.get("cqe").asInt()).isEqualTo(15);

    rest.post(name(cq) + ":arm", "{'solicitedOnly': true}");

    assertThat(card.queue(3).get("notificationType").asInt()).isEqualTo(3);
    assertThat(card.queue(3).get("armed").asInt()).isEqualTo(0x81);
    String qp = name(card.create("qps", "{'sendCq': 'c'}").ok());
    for (int i = 0; i < 16; i++) {
      rest.post(qp + ":postRecv", RECEIVE);
    }
    rest.post(qp + ":modify", "{'state': 'ERR'}");
    assertThat(rest.post(name(cq) + ":wait", "{'timeout': '30s'}").get("notifications").asInt())
        .isOne();
    assertThat(card.queue(3).get("pending").asInt()).isEqualTo(16);
    assertThat(card.queue(3).get("armed").asInt()).isZero();
    assertThat(card.insides().at("/adapterHints/recent").valueStream().map(JsonNode::asString))
        .containsOnlyOnce("0x00000003");
    assertErrno(rest.tryPost(qp + ":postRecv", RECEIVE), "EINVAL");
  }

  @Test
  void aSendSlotIsFreedOnlyWhenItsCompletionIsPolled() {
    End end = connect("{'maxSendWr': 4}");
    for (int i = 0; i < 4; i++) {
      rest.post(end.qp() + ":postSend", WRITE);
    }
    awaitPending(rest.get(end.qp()).get("sendCq").asString(), 4);

    assertErrno(rest.tryPost(end.qp() + ":postSend", WRITE), "EINVAL");
    end.poll(1);

    assertThat(card.queue(4).get("consumer").asInt()).isOne();
    rest.post(end.qp() + ":postSend", WRITE);
    assertThat(card.queue(4).get("producer").asInt()).as("it wrapped at 5 slots").isZero();
  }

  @Test
  void destroyingAQpLeavesNothingOfItsToPoll() {
    String cq = name(card.create("cqs", "{'id': 'c'}").ok());
    String qp = name(card.create("qps", "{'sendCq': 'c'}").ok());
    String other = name(card.create("qps", "{'sendCq': 'c'}").ok());
    rest.post(qp + ":postRecv", "{'requests': [{'wrId': 1}, {'wrId': 2}]}");
    rest.post(qp + ":postSend", "{'requests': [{'wrId': 3, 'opcode': 'SEND'}]}");
    rest.post(other + ":postRecv", "{'requests': [{'wrId': 4}]}");
    rest.post(qp + ":modify", "{'state': 'ERR'}");
    rest.post(other + ":modify", "{'state': 'ERR'}");
    awaitPending(cq, 4);

    rest.delete(qp);

    assertThat(rest.post(cq + ":poll", "{}").get("completions"))
        .extracting(completion -> completion.get("wrId").asLong())
        .containsExactly(4L);
  }

  @Test
  void aPostIsRefusedForOtherOpcodesAndTooManySges() {
    String post = name(card.create("qps", "{}").ok()) + ":postSend";
    String body = "{'requests': [{'opcode': '%s', 'sges': [%s]}]}";

    assertErrno(rest.tryPost(post, body, "LOCAL_INV", ""), "EINVAL");
    assertErrno(rest.tryPost(post, body, "RDMA_READ", "{}, {}"), "EINVAL");
    assertErrno(rest.tryPost(post, body, "SEND", "{}, {}, {}, {}, {}"), "EINVAL");
    assertThat(card.number("/hostHints/total")).isZero();
  }

  @Test
  void aZeroLengthSgeIsLeftOut() {
    End end = connect("{}");

    rest.post(
        end.qp() + ":postSend", "{'requests': [{'opcode': 'RDMA_WRITE', 'sges': [{'lkey': 9}]}]}");

    assertThat(end.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
  }

  @Test
  void aFaultIsAnEventOfItsOwnAtOneEndAndATerminateAtTheOther() {
    End end = connect("{}");
    End peer = end.peer();
    var target = new Card(rest, peer.connection().get("adapter").asString());

    end.rdma("RDMA_WRITE", end.register(100), peer.register(99));

    await().until(() -> card.asyncEvents().equals(List.of("QP_REQ_ERR")));
    assertThat(card.recent("events")).contains("TERMINATE_MESSAGE_RECEIVED");
    assertThat(target.asyncEvents()).containsExactly("QP_ACCESS_ERR");
    assertThat(target.recent("events")).contains("TAGGED_BASE_BOUNDS_VIOLATION");
  }

  @Test
  void localMemoryOutOfBoundsCompletesWithLocProtErr() {
    End end = connect("{}");
    JsonNode mr = end.register(8);

    rest.post(
        end.qp() + ":postSend",
        "{'requests': [{'opcode': 'SEND', 'sges': [{'address': %s, 'length': 9, 'lkey': %s}]}]}",
        mr.get("address"),
        mr.get("lkey"));

    assertThat(end.poll(1).getFirst().get("status").asString()).isEqualTo("LOC_PROT_ERR");
  }

  @Test
  void aCqThatOverflowsRaisesCqErrAndItsQpARequestError() {
    card.create("cqs", "{'id': 'c', 'cqe': 1}").ok();
    End end = connect("{'sendCq': 'c'}");

    rest.post(end.qp() + ":postSend", WRITE);
    rest.post(end.qp() + ":postSend", WRITE);

    await().until(() -> card.asyncEvents().equals(List.of("CQ_ERR", "QP_REQ_ERR")));
    assertThat(card.recent("events"))
        .containsSubsequence("CQ_OVERFLOW", "CQ_SQ_COMPLETION_OVERFLOW");
  }

  @Test
  void askingForSqeClosesInOrder() {
    End end = connect("{}");

    rest.post(end.qp() + ":modify", "{'state': 'SQE'}");

    await().until(() -> end.now().get("closeReason").asString().equals("DISCONNECTED"));
    assertThat(card.recent("events"))
        .containsExactly("ACTIVE_CONNECT_RESULTS", "LLP_CLOSE_COMPLETE");
  }
}
