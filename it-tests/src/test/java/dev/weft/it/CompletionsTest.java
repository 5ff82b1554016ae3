package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Completions, notifications and async events, over REST. */
@Timeout(120)
class CompletionsTest {
  private final Rest rest = WeftUp.shared().rest();

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void errFlushesReceivesInOrderAndThoseThatComeLater(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      End end = hosts.connect();
      receive(end.qp(), 1, 2, 3);
      rest.post(end.qp() + ":modify", "{'state': 'ERR'}");
      receive(end.qp(), 4);

      assertThat(end.poll(4))
          .extracting(done -> done.get("wrId").asString() + " " + done.get("status").asString())
          .containsExactly("1 WR_FLUSH_ERR", "2 WR_FLUSH_ERR", "3 WR_FLUSH_ERR", "4 WR_FLUSH_ERR");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void eachArmingNotifiesOnceAndOnlyOfWhatItAskedFor(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      End sender = hosts.connect();
      End end = sender.peer();
      String cq = cqOf(end);
      receive(end.qp(), 1, 2, 3, 4, 5);

      assertThat(arm(cq, false)).isFalse();
      assertThat(arm(cq, true)).isFalse(); // This does not weaken it.
      send(sender, false);
      send(sender, false);
      assertThat(notifications(cq)).isEqualTo(1);

      assertThat(arm(cq, true)).as("missed events").isTrue();
      send(sender, false);
      assertThat(notifications(cq)).isZero();
      send(sender, true);
      assertThat(notifications(cq)).isEqualTo(1);

      var _ = arm(cq, true);
      rest.post(end.qp() + ":modify", "{'state': 'ERR'}");
      assertThat(notifications(cq)).isEqualTo(1);
      assertThat(rest.get(cq).get("arming").asString()).isEqualTo("UNARMED");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void anSrqOfFourWithALimitOfThreeWarnsOnTheSecondMessageAlone(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      String srq = name(rest.post(hosts.a() + "/srqs", "{'maxWr': 4, 'limit': 3}"));
      End sender = connect(hosts, "'srq': '%s'".formatted(srq)).peer();
      receive(srq, 1, 2, 3, 4);

      for (int warnings : new int[] {0, 1, 1}) {
        send(sender, false);
        assertThat(eventsOn(hosts.a(), srq))
            .isEqualTo(Collections.nCopies(warnings, "SRQ_LIMIT_REACHED"));
      }
      assertThat(rest.get(srq).get("limit").asInt()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void aCqThatOverflowsFailsItsQps(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      String cq = name(rest.post(hosts.a() + "/cqs", "{'cqe': 1}"));
      End end = connect(hosts, "'sendCq': '%s'".formatted(cq));
      String write = "{'opcode': 'RDMA_WRITE'}";

      rest.post(end.qp() + ":postSend", "{'requests': [" + write + ", " + write + "]}");

      await().until(() -> end.qpState().equals("ERR"));
      assertThat(eventsOn(hosts.a(), cq)).containsExactly("CQ_ERR");
      assertThat(eventsOn(hosts.a(), end.qp())).containsExactly("QP_FATAL");
      rest.tryPost(hosts.a() + "/qps", "{'sendCq': '%s'}", cq).refused(400, "overflowed");
    }
  }

  @Test
  void portEventsAreThereOnceTheFabricsChangeIsAnsweredAndReachTheOneStream() throws IOException {
    try (var hosts = TwoHosts.on(rest, "ib");
        var stream = open("GET", "events?resource=" + hosts.a())) {
      String port = hosts.port(hosts.a());

      rest.delete(hosts.inject("'fabricPort': '%s', 'linkDown': {}", hosts.peerOf(port)));
      rest.post(
          hosts.fabric() + "/partitions",
          "{'pkey': '0x12', 'members': [{'guid': %s}]}",
          rest.get(port).get("guid"));

      List<String> expected = List.of("PORT_ERR", "PORT_ACTIVE", "PKEY_CHANGE");
      assertThat(eventsOn(hosts.a(), hosts.a())).isEqualTo(expected);
      assertThat(eventsOn(hosts.b(), hosts.b())).isEmpty();
      assertThat(rest.get(hosts.a() + "/asyncEvents?after=2").get("asyncEvents")).hasSize(1);
      for (String type : expected) {
        JsonNode event = next(stream);
        assertThat(event.get("type").asString()).isEqualTo(type);
        assertThat(event.at("/attributes/port").asString()).isEqualTo("1");
      }
    }
  }

  @Test
  void completionsAndNotificationsComeAsServerSentEvents() throws IOException {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      End end = hosts.connect();
      String cq = cqOf(end);
      try (var completions = open("POST", cq + ":streamCompletions");
          var notifications = open("POST", cq + ":streamNotifications")) {
        assertThat(next(completions).get("completions")).isEmpty();
        assertThat(next(notifications).get("notifications").asInt()).isZero();
        var _ = arm(cq, false);

        rest.post(end.qp() + ":postSend", "{'requests': [{'wrId': 7, 'opcode': 'RDMA_WRITE'}]}");

        assertThat(next(completions).at("/completions/0/wrId").asString()).isEqualTo("7");
        assertThat(next(notifications).get("notifications").asInt()).isEqualTo(1);
      }
      rest.tryGet(cq + ":streamCompletions").refused(405, "POST"); // A GET must take nothing.
    }
  }

  @Test
  void serverSentEventsThatFailSayWhyBeforeTheyAreCut() throws IOException {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      String cq = name(rest.post(hosts.a() + "/cqs", "{}"));
      try (var completions = open("POST", cq + ":streamCompletions")) {
        assertThat(next(completions).get("completions")).isEmpty();

        rest.delete(cq);

        assertThat(completions.lines().filter(line -> line.startsWith(": error: ")).findFirst())
            .hasValueSatisfying(line -> assertThat(line).contains(cq));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void aRepeatedAddIsCarriedOutThatOften(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      End end = hosts.connect();
      JsonNode old = end.register(8);
      JsonNode counter =
          rest.post(
              hosts.b() + "/mrs", "{'length': 8, 'access': ['LOCAL_WRITE', 'REMOTE_ATOMIC']}");

      JsonNode run =
          rest.post(
              end.qp() + ":repeat",
              """
              {'count': 1000, 'request': {'opcode': 'ATOMIC_FETCH_AND_ADD', 'compareAdd': 1,
                'sges': [{'address': %s, 'length': 8, 'lkey': %s}], 'remoteAddress': %s, 'rkey': %s}}""",
              old.get("address"),
              old.get("lkey"),
              counter.get("address"),
              counter.get("rkey"));

      assertThat(run.get("completed").asString()).as("%s", run).isEqualTo("1000");
      assertThat(end.read(counter)).containsExactly(0xE8, 0x03, 0, 0, 0, 0, 0, 0);
    }
  }

  private End connect(TwoHosts hosts, String qpFields) {
    String qp = name(rest.post(hosts.a() + "/qps", "{" + qpFields + "}"));
    return new End(rest, hosts.tryConnect("'qp': '" + qp + "',").ok());
  }

  private String cqOf(End end) {
    return rest.get(end.qp()).get("recvCq").asString();
  }

  private void receive(String queue, int... ids) {
    for (int id : ids) {
      rest.post(queue + ":postRecv", "{'requests': [{'wrId': %d}]}", id);
    }
  }

  /** Returns once the peer has the message. */
  private void send(End end, boolean solicited) {
    rest.post(
        end.qp() + ":postSend", "{'requests': [{'opcode': 'SEND', 'solicited': %b}]}", solicited);
    assertThat(end.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
  }

  private boolean arm(String cq, boolean solicitedOnly) {
    return rest.post(cq + ":arm", "{'solicitedOnly': %b}", solicitedOnly)
        .get("missedEvents")
        .asBoolean();
  }

  private int notifications(String cq) {
    return rest.post(cq + ":wait", "{}").get("notifications").asInt();
  }

  private List<String> eventsOn(String adapter, String resource) {
    return rest.list(adapter + "/asyncEvents").stream()
        .filter(event -> event.get("resource").asString().equals(resource))
        .map(event -> event.get("type").asString())
        .toList();
  }

  private BufferedReader open(String method, String path) throws IOException {
    var url = URI.create(rest.baseUrl() + "/v1/" + path).toURL();
    var connection = (HttpURLConnection) url.openConnection();
    connection.setRequestMethod(method);
    return new BufferedReader(
        new InputStreamReader(connection.getInputStream(), StandardCharsets.UTF_8));
  }

  private static JsonNode next(BufferedReader stream) throws IOException {
    String line;
    do {
      line = stream.readLine();
    } while (!line.startsWith("data: "));
    return new Rest.Answer(200, line.substring("data: ".length())).json();
  }
}
