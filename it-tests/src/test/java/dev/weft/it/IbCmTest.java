package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Rest.errno;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** InfiniBand's connection manager, as a user sees it. */
class IbCmTest {
  private static final int PORT = 7000;

  private final Rest rest = WeftUp.shared().rest();
  private final TwoHosts hosts = TwoHosts.on(rest, "ib");
  private final String a = hosts.a();
  private final String b = hosts.b();

  @AfterEach
  void deleteFabric() {
    hosts.close();
  }

  @Test
  void port7471IsItsServiceIdAndNoListenerIsRejected8() {
    JsonNode error =
        rest.tryPost("connections", "{'adapter': '%s', 'peer': '%s', 'port': 7471}", b, a)
            .refused(400, "Nothing listens");

    JsonNode end = rest.get(error.at("/details/0/metadata/connection").asString());
    assertThat(end.at("/ib/serviceId").asString()).isEqualToIgnoringCase("0x0000000001061D2F");
    assertThat(events(end)).isEqualTo("ADDR_RESOLVED ROUTE_RESOLVED REJECTED(8)");
    assertThat(end.at("/ib/rejectReason").asString()).isEqualTo("INVALID_SERVICE_ID");
    assertThat(hosts.connect().peer().connection().at("/ib/serviceId"))
        .isEqualTo(end.at("/ib/serviceId"));
  }

  @Test
  void fiftySixBytesArriveFiftySevenAreEinvalAndARejectGives28With148() {
    listen("");
    JsonNode error = connect("'privateData': '" + data(57) + "',").refused(400, "56");
    assertThat(errno(error)).isEqualTo("EINVAL");

    JsonNode active = connect("'async': true, 'privateData': '" + data(56) + "',").ok();
    JsonNode request = request();
    assertThat(request.get("peerPrivateData").asString()).isEqualTo(data(56));
    assertThat(request.at("/ib/state").asString()).isEqualTo("MRA_REQ_SENT");
    rest.tryPost(name(request) + ":reject", "{'privateData': '%s'}", data(149)).refused(400, "148");
    rest.post(name(request) + ":reject", "{'privateData': '%s'}", data(148));

    active = once(active, end -> events(end).endsWith("REJECTED(28)"));
    assertThat(active.get("peerPrivateData").asString()).isEqualTo(data(148));
    assertThat(active.get("closeMessage").asString()).contains("CONSUMER_DEFINED");
  }

  @Test
  void withTheFirstRtuDroppedTheRepAndTheRtuAreRepeatedAndEachSideIsEstablishedOnce() {
    rest.post(a + "/faults", "{'dropCm': {'message': 'RTU'}}");
    var active = new End(rest, hosts.tryConnect("'ib': {'cmTimeout': 16},").ok());

    assertThat(mads(active.now(), "TX_MAD")).containsSubsequence("REQ", "RTU", "RTU");
    assertThat(mads(active.peer().now(), "TX_MAD")).containsSubsequence("REP", "REP");
    assertThat(events(active.now())).isEqualTo("ADDR_RESOLVED ROUTE_RESOLVED ESTABLISHED");
    assertThat(events(active.peer().now())).isEqualTo("CONNECT_REQUEST ESTABLISHED");
  }

  @Test
  void theFirstPacketStandsInForAnRtuThatNeverComes() {
    rest.post(a + "/faults", "{'dropCm': {'message': 'RTU', 'count': 100}}");
    JsonNode started = hosts.tryConnect("'async': true,").ok();
    var active = new End(rest, once(started, end -> events(end).endsWith("ESTABLISHED")));
    assertThat(active.peer().now().at("/ib/state").asString()).isEqualTo("REP_SENT");

    assertThat(active.rdma("RDMA_WRITE", active.register(8), active.peer().register(8)))
        .isEqualTo("SUCCESS");

    JsonNode passive = once(active.peer().now(), end -> events(end).endsWith("ESTABLISHED"));
    assertThat(mads(passive, "RX_MAD")).doesNotContain("RTU");
  }

  @Test
  void aQpThatReturnsWithoutADreqIsStaleOnceAndTimeWaitEnds() {
    End old = hosts.connect();
    rest.post(a + "/faults", "{'dropCm': {'message': 'DREQ', 'count': 100}}");
    rest.post(old.qp() + ":modify", "{'state': 'RESET'}");
    once(old.connection(), end -> events(end).endsWith("DISCONNECTED TIMEWAIT_EXIT"));
    String again = "'qp': '" + old.qp() + "',";

    hosts.tryConnect(again).refused(400, "REJ 10, STALE_CONN");

    once(old.peer().now(), end -> end.get("closeReason").asString().equals("STALE_CONNECTION"));
    assertThat(hosts.tryConnect(again).ok().get("state").asString()).isEqualTo("ESTABLISHED");
  }

  @Test
  void choicesOfTheConnectTheListenerAndTheAcceptReachTheQps() {
    listen("'ib': {'responderResources': 9, 'rnrRetryCount': 2, 'minRnrTimer': 5},");
    String srq = name(rest.post(a + "/srqs", "{}"));
    String qp = name(rest.post(a + "/qps", "{'srq': '%s'}", srq));
    connect(
            "'async': true, 'qp': '"
                + qp
                + "', 'ib': {'responderResources': 0, 'initiatorDepth': 6, 'retryCount': 3, 'rnrRetryCount': 4, 'ackTimeout': 17},")
        .ok();
    var passive =
        new End(rest, rest.post(name(request()) + ":accept", "{'ib': {'responderResources': 5}}"));

    assertThat(passive.connection().at("/ib/remoteSrq").asBoolean()).isTrue();
    assertThat(passive.connection().at("/ib/peer/initiatorDepth").asInt()).isEqualTo(6);
    assertThat(passive.peer().connection().at("/ib/agreed/initiatorDepth").asInt()).isEqualTo(5);
    assertThat(settings(passive.qp())).containsExactly(5, 0, 3, 4, 17, 5);
    assertThat(settings(qp)).containsExactly(0, 5, 3, 2, 17, 12);
    assertThat(rest.get(qp).at("/attributes/access/flags").toString())
        .isEqualTo("[\"REMOTE_WRITE\"]");
  }

  @Test
  void badChoicesAreRefusedByName() {
    hosts.tryConnect("'ib': {'retryCount': 8},").refused(400, "retryCount");
    hosts.tryConnect("'ib': {'initiatorDepth': 129},").refused(400, "initiatorDepth", "128");
    hosts.tryConnect("'qp': '" + newQp(a, "UD") + "',").refused(400, "ib.qpType");
    hosts
        .tryConnect("'ib': {'qpType': 'UD'}, 'privateData': '" + data(181) + "',")
        .refused(400, "180");
    rest.tryPost("listeners", "{'adapter': '%s', 'qp': '%s'}", b, newQp(b, "RC"))
        .refused(400, "UD");
    rest.tryPost("listeners", "{'adapter': '%s', 'qp': 'none'}", b).refused(404, "none");
    try (var iwarp = TwoHosts.on(rest, "iwarp")) {
      iwarp.tryConnect("'ib': {'retryCount': 1},").refused(400, "iWARP");
    }
  }

  @Test
  void aUcQpConnectsAsUcUnlessTheListenerWantsRc() {
    var active = new End(rest, hosts.tryConnect("'qp': '" + newQp(a, "UC") + "',").ok());
    End passive = active.peer();
    byte[] bytes = End.randomBytes(1, 9_000);
    JsonNode buffer = passive.register(bytes.length);
    passive.postRecv(1, buffer);
    active.postSend(1, active.register(bytes));

    assertThat(passive.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
    assertThat(passive.read(buffer)).isEqualTo(bytes);
    assertThat(rest.get(passive.qp()).get("type").asString()).isEqualTo("UC");
    listen("'ib': {'qpType': 'RC'},");
    connect("'ib': {'qpType': 'UC'},").refused(400, "REJ 9");
  }

  @Test
  void sidrResolvesAUdServiceThatThenGetsADatagram() {
    listen(""); // The same port in the TCP space.
    String service = newQp(b, "UD");
    listen("'qp': '" + service + "',");
    rest.post(b + "/faults", "{'dropCm': {'message': 'SIDR_REP'}}");
    var asker =
        new End(
            rest,
            connect("'ib': {'qpType': 'UD', 'cmTimeout': 16}, 'privateData': '" + data(180) + "',")
                .ok());
    End server = asker.peer();
    JsonNode ib = asker.connection().get("ib");
    assertThat(asker.connection().get("state").asString()).isEqualTo("RESOLVED");
    assertThat(events(asker.connection())).endsWith("ESTABLISHED");
    assertThat(ib.get("remoteQkey").asInt()).isEqualTo(0x0123_4567);
    assertThat(server.connection().get("peerPrivateData").asString()).isEqualTo(data(180));
    assertThat(server.qp()).isEqualTo(service);

    byte[] bytes = End.randomBytes(2, 100);
    JsonNode buffer = server.register(40 + bytes.length);
    server.postRecv(1, buffer);
    rest.post(
        asker.qp() + ":postSend",
        "{'requests': [{'opcode': 'SEND', 'sges': [%s], 'ah': '%s', 'remoteQpn': %s, 'remoteQkey': %s}]}",
        End.sge(asker.register(bytes)),
        name(rest.post(a + "/ahs", "%s", ib.get("ah"))),
        ib.get("remoteQpn"),
        ib.get("remoteQkey"));

    assertThat(server.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
    assertThat(Arrays.copyOfRange(server.read(buffer), 40, 140)).isEqualTo(bytes);
    assertThat(rest.get(a + "/tidTables").at("/tids/inUse").asInt()).isZero();
    rest.delete(name(asker.connection()));
    rest.tryGet(asker.qp()).refused(404, asker.qp());
  }

  @Test
  void aListenerRevivesAFailedUdQpWithItsOwnQkey() {
    String service = newQp(b, "UD");
    rest.post(
        service + ":modify",
        "{'state': 'INIT', 'attributes': {'pkeyIndex': 0, 'port': 1, 'qkey': 77}}");
    rest.post(service + ":modify", "{'state': 'ERR'}");
    listen("'qp': '" + service + "',");

    assertThat(rest.get(service).get("state").asString()).isEqualTo("RTS");
    assertThat(connect("'ib': {'qpType': 'UD'},").ok().at("/ib/remoteQkey").asInt()).isEqualTo(77);
  }

  @Test
  void sidrIsUnreachableWithNoListenerOrWhenItsUserSaysNo() {
    String ud = "'ib': {'qpType': 'UD'},";
    JsonNode error = hosts.tryConnect(ud).refused(400, "No UD service");
    assertThat(events(rest.get(error.at("/details/0/metadata/connection").asString())))
        .endsWith("UNREACHABLE(1)");

    listen(ud);
    JsonNode asker = connect("'async': true," + ud).ok();
    rest.post(name(request()) + ":reject", "{'privateData': '%s'}", data(136));

    asker = once(asker, end -> events(end).endsWith("UNREACHABLE(2)"));
    assertThat(asker.get("peerPrivateData").asString()).isEqualTo(data(136));
    assertThat(rest.list(a + "/qps")).isEmpty();
  }

  private void listen(String fields) {
    rest.post("listeners", "{" + fields + "'adapter': '%s', 'port': %d}", b, PORT);
  }

  private Rest.Answer connect(String fields) {
    return rest.tryPost(
        "connections", "{" + fields + "'adapter': '%s', 'peer': '%s', 'port': %d}", a, b, PORT);
  }

  private String newQp(String adapter, String type) {
    return name(rest.post(adapter + "/qps", "{'type': '%s'}", type));
  }

  private JsonNode request() {
    return await()
        .until(() -> rest.list("connections?state=REQUESTED&adapter=" + b), list -> !list.isEmpty())
        .getFirst();
  }

  private JsonNode once(JsonNode end, Predicate<JsonNode> test) {
    return await().atMost(Duration.ofSeconds(30)).until(() -> rest.get(name(end)), test);
  }

  private List<Integer> settings(String qp) {
    JsonNode attributes = rest.get(qp).get("attributes");
    return List.of(
            "maxDestRdAtomic", "maxRdAtomic", "retryCnt", "rnrRetry", "timeout", "minRnrTimer")
        .stream()
        .map(field -> attributes.get(field).asInt())
        .toList();
  }

  private static String data(int length) {
    return Base64.getEncoder().encodeToString(End.randomBytes(length, length));
  }

  private static List<String> mads(JsonNode end, String opcode) {
    return end.get("trace")
        .valueStream()
        .filter(entry -> entry.get("opcode").asString().equals(opcode))
        .map(entry -> entry.get("detail").asString())
        .toList();
  }

  private static String events(JsonNode end) {
    return end.get("cmEvents")
        .valueStream()
        .map(event -> event.get("type").asString() + "(" + event.get("status") + ")")
        .collect(joining(" "))
        .replace("(0)", "");
  }
}
