package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** What watchers of {@code /v1/events} hear of connections, and what librdmacm would have said. */
class ConnectionEventsTest {
  private static final String RESOLVED = "ADDR_RESOLVED 0, ROUTE_RESOLVED 0, ";

  private final Rest rest = WeftUp.shared().rest();

  @ParameterizedTest
  @CsvSource({"ib, :disconnect, 0", "iwarp, :disconnect, 0", "iwarp, :abort, -104"})
  void eachEndIsEstablishedOnceAndDisconnectedOnce(String model, String verb, int peersStatus) {
    try (var hosts = TwoHosts.on(rest, model)) {
      End end = hosts.connect();
      String active = name(end.connection());
      String passive = name(end.peer().connection());
      assertThat(events(active)).containsExactly("CONNECTION_ESTABLISHED");

      rest.post(active + verb, "{}");

      assertThat(history(active)).isEqualTo(RESOLVED + "ESTABLISHED 0, DISCONNECTED 0");
      assertThat(history(passive))
          .isEqualTo("CONNECT_REQUEST 0, ESTABLISHED 0, DISCONNECTED " + peersStatus);
      assertThat(events(active))
          .containsExactly("CONNECTION_ESTABLISHED", "CONNECTION_CLOSED")
          .isEqualTo(events(passive));
    }
  }

  @ParameterizedTest
  @CsvSource({"ib, 28, 8", "iwarp, -111, -104"})
  void aRefusalHasTheRejsReasonOrTheNegatedErrno(String model, int rejected, int noListener) {
    try (var hosts = TwoHosts.on(rest, model)) {
      String listener = name(rest.post("listeners", "{'adapter': '%s', 'port': 1}", hosts.b()));
      String connect = "{'adapter': '%s', 'peer': '%s', 'port': 1, 'async': %b}";
      String active = name(rest.post("connections", connect, hosts.a(), hosts.b(), true));
      String passive =
          name(
              await()
                  .atMost(Duration.ofSeconds(30))
                  .until(
                      () -> rest.list("connections?state=REQUESTED&adapter=" + hosts.b()),
                      requests -> !requests.isEmpty())
                  .getFirst());

      rest.post(passive + ":reject", "{}");
      rest.delete(listener);
      JsonNode error =
          rest.tryPost("connections", connect, hosts.a(), hosts.b(), false).refused(400, "Nothing");

      assertThat(history(active)).isEqualTo(RESOLVED + "REJECTED " + rejected);
      assertThat(history(passive)).isEqualTo("CONNECT_REQUEST 0");
      assertThat(history(error.at("/details/0/metadata/connection").asString()))
          .isEqualTo(RESOLVED + "REJECTED " + noListener);
      assertThat(events(active)).containsExactly("CONNECTION_REJECTED");
      assertThat(events(passive)).containsExactly("CONNECTION_REQUESTED", "CONNECTION_REJECTED");
      assertThat(events(listener)).containsExactly("LISTENER_CREATED", "LISTENER_DELETED");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "ib, ADDR_ERROR -113",
    "iwarp, 'ADDR_RESOLVED 0, ROUTE_RESOLVED 0, CONNECT_ERROR -113'"
  })
  void anAddressThatNobodyHasFailsAtTheTransportsOwnStep(String model, String expected) {
    try (var hosts = TwoHosts.on(rest, model)) {
      String connect = "{'adapter': '%s', 'peerAddress': '198.19.255.1', 'port': 1}";
      JsonNode error = rest.tryPost("connections", connect, hosts.a()).refused(400, "No route");
      String failed = error.at("/details/0/metadata/connection").asString();

      assertThat(history(failed)).isEqualTo(expected);
      assertThat(events(failed)).containsExactly("CONNECTION_FAILED");
    }
  }

  private List<String> events(String resource) {
    return rest.get("events:list?resource=" + resource).findValuesAsString("type");
  }

  private String history(String connection) {
    return String.join(
        ", ",
        rest.get(connection)
            .get("cmEvents")
            .valueStream()
            .map(event -> event.get("type").asString() + " " + event.get("status"))
            .toList());
  }
}
