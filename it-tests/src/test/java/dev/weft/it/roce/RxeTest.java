package dev.weft.it.roce;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.RdmaGuest;
import dev.weft.it.rig.Rest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Stock rdma-core programs on Linux's Soft-RoCE. Their exit codes prove little. */
@Tag("interop")
class RxeTest {
  private static final int MESSAGES = 4;

  private static RdmaGuest linux;
  private static int nextPort = 7200;

  private final Rest rest = linux.rest();
  private final int port = nextPort++;
  private final Roce weft = Roce.on(rest, RdmaGuest.HOST_ADDRESS);
  private String fault;
  private long lostBefore;

  @BeforeAll
  static void boot() {
    linux = new RdmaGuest("rxe");
  }

  @AfterAll
  static void shutDown() {
    linux.close();
  }

  @AfterEach
  void freeTheAddress() {
    if (fault != null) {
      rest.delete(fault);
    }
    rest.delete(weft.name() + "?force=true");
    assertThat(weft.drops("BAD_ICRC")).isZero();
  }

  @ParameterizedTest(name = "{0} bytes, loss {1}")
  @CsvSource({"64, false", "20001, false", "65535, true"})
  void rpingPingsAResponder(int size, boolean lossy, @TempDir Path folder) throws IOException {
    JsonNode listener = listen("'responder': 'RPING'");
    String capture = weft.startCapture();
    lose(lossy);

    String output = RdmaGuest.rpingOutput(client("rping -c -a %s -p %d -C 3 -vV -S " + size));

    RdmaGuest.assertPings(output, "ping data: ", size);
    JsonNode served = rest.get(listener.get("served").asString());
    assertThat(served.get("lastFailure").asString()).isEmpty();
    assertThat(served.get("bytes").asInt()).isEqualTo(3 * size);
    assertRecovered(lossy);
    assertThat(weft.decode(capture, folder).details()).contains("CM ConnectRequest");
  }

  @ParameterizedTest(name = "{0} bytes, loss {1}")
  @CsvSource({"64, false", "20001, false", "65535, true"})
  void weftRpingPingsRping(int size, boolean lossy) {
    Program server = server("rping -s -p %d -C 3 -vV -S " + size);
    lose(lossy);
    String command =
        "./weft rping --server %s --adapter %s -c -a %s -p %d -C 3 -vV -S %d"
            .formatted(rest.baseUrl(), weft.name(), RdmaGuest.ADDRESS, port, size);

    String output = new Program(Program.ROOT, Map.of(), List.of(command.split(" "))).succeeded();

    RdmaGuest.assertPings(output, "ping data: ", size);
    RdmaGuest.assertPings(RdmaGuest.rpingOutput(server), "server ping data: ", size);
    assertResent(lossy);
  }

  @ParameterizedTest(name = "{0} bytes, loss {1}")
  @CsvSource({"2501, false", "50001, true"})
  void ucmatoseIsWeftsClient(int size, boolean lossy) {
    listen("'autoAccept': false");
    String qp = qpWithReceives(size);
    lose(lossy);
    Program client = client("ucmatose -s %s -p %d -C " + MESSAGES + " -S " + size);
    JsonNode request =
        await()
            .atMost(Duration.ofMinutes(1))
            .until(
                () -> rest.list("connections?state=REQUESTED&adapter=" + weft.name()),
                list -> !list.isEmpty())
            .getFirst();
    var end = new End(rest, rest.post(name(request) + ":accept", "{'qp': '%s'}", qp));

    send(end, size);
    assertCompleted(end, 2 * MESSAGES, size);
    rest.post(name(end.connection()) + ":disconnect", "{}");

    RdmaGuest.assertUcmatose(client);
    assertRecovered(lossy);
  }

  @ParameterizedTest(name = "{0} bytes, loss {1}")
  @CsvSource({"2501, false", "50001, true"})
  void ucmatoseIsWeftsServer(int size, boolean lossy) {
    Program server = server("ucmatose -p %d -C " + MESSAGES + " -S " + size);
    lose(lossy);
    var end = new End(rest, tryConnect("'qp': '%s',".formatted(qpWithReceives(size))).ok());
    assertThat(rest.get(end.qp()).at("/attributes/pathMtu").asInt()).isEqualTo(1_024);

    assertCompleted(end, MESSAGES, size);
    send(end, size);

    RdmaGuest.assertUcmatose(server);
    // Its DREQ may overtake an ACK that has to come again, and flush that send.
    assertThat(end.poll(MESSAGES))
        .map(each -> each.get("status").asString())
        .isSubsetOf(lossy ? List.of("SUCCESS", "WR_FLUSH_ERR") : List.of("SUCCESS"));
    assertRecovered(lossy);
  }

  @Test
  void udaddyFindsAUdQpAndExchangesDatagrams() {
    HandQp qp = HandQp.on(rest, weft.name(), "UD");
    rest.post(
        "listeners", "{'adapter': '%s', 'port': 7174, 'qp': '%s'}", weft.name(), name(qp.qp()));
    JsonNode inbox = qp.register(40 + 100);
    qp.receive(1, inbox).ok();
    Program client = client("udaddy -s %s -C 1 -S 100");

    JsonNode received = qp.expect("1:SUCCESS").getFirst();
    String ah = name(rest.post(weft.name() + "/ahs", "{'dgid': '::ffff:%s'}", RdmaGuest.ADDRESS));
    String to =
        ", 'ah': '%s', 'remoteQpn': %s, 'remoteQkey': %d"
            .formatted(ah, received.get("srcQp"), 0x0123_4567);
    qp.send(2, "SEND", HandQp.sges(qp.register(100)) + to).ok();

    assertThat(received.get("byteLen").asInt()).isEqualTo(140);
    RdmaGuest.assertUcmatose(client);
  }

  @Test
  void eachSideRejectsAPortWithNoListener() {
    tryConnect("").refused(400, "Nothing listens");
    Program client = client("rping -c -a %s -p %d -C 1");
    client.exitCode();
    assertThat(client.output()).contains("RDMA_CM_EVENT_REJECTED, error 8");
  }

  private void lose(boolean lossy) {
    if (lossy) {
      lostBefore = lost();
      fault = weft.inject("'drop': {'probability': 0.02}, 'seed': 1");
    }
  }

  private long lost() {
    return weft.portCounter("portXmitDiscards") + weft.lostInwards();
  }

  /** The connection has closed in order, whatever was lost. */
  private void assertRecovered(boolean lossy) {
    String connections = "connections?adapter=" + weft.name();
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> rest.list(connections).getFirst().get("closeReason").asString(),
            "DISCONNECTED"::equals);
    assertResent(lossy);
  }

  /** Under loss, packets were lost, and the transport went back for them. */
  private void assertResent(boolean lossy) {
    if (lossy) {
      assertThat(lost()).isGreaterThan(lostBefore);
      assertThat(weft.retries() + weft.count("outOfSequence") + weft.count("duplicateRequest"))
          .isPositive();
    }
  }

  private static void assertCompleted(End end, int count, int size) {
    List<JsonNode> completions = end.poll(count);
    assertThat(completions).map(each -> each.get("status").asString()).containsOnly("SUCCESS");
    assertThat(completions)
        .filteredOn(each -> each.get("opcode").asString().equals("RECV"))
        .map(each -> each.get("byteLen").asInt())
        .isEqualTo(Collections.nCopies(MESSAGES, size));
  }

  private void send(End end, int size) {
    String request =
        "{\"opcode\": \"SEND\", \"sges\": [%s]}".formatted(End.sge(end.register(size)));
    rest.post(end.qp() + ":postSend", "{'requests': %s}", Collections.nCopies(MESSAGES, request));
  }

  private String qpWithReceives(int size) {
    HandQp qp = HandQp.on(rest, weft.name(), "RC");
    qp.modify("INIT", HandQp.INIT).ok();
    for (int i = 0; i < MESSAGES; i++) {
      qp.receive(i, qp.register(size)).ok();
    }
    return name(qp.qp());
  }

  private Program client(String command) {
    return linux.start(command.formatted(RdmaGuest.HOST_ADDRESS, port));
  }

  private Program server(String command) {
    return linux.serveRdma(port, command.formatted(port));
  }

  private JsonNode listen(String fields) {
    return rest.post(
        "listeners", "{'adapter': '%s', 'port': %d, " + fields + "}", weft.name(), port);
  }

  private Rest.Answer tryConnect(String fields) {
    return rest.tryPost(
        "connections",
        "{" + fields + "'adapter': '%s', 'peerAddress': '%s', 'port': %d}",
        weft.name(),
        RdmaGuest.ADDRESS,
        port);
  }
}
