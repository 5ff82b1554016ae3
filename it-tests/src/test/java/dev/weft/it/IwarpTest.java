package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** What a user sees of MPA and RDMAP. */
class IwarpTest {
  private final Rest rest = WeftUp.shared().rest();
  private String a;
  private String b;

  @BeforeEach
  void makeAdapters() {
    a = name(rest.post("adapters", "{'model': 'iwarp'}"));
    b = name(rest.post("adapters", "{'model': 'iwarp'}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'markers': true       | 'markers': true                  | receiveMarkers | true
          'crc': false          | 'crc': false                     | crc            | false
          'rtr': ['WRITE', 'READ'] | 'rtr': ['READ']               | rtr            | READ
          'rtr': ['SEND']       | 'markers': true                  | rtr            | SEND
          'peerToPeer': false   | 'sendFirst': true                | sendFirst      | true
          'markers': true       | 'revision': 1, 'sendFirst': true | revision       | 1
          """)
  void theResponderSendsFirstAndDataMovesOnAnyTerms(
      String connect, String listen, String term, String agreed) {
    End active = connect("'mpa': {" + connect + "}", listen);
    End passive = active.peer();

    passive.roundTrip(active.register(20_000), 1);
    active.roundTrip(passive.register(20_000), 2);

    for (End end : List.of(active, passive)) {
      assertThat(end.now().at("/mpa/agreed/" + term).asString()).isEqualTo(agreed);
    }
    assertThat(rest.list(a + "/qps")).hasSize(1);
  }

  @Test
  void aQpsOwnDepthsGoOnTheWireAndAnAcceptMayOverruleItsListener() {
    String qp = name(rest.post(a + "/qps", "{}"));
    rest.post(
        qp + ":modify",
        "{'state': 'INIT', 'attributes': {'maxRdAtomic': 3, 'maxDestRdAtomic': 5}}");
    rest.post("listeners", "{'adapter': '%s', 'port': 7471, 'mpa': {'ird': 7, 'ord': 1}}", b);
    rest.post("connections", connectWith("'async': true, 'qp': '" + qp + "'"));
    JsonNode request =
        await()
            .until(
                () -> rest.list("connections?state=REQUESTED&adapter=" + b), all -> !all.isEmpty())
            .getFirst();
    assertThat(depths(request.at("/mpa/peer"))).isEqualTo("5/3");

    JsonNode accepted = rest.post(name(request) + ":accept", "{'mpa': {'ord': 9}}");

    assertThat(depths(accepted.at("/mpa/agreed"))).isEqualTo("7/5");
    assertThat(rest.get(qp).at("/attributes/maxRdAtomic").asInt()).isEqualTo(3);
    assertThat(rest.get(qp).at("/attributes/maxDestRdAtomic").asInt()).isEqualTo(5);
  }

  @Test
  void aQpTakesItsOwnDepthsToItsNextConnectionAndNotThoseThatWereAgreed() {
    String qp = name(rest.post(a + "/qps", "{}"));
    rest.post(qp + ":modify", "{'attributes': {'maxDestRdAtomic': 5}}");
    End first = connect("'qp': '" + qp + "', 'mpa': {'ird': 9, 'ord': 0}", "");
    assertThat(depths(first.now().at("/mpa/agreed"))).isEqualTo("9/0");
    rest.post(name(first.connection()) + ":disconnect", "{}");

    var second = new End(rest, rest.post("connections", connectWith("'qp': '" + qp + "'")));

    assertThat(depths(second.now().at("/mpa/agreed"))).isEqualTo("5/128");
    second.roundTrip(second.peer().register(8), 1);
  }

  @Test
  void choicesThatCannotBeMetAreRefusedWithTheirCause() {
    rest.tryPost("connections", connectWith("'mpa': {'ird': 129}")).refused(400, "at most 128");
    rest.tryPost("connections", connectWith("'mpa': {'revision': 1, 'peerToPeer': true}"))
        .refused(400, "needs revision 2");
    String ib = name(rest.post("adapters", "{'model': 'ib'}"));
    rest.tryPost("listeners", "{'adapter': '%s', 'mpa': {'crc': true}}", ib)
        .refused(400, "Leave mpa out");
    rest.post(
        "listeners",
        "{'adapter': '%s', 'port': 7471, 'autoAccept': true, 'mpa': {'rtr': ['READ']}}",
        b);
    rest.tryPost("connections", connectWith("'mpa': {'rtr': ['SEND']}"))
        .refused(400, "[READ]", "[SEND]");
  }

  @Test
  void aSendWithNoReceiveIsNotRetriedButTerminatedAndItsSenderGetsQpReqErr() {
    End active = connect("'mpa': {}", "");

    active.postSend(1, active.register(8));

    assertThat(active.poll(1).getFirst().get("status").asString()).isEqualTo("WR_FLUSH_ERR");
    assertEvent(a, "QP_REQ_ERR", "(0x12, 0x02)");
    assertEvent(b, "QP_FATAL", "no receive posted");
    awaitClosed(active, "TERMINATED");
  }

  @Test
  void aLocalInvalidateThatFailsEndsTheStreamWithATerminate() {
    End active = connect("'mpa': {}", "");

    rest.post(
        active.qp() + ":postSend", "{'requests': [{'opcode': 'LOCAL_INV', 'invalidateRkey': 1}]}");

    assertThat(active.poll(1).getFirst().get("status").asString()).isEqualTo("MW_BIND_ERR");
    awaitClosed(active, "TERMINATED");
    assertEvent(b, "QP_REQ_ERR", "(0x00, 0x00)");
  }

  @Test
  void aGracefulDisconnectGivesEachSideOneDisconnectedAndFlushesItsReceives() {
    End active = connect("'mpa': {}", "");
    List<End> ends = List.of(active, active.peer());
    ends.forEach(end -> end.postRecv(1, end.register(8)));

    rest.post(name(active.connection()) + ":disconnect", "{}");

    for (End end : ends) {
      assertThat(end.now().get("cmEvents").values())
          .filteredOn(event -> event.get("type").asString().equals("DISCONNECTED"))
          .extracting(event -> event.get("status").asInt())
          .containsExactly(0);
      assertThat(end.poll(1).getFirst().get("status").asString()).isEqualTo("WR_FLUSH_ERR");
    }
  }

  private End connect(String connect, String listen) {
    rest.post(
        "listeners",
        "{'adapter': '%s', 'port': 7471, 'autoAccept': true, 'mpa': {" + listen + "}}",
        b);
    return new End(rest, rest.post("connections", connectWith(connect)));
  }

  private String connectWith(String fields) {
    return "{'adapter': '%s', 'peer': '%s', 'port': 7471, %s}".formatted(a, b, fields);
  }

  private void awaitClosed(End active, String reason) {
    for (End end : List.of(active, active.peer())) {
      await().until(() -> end.now().get("state").asString(), "CLOSED"::equals);
      assertThat(end.now().get("closeReason").asString()).isEqualTo(reason);
    }
  }

  private void assertEvent(String adapter, String type, String words) {
    List<JsonNode> events = rest.list(adapter + "/asyncEvents");
    assertThat(events).extracting(event -> event.get("type").asString()).containsExactly(type);
    assertThat(events.getFirst().get("message").asString()).contains(words);
  }

  private static String depths(JsonNode mpa) {
    return mpa.get("ird").asInt() + "/" + mpa.get("ord").asInt();
  }
}
