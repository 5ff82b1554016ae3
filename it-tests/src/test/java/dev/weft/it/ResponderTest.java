package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Leftovers.assertHoldsNothing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import dev.weft.wire.rping.Advertisement;
import dev.weft.wire.rping.PingText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Listeners that answer by themselves. */
class ResponderTest {
  private static final int RPING_PORT = 7174;

  private final Rest rest = WeftUp.shared().rest();

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void echoServesClientsAtOnceAndFreesWhatItMade(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      String served = listen(hosts, "'responder': 'ECHO'");
      List<End> clients = List.of(connect(hosts), connect(hosts));
      byte[] message = End.randomBytes(1, 65_536);
      JsonNode source = clients.getFirst().register(message);
      for (End client : clients) {
        JsonNode sink = client.register(message.length);
        for (int window = 0; window < 3; window++) {
          for (int i = 0; i < 12; i++) {
            client.postRecv(i, sink);
            client.postSend(i, source);
          }
          assertThat(client.poll(24)).allMatch(done -> text(done, "status").equals("SUCCESS"));
        }
        assertThat(client.read(sink)).isEqualTo(message);
      }
      JsonNode counts = rest.get(served);
      assertThat(counts.get("activeClients").asInt()).isEqualTo(2);
      assertThat(counts.get("messages").asLong()).isEqualTo(72);
      assertThat(counts.get("bytes").asLong()).isEqualTo(72L * message.length);

      rest.post(name(clients.getFirst().connection()) + ":disconnect", "{}");
      rest.post(name(clients.getLast().connection()) + ":abort", "{}");
      assertHoldsNothing(rest, hosts.b());
      assertThat(rest.get(served).get("failures").asLong()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void aClientThatMisbehavesOrFallsSilentCostsOnlyItsConnection(String model) {
    try (var hosts = TwoHosts.on(rest, model)) {
      String served = listen(hosts, "'responder': 'RPING'");
      List<byte[]> mistakes =
          List.of(
              new byte[3],
              new byte[17],
              new Advertisement(4096, 0x1234, -1).encode(),
              new Advertisement(4096, 0x1234, 64).encode());
      List<String> verdicts = new ArrayList<>();
      for (byte[] mistake : mistakes) {
        End client = connect(hosts);
        client.postSend(1, client.register(mistake));
        verdicts.add(text(awaitClosed(client.peer()), "closeMessage"));
      }
      assertThat(verdicts.get(0)).contains("sent 3 bytes");
      assertThat(verdicts.get(2)).contains("offered 4294967295 bytes");
      assertThat(rest.get(served).get("failures").asLong()).isEqualTo(4);

      rest.post(
          "listeners",
          "{'adapter': '%s', 'port': %d, 'responder': 'ECHO', 'idleTimeout': '1s'}",
          hosts.a(),
          End.PORT);
      JsonNode silent = awaitClosed(End.connect(rest, hosts.b(), hosts.a()).peer());
      assertThat(text(silent, "closeReason")).isEqualTo("RESPONDER_FAILED");
      assertThat(text(silent, "closeMessage")).contains("silent");
      assertThat(rest.list(hosts.b() + "/mrs")).isEmpty();
    }
  }

  @Test
  void everyModelAnswersAPing() {
    for (JsonNode model : rest.list("models")) {
      String adapter = name(rest.post("adapters", "{'model': '%s'}", name(model)));
      String other = name(rest.post("adapters", "{'model': '%s'}", name(model)));
      try {
        rest.post(
            "listeners", "{'adapter': '%s', 'port': %d, 'responder': 'RPING'}", adapter, End.PORT);
        End client = End.connect(rest, other, adapter);
        byte[] text = PingText.of(0, PingText.MAX_SIZE);
        JsonNode sink = client.register(text.length);
        for (JsonNode lent : List.of(client.register(text), sink)) {
          var advertisement =
              new Advertisement(
                  Long.parseLong(text(lent, "address")),
                  (int) lent.get("rkey").asLong(),
                  text.length);
          client.postRecv(1, client.register(Advertisement.LENGTH));
          client.postSend(2, client.register(advertisement.encode()));
          client.poll(2);
        }
        assertThat(client.read(sink)).as(name(model)).isEqualTo(text);
      } finally {
        rest.delete(adapter + "?force=true");
        rest.delete(other + "?force=true");
      }
    }
  }

  @Test
  void aResponderWithNoRoomRefusesTheClientAndKeepsNothing() {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      String small =
          name(
              rest.post(
                  "adapters",
                  "{'model': 'iwarp', 'fabric': '%s', 'limits': {'maxMrSize': 4096}}",
                  hosts.fabric()));
      JsonNode listener =
          rest.post("listeners", "{'adapter': '%s', 'port': 1, 'responder': 'ECHO'}", small);
      assertThat(
              rest.tryPost(
                      "connections", "{'adapter': '%s', 'peer': '%s', 'port': 1}", hosts.a(), small)
                  .status())
          .isBetween(400, 499);
      assertThat(text(rest.get(text(listener, "served")), "lastFailure")).contains("4096");
      assertHoldsNothing(rest, small);

      rest.delete(name(listener));
      rest.tryGet(text(listener, "served")).refused(404, "does not exist");
      rest.tryPost("listeners", "{'adapter': '%s', 'idleTimeout': '1s'}", small)
          .refused(400, "Set responder");
    }
  }

  private String listen(TwoHosts hosts, String fields) {
    return text(
        rest.post(
            "listeners", "{'adapter': '%s', 'port': %d, " + fields + "}", hosts.b(), RPING_PORT),
        "served");
  }

  private End connect(TwoHosts hosts) {
    return new End(
        rest,
        rest.post(
            "connections",
            "{'adapter': '%s', 'peer': '%s', 'port': %d}",
            hosts.a(),
            hosts.b(),
            RPING_PORT));
  }

  private static JsonNode awaitClosed(End end) {
    return await()
        .atMost(Duration.ofSeconds(30))
        .until(end::now, now -> text(now, "state").equals("CLOSED"));
  }

  private static String text(JsonNode resource, String field) {
    return resource.get(field).asString();
  }
}
