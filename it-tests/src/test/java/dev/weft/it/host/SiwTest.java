package dev.weft.it.host;

import static dev.weft.it.host.Ends.assertCloses;
import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.RdmaGuest.ADDRESS;
import static dev.weft.it.rig.RdmaGuest.HOST_ADDRESS;
import static dev.weft.it.rig.RdmaGuest.assertPings;
import static dev.weft.it.rig.RdmaGuest.assertUcmatose;
import static dev.weft.it.rig.Rest.errno;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.cli.Run;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.RdmaGuest;
import dev.weft.it.rig.Rest;
import dev.weft.testkit.Tshark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Stock rdma-core programs on Linux's Soft-iWARP. Their exit codes prove little. */
@Tag("interop")
class SiwTest {
  private static final int PINGS = 3;
  private static final int MESSAGES = 4;
  private static final int MESSAGE_BYTES = 3001;

  private static RdmaGuest linux;
  private static int nextPort = 7200;

  private final Rest rest = linux.rest();
  private final int port = nextPort++;
  private String adapter = Linked.adapter(rest, "iwarp", HOST_ADDRESS);

  /** siw does not fall back to revision 1 by itself. */
  private int revision = 2;

  @BeforeAll
  static void boot() {
    linux = new RdmaGuest("siw");
  }

  @AfterAll
  static void shutDown() {
    linux.close();
  }

  @ParameterizedTest(name = "{0}, CRC {1}, {2}, {3} bytes")
  @CsvSource({
    "iwarp, true, RTR_UNSPECIFIED, 64",
    "iwarp, false, RTR_UNSPECIFIED, 64",
    "iwarp, true, WRITE, 65535",
    "iwarp, false, WRITE, 20001",
    "amso1100, true, RTR_UNSPECIFIED, 20001",
    "nes, true, READ, 65535",
    "cxgb3, true, RTR_UNSPECIFIED, 65535"
  })
  void rpingPingsAResponder(String model, boolean crc, String rtr, int size) {
    boolean peerToPeer = !rtr.equals("RTR_UNSPECIFIED");
    use(model);
    JsonNode listener = listen("'responder': 'RPING', 'mpa': {'crc': false}");

    String output =
        RdmaGuest.rpingOutput(
            client(crc, peerToPeer, "rping -c -a %s -p %d -C 3 -S " + size + " -vV"));

    assertPings(output, "ping data: ", size);
    JsonNode served = rest.get(listener.get("served").asString());
    assertThat(served.get("lastFailure").asString()).isEmpty();
    assertThat(served.get("bytes").asInt()).isEqualTo(PINGS * size);
    End end = closedEnd(crc);
    assertThat(end.connection().at("/mpa/agreed/rtr").asString()).isEqualTo(rtr);
  }

  @ParameterizedTest(name = "CRC {0}, {1} bytes")
  @CsvSource({"true, 65535", "false, 64"})
  void weftRpingPingsRping(boolean crc, int size) {
    Program server = server("rping -s -p %d -C 3 -S " + size + " -vV");

    String output = weftRping(crc, "-c -a " + ADDRESS + " -S " + size).ok();

    assertPings(output, "ping data: ", size);
    assertPings(RdmaGuest.rpingOutput(server), "server ping data: ", size);
  }

  @Test
  void rpingPingsWeftRping() {
    Run server = weftRping(true, "-s").awaitOutput("listening on");

    String output = RdmaGuest.rpingOutput(client(false, false, "rping -c -a %s -p %d -C 3 -vV"));

    assertPings(output, "ping data: ", 64);
    assertPings(server.ok(), "server ping data: ", 64);
  }

  @Test
  void tsharkDecodesACaptureOfLinuxsPings(@TempDir Path folder) throws IOException {
    listen("'responder': 'RPING'");
    String capture = name(rest.post(adapter + "/captures", "{}"));
    RdmaGuest.rpingOutput(client(true, false, "rping -c -a %s -p %d -C 3 -S 1000 -V"));
    closedEnd(true);
    rest.post(capture + ":stop", "{}");

    Path file =
        Files.write(folder.resolve("rping.pcapng"), rest.download(capture + ":download").body());
    String details = new Tshark(file).details();

    assertThat(details).doesNotContain("Malformed", "Bad CRC", "incorrect");
    // A ping is four Sends, a Read Request, its response and a Write.
    assertThat(details.lines().filter(line -> line.contains("Good CRC32"))).hasSize(PINGS * 7);
  }

  @ParameterizedTest(name = "CRC {0}")
  @ValueSource(booleans = {true, false})
  void rdmaClientExchangesWithWeft(boolean crc) {
    listen("'mpa': {'crc': false}");
    Program client = client(crc, false, "rdma_client -s %s -p %d");
    JsonNode inbox = filled(16);
    End end = accept(qpWithReceives(inbox, 1));

    assertReceived(end, 1, 16);
    end.postSend(1, inbox);

    assertThat(client.succeeded()).isEqualTo("rdma_client: start\nrdma_client: end 0\n");
    assertThat(end.read(inbox)).containsOnly(0);
    assertThat(end.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
    closedEnd(crc);
  }

  @ParameterizedTest(name = "{0}, CRC {1}")
  @CsvSource({"iwarp, true", "iwarp, false", "amso1100, true", "nes, true", "cxgb3, true"})
  void weftExchangesWithRdmaServer(String model, boolean crc) {
    use(model);
    Program server = server("rdma_server -p %d");
    JsonNode inbox = filled(16);
    End end = connect(crc, qpWithReceives(inbox, 1));

    end.postSend(1, filled(16));

    assertThat(server.succeeded()).isEqualTo("rdma_server: start\nrdma_server: end 0\n");
    assertThat(end.poll(2))
        .extracting(each -> each.get("opcode").asString() + " " + each.get("status").asString())
        .containsExactlyInAnyOrder("SEND SUCCESS", "RECV SUCCESS");
    assertThat(end.read(inbox)).containsOnly(0);
    closedEnd(crc);
  }

  @ParameterizedTest(name = "CRC {0}")
  @ValueSource(booleans = {true, false})
  void ucmatoseIsWeftsClient(boolean crc) {
    listen("'mpa': {'crc': false, 'sendFirst': true}");
    Program client = client(crc, false, "ucmatose -s %s " + ucmatoseOptions());
    End end = accept(qpWithReceives(filled(MESSAGE_BYTES), MESSAGES));
    // siw takes an FPDU that arrives with the MPA reply for a flaw in the reply.
    client.awaitOutput("receiving data transfers");

    send(end);
    assertReceived(end, MESSAGES, MESSAGE_BYTES);
    rest.post(name(end.connection()) + ":disconnect", "{}");

    assertUcmatose(client);
    closedEnd(crc);
  }

  @ParameterizedTest(name = "CRC {0}")
  @ValueSource(booleans = {true, false})
  void ucmatoseIsWeftsServer(boolean crc) {
    Program server = server("ucmatose " + ucmatoseOptions());
    End end = connect(crc, qpWithReceives(filled(MESSAGE_BYTES), MESSAGES));

    assertReceived(end, MESSAGES, MESSAGE_BYTES);
    send(end);

    assertUcmatose(server);
    closedEnd(crc);
  }

  @Test
  void linuxAnswersABadCrcWithATerminate() {
    try (var _ = server("ucmatose " + ucmatoseOptions())) {
      End end = connect(true, qpWithReceives(filled(MESSAGE_BYTES), MESSAGES));
      assertReceived(end, MESSAGES, MESSAGE_BYTES);
      rest.post(adapter + "/faults", "{'badCrc': {}}");

      end.postSend(1, filled(MESSAGE_BYTES));

      assertThat(assertCloses(end, "TERMINATED")).contains("The peer sent", "CRC");
    }
  }

  @Test
  void linuxAnswersAWrongStagWithATerminate() {
    assertTerminates("'wrongStag': {}", "invalid STag");
  }

  @Test
  void linuxAnswersAWrongMsnWithATerminate() {
    assertTerminates("'wrongMsn': {}", "message number");
  }

  @Test
  void linuxReadsFpdusThatArePackedAndSplit() {
    rest.post(adapter + "/faults", "{'pack': {}}");
    // No cut falls inside a CRC, which siw would take for a bad one.
    rest.post(adapter + "/faults", "{'split': {'sizes': [1, 7, 12, 40]}}");
    Program server = server("rping -s -p %d -C 3 -S 1000 -vV");

    assertPings(weftRping(true, "-c -S 1000 -a " + ADDRESS).ok(), "ping data: ", 1000);
    assertPings(RdmaGuest.rpingOutput(server), "server ping data: ", 1000);
  }

  @Test
  void linuxRefusesAPortWithNoListener() {
    assertThat(errno(tryConnect("").refused(400, ADDRESS))).isEqualTo("ECONNREFUSED");
  }

  private void use(String model) {
    adapter = Linked.adapter(rest, model, HOST_ADDRESS);
    revision =
        rest.list("models").stream()
            .filter(each -> name(each).equals("models/" + model))
            .findAny()
            .orElseThrow()
            .at("/mpa/maxRevision")
            .asInt();
  }

  private void assertTerminates(String fault, String cause) {
    rest.post(adapter + "/faults", "{" + fault + "}");
    try (var _ = server("rping -s -p %d -C 3 -V")) {
      weftRping(true, "-c -a " + ADDRESS).fails(1, "peer sent a Terminate", cause);
    }
  }

  private static void assertReceived(End end, int count, int length) {
    assertThat(end.poll(count))
        .extracting(
            each ->
                "%s %s %s".formatted(each.get("opcode"), each.get("status"), each.get("byteLen")))
        .containsOnly("\"RECV\" \"SUCCESS\" " + length);
  }

  private static String ucmatoseOptions() {
    return "-p %d -C " + MESSAGES + " -S " + MESSAGE_BYTES;
  }

  /** Sends ucmatose's messages in one post, so that their completions come before any reply's. */
  private void send(End end) {
    JsonNode message = filled(MESSAGE_BYTES);
    String request = "{\"opcode\": \"SEND\", \"sges\": [%s]}".formatted(End.sge(message));
    rest.post(end.qp() + ":postSend", "{'requests': %s}", Collections.nCopies(MESSAGES, request));
    assertThat(end.poll(MESSAGES))
        .extracting(each -> each.get("status").asString())
        .containsOnly("SUCCESS");
  }

  /** Waits for the adapter's one connection to close in order, having run with or without CRCs. */
  private End closedEnd(boolean crc) {
    var end = new End(rest, rest.list("connections?adapter=" + adapter).getFirst());
    assertCloses(end, "DISCONNECTED");
    assertThat(end.connection().at("/mpa/agreed/crc").asBoolean()).isEqualTo(crc);
    assertThat(end.connection().get("peerAddress").asString()).isEqualTo(ADDRESS);
    return end;
  }

  /** A listening siw follows the request, so only a client is given these settings. */
  private Program client(boolean crc, boolean peerToPeer, String command) {
    return linux.start(
        "cd /sys/module/siw/parameters; echo %d >mpa_crc_required; echo %d >peer_to_peer; echo %d >mpa_version; %s"
            .formatted(
                crc ? 1 : 0, peerToPeer ? 1 : 0, revision, command.formatted(HOST_ADDRESS, port)));
  }

  private Program server(String command) {
    return linux.serve(port, command.formatted(port));
  }

  private Run weftRping(boolean crc, String role) {
    String command =
        "rping --adapter %s -p %d -C %d -vV %s%s"
            .formatted(adapter, port, PINGS, role, crc ? "" : " --no-crc");
    return Run.against(rest, command);
  }

  private JsonNode listen(String fields) {
    return rest.post("listeners", "{'adapter': '%s', 'port': %d, " + fields + "}", adapter, port);
  }

  private End accept(String qp) {
    JsonNode request =
        await()
            .atMost(Duration.ofMinutes(1))
            .until(
                () -> rest.list("connections?state=REQUESTED&adapter=" + adapter),
                list -> !list.isEmpty())
            .getFirst();
    return new End(rest, rest.post(name(request) + ":accept", "{'qp': '%s'}", qp));
  }

  private End connect(boolean crc, String qp) {
    return new End(rest, tryConnect("'qp': '%s', 'mpa': {'crc': %b},".formatted(qp, crc)).ok());
  }

  private Rest.Answer tryConnect(String fields) {
    return rest.tryPost(
        "connections",
        "{" + fields + "'adapter': '%s', 'peerAddress': '%s', 'port': %d}",
        adapter,
        ADDRESS,
        port);
  }

  private JsonNode filled(int length) {
    return End.register(rest, adapter, End.randomBytes(length, length));
  }

  private String qpWithReceives(JsonNode mr, int count) {
    String qp = name(rest.post(adapter + "/qps", "{}"));
    rest.post(qp + ":modify", "{'state': 'INIT'}");
    String receive = "{\"sges\": [%s]}".formatted(End.sge(mr));
    rest.post(qp + ":postRecv", "{'requests': %s}", Collections.nCopies(count, receive));
    return qp;
  }
}
