package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The real connection manager against the real device, on each model. */
@ParameterizedClass
@ValueSource(strings = {"ib", "iwarp"})
class ConnectionTest {
  private final Rest rest = WeftUp.shared().rest();
  private final String model;
  private String a;
  private String b;

  ConnectionTest(String model) {
    this.model = model;
  }

  @BeforeEach
  void makeAdapters() {
    a = name(rest.post("adapters", "{'model': '%s'}", model));
    b = name(rest.post("adapters", "{'model': '%s'}", model));
  }

  private End connect() {
    End.listen(rest, b, true);
    return End.connect(rest, a, b);
  }

  /** Connects without waiting, with "hi" as private data, and returns the request at b. */
  private JsonNode request() {
    End.listen(rest, b, false);
    rest.post(
        "connections",
        "{'adapter': '%s', 'peer': '%s', 'port': %d, 'privateData': 'aGk=', 'async': true}",
        a,
        b,
        End.PORT);
    String waiting = "connections?state=REQUESTED&adapter=" + b;
    return await().until(() -> rest.list(waiting), list -> !list.isEmpty()).getFirst();
  }

  private static void assertPrivateData(JsonNode connection, byte... expected) {
    byte[] data = Base64.getDecoder().decode(connection.get("peerPrivateData").asString());
    assertThat(data).startsWith(expected).isEqualTo(Arrays.copyOf(expected, data.length));
  }

  private void awaitState(String connection, String state) {
    await()
        .untilAsserted(
            () -> assertThat(rest.get(connection).get("state").asString()).isEqualTo(state));
  }

  private void assertNoTids() {
    for (String adapter : List.of(a, b)) {
      JsonNode tables = rest.get(adapter + "/tidTables");
      assertThat(tables.at("/tids/inUse").asInt()).as("TIDs of %s", adapter).isZero();
      assertThat(tables.at("/atids/inUse").asInt()).as("ATIDs of %s", adapter).isZero();
    }
  }

  @Test
  void eitherEndSendsFirstAndAnySizeArrivesWhole() {
    End active = connect();
    End passive = active.peer();
    var random = new Random(7);
    for (int i = 0; i < 12; i++) {
      End from = i % 2 == 0 ? passive : active;
      End to = i % 2 == 0 ? active : passive;
      byte[] bytes = End.randomBytes(i, 1 + random.nextInt(1 << (6 + i)));
      JsonNode buffer = to.register(bytes.length);

      to.postRecv(i, buffer);
      from.postSend(i, from.register(bytes));

      JsonNode received = to.poll(1).getFirst();
      assertThat(received.get("opcode").asString()).isEqualTo("RECV");
      assertThat(received.get("byteLen").asInt()).isEqualTo(bytes.length);
      assertThat(from.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
      assertThat(to.read(buffer)).isEqualTo(bytes);
    }
  }

  @Test
  void aRequestWaitsForItsAcceptWhichMayBringAQp() {
    JsonNode request = request();
    assertPrivateData(request, (byte) 'h', (byte) 'i');
    String qp = name(rest.post(b + "/qps", "{}"));

    var passive =
        new End(
            rest, rest.post(name(request) + ":accept", "{'qp': '%s', 'privateData': 'b2s='}", qp));

    assertThat(passive.qp()).isEqualTo(qp);
    End active = passive.peer();
    assertThat(active.connection().get("state").asString()).isEqualTo("ESTABLISHED");
    assertPrivateData(active.connection(), (byte) 'o', (byte) 'k');
    passive.roundTrip(active.register(10_000), 1);
  }

  @Test
  void aRejectCarriesItsDataAndLeavesNothing() {
    JsonNode request = request();

    rest.post(name(request) + ":reject", "{'privateData': 'bm8='}");

    String active = request.get("peerConnection").asString();
    awaitState(active, "REJECTED");
    assertPrivateData(rest.get(active), (byte) 'n', (byte) 'o');
    await().untilAsserted(this::assertNoTids);
    await().until(() -> rest.list(a + "/qps").isEmpty());
  }

  @Test
  void aConnectWithNoListenerNamesTheReason() {
    rest.tryPost("connections", "{'adapter': '%s', 'peer': '%s', 'port': 9}", a, b)
        .refused(400, "listen");

    assertNoTids();
    assertThat(rest.list(a + "/qps")).isEmpty();
  }

  @Test
  void aConnectThatNobodyAcceptsTimesOut() {
    End.listen(rest, b, false);

    rest.tryPost(
            "connections",
            "{'adapter': '%s', 'peer': '%s', 'port': %d, 'timeout': '0.3s'}",
            a,
            b,
            End.PORT)
        .refused(504, "accept");

    await().untilAsserted(this::assertNoTids);
  }

  @Test
  void aDisconnectFlushesBothEndsAndTheirQpsGoWithTheirRecords() {
    End active = connect();
    End passive = active.peer();
    passive.postRecv(5, passive.register(8));
    rest.tryDelete(active.qp()).refused(400, name(active.connection()));
    rest.tryDelete(a).refused(400, "force");

    rest.post(name(active.connection()) + ":disconnect", "{}");

    assertThat(List.of(active.now(), passive.now()))
        .allSatisfy(end -> assertThat(end.get("state").asString()).isEqualTo("CLOSED"));
    assertNoTids();
    assertThat(passive.poll(1).getFirst().get("status").asString()).isEqualTo("WR_FLUSH_ERR");
    rest.delete(name(passive.connection()));
    assertThat(rest.list(b + "/qps")).isEmpty();
    assertThat(rest.list(b + "/cqs")).isEmpty();
  }

  @Test
  void aPeerLearnsOfAnAbortAForcedQpDeleteAndADeletedAdapter() {
    End aborted = connect();
    End withoutQp = End.connect(rest, a, b);
    End withoutAdapter = End.connect(rest, a, b);

    rest.post(name(aborted.connection()) + ":abort", "{}");
    awaitState(name(aborted.peer().connection()), "CLOSED");
    rest.delete(withoutQp.qp() + "?force=true");
    awaitState(name(withoutQp.peer().connection()), "CLOSED");
    End survivor = withoutAdapter.peer();
    rest.delete(a + "?force=true");
    awaitState(name(survivor.connection()), "CLOSED");

    assertThat(survivor.qpState()).isEqualTo("ERR");
    await().until(() -> rest.get(b + "/tidTables").at("/tids/inUse").asInt() == 0);
  }

  @Test
  void aReadWithoutTheRightFailsAndEndsBothQps() {
    End active = connect();
    End passive = active.peer();
    JsonNode secret = rest.post(b + "/mrs", "{'length': 3, 'access': ['LOCAL_WRITE']}");
    rest.post(name(secret) + ":write", "{'data': 'AQID'}");
    JsonNode sink = active.register(3);

    assertThat(active.rdma("RDMA_READ", sink, secret))
        .isEqualTo(model.equals("ib") ? "REM_ACCESS_ERR" : "WR_FLUSH_ERR");

    assertThat(active.read(sink)).containsOnly(0);
    await().until(() -> active.qpState().equals("ERR") && passive.qpState().equals("ERR"));
  }

  @Test
  void anAdapterConnectsToItself() {
    End.listen(rest, a, true);
    End active = End.connect(rest, a, a);

    active.roundTrip(active.peer().register(50_000), 1);
  }

  @Test
  void aRepeatedConnectWithOneKeyMakesOneConnection() {
    End.listen(rest, b, true);
    Rest keyed = rest.with("Idempotency-Key", a);

    assertThat(End.connect(keyed, a, b).connection())
        .isEqualTo(End.connect(keyed, a, b).connection());
    assertThat(rest.list("connections?adapter=" + a)).hasSize(1);
  }

  @Test
  void manyClientsConnectMoveDataAndCloseWithoutALeak() throws Exception {
    End.listen(rest, b, true);
    List<Callable<End>> clients =
        IntStream.range(0, 64)
            .<Callable<End>>mapToObj(
                seed ->
                    () -> {
                      End active = End.connect(rest, a, b);
                      End passive = active.peer();
                      active.roundTrip(passive.register(20_000), seed);
                      rest.post(
                          name((seed % 2 == 0 ? active : passive).connection()) + ":disconnect",
                          "{}");
                      rest.delete(name(active.connection()));
                      rest.delete(name(passive.connection()));
                      return active;
                    })
            .toList();
    try (var threads = Executors.newFixedThreadPool(16)) {
      for (Future<End> client : threads.invokeAll(clients)) {
        client.get();
      }
    }

    assertNoTids();
    assertThat(rest.list(a + "/qps")).isEmpty();
    assertThat(rest.list(b + "/qps")).isEmpty();
  }
}
