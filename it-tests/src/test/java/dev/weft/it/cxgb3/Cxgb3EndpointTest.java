package dev.weft.it.cxgb3;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Rest.errno;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The T3's iWARP client, with real connections. */
class Cxgb3EndpointTest extends WithT3s {
  private static final String ON_HOST = "'hostAddress': '127.0.0.1',";

  @Test
  void aConnectEndsWithNoAtidAndOneTidAndItsTraceIsTheDrivers() {
    String a = t3();
    JsonNode connection = End.connect(rest, a, listening(t3())).connection();

    assertThat(List.of(inUse(a, "atids"), inUse(a, "tids"))).containsExactly(0, 1);
    assertThat(cplTrace(connection))
        .containsExactly(
            "ACT_OPEN_REQ", "ACT_ESTABLISH", "TX_DATA", "TX_DMA_ACK", "RX_DATA", "RX_DATA_ACK");
    assertThat(column(entries(a, "TID"), "context", "state", "l2tIndex"))
        .containsExactly(name(connection) + " FPDU_MODE 1");
    assertThat(words(connection, "mpa/peer/revision", "mpa/agreed/crc", "mpa/agreed/ird"))
        .isEqualTo("1 true 8");
    assertThat(words(driver(a), "pciId", "smt/0/written", "ports/0/state"))
        .isEqualTo("1425:0035 true ACTIVE");
  }

  @ParameterizedTest
  @CsvSource({
    "20, REJECTED -104 ECONNRESET",
    "23, CONNECT_ERROR -113 EHOSTUNREACH",
    "31, CONNECT_ERROR -5 EIO",
    "3, CONNECT_ERROR -12 ENOMEM",
    "22, CONNECT_ERROR -98 EADDRINUSE",
    "30, UNREACHABLE -110 ETIMEDOUT"
  })
  void aFailedOpenGivesTheErrnoOfItsStatusAndFreesTheAtid(int status, String event) {
    String a = t3();
    String b = t3();
    neighbour(a, b, "HOLD", "");
    End end = startConnect(a, b);

    inject(a, "ACT_OPEN_RPL", 0, "'tosTid': 65536, 'status': " + status + ",");

    assertThat(cmEvents(soon().until(end::now, now -> now.has("closeTime")))).endsWith(event);
    assertThat(inUse(a, "atids")).isZero();
    assertThat(column(driver(a).get("l2t"), "references", "queued")).containsExactly("0 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", T3A})
  void onlyLaterChipsHoldTheTidOfARefusedOpenUntilItIsReleased(String options) {
    String a = t3(options + "'limits': {'maxTid': 16},");
    String b = t3();
    for (int i = 0; i < 17; i++) {
      assertThat(errno(tryConnect(a, b, "").refused(400, "Nothing listens")))
          .isEqualTo("ECONNRESET");
    }
    assertThat(sent(a, "TID_RELEASE")).isEqualTo(options.isEmpty() ? 17 : 0);
  }

  @Test
  void aRejectGivesTheInitiatorEconnrefusedAndItsPrivateData() {
    String b = t3();
    End.listen(rest, b, false);
    End end = startConnect(t3(), b);
    JsonNode request = awaitRequest(b);
    assertThat(column(entries(b, "TID"), "state")).containsExactly("MPA_REQ_RCVD");

    rest.post(name(request) + ":reject", "{'privateData': 'bm8='}");

    JsonNode rejected = awaitState(end, "REJECTED");
    assertThat(cmEvents(rejected)).endsWith("REJECTED -111 ECONNREFUSED");
    assertThat(words(rejected, "peerPrivateData")).isEqualTo("bm8=");
    assertThat(cplTrace(rejected))
        .containsSubsequence("ABORT_REQ", "ABORT_RPL_RSS", "ABORT_RPL_RSS", "TID_RELEASE");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ird", "ord"})
  void anAcceptWithADepthOverEightAbortsTheConnection(String depth) {
    String b = t3();
    End.listen(rest, b, false);
    End end = startConnect(t3(), b);
    String request = name(awaitRequest(b));

    JsonNode error =
        rest.tryPost(request + ":accept", "{'mpa': {'%s': 9}}", depth)
            .refused(400, "aborted", "at most 8");

    assertThat(errno(error)).isEqualTo("EINVAL");
    assertThat(cplTrace(rest.get(request))).contains("ABORT_REQ");
    assertThat(inUse(b, "tids")).isZero();
    assertThat(cmEvents(soon().until(end::now, now -> now.has("closeTime"))).getLast())
        .endsWith("ECONNRESET");
  }

  @Test
  void aPeerThatSendsNoMpaReplyTimesOutAndIsAborted() throws IOException {
    String a = t3(ON_HOST + "'options': {'cxgb3': {'endpointTimeout': '0.2s'}},");
    try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      JsonNode failed = awaitState(connectTo(a, silent), "FAILED");

      assertThat(cmEvents(failed)).endsWith("UNREACHABLE -110 ETIMEDOUT");
      assertThat(cplTrace(failed)).contains("ABORT_REQ");
    }
  }

  @ParameterizedTest
  @CsvSource({"2, 0, EPROTO", "1, 257, EINVAL"})
  void aReplyOfAnotherRevisionOrWithTooMuchDataAborts(byte revision, short length, String errno)
      throws IOException {
    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      server.setSoTimeout(30_000);
      End end = connectTo(t3(ON_HOST), server);
      try (Socket peer = server.accept()) {
        var reply = ByteBuffer.allocate(20 + length);
        reply.put("MPA ID Rep Frame".getBytes(StandardCharsets.US_ASCII));
        peer.getOutputStream().write(reply.put((byte) 0x40).put(revision).putShort(length).array());

        assertThat(cmEvents(awaitState(end, "FAILED")).getLast()).endsWith(errno);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", T3A})
  void adviceAndAFirstAbortChangeNothingAndTheSecondResets(String options) {
    String a = t3(options);
    End end = End.connect(rest, a, listening(t3()));
    End peer = end.peer();
    int tid = end.connection().get("tid").asInt();

    inject(a, "ABORT_REQ_RSS", tid, "'status': 35,");
    inject(a, "ABORT_REQ_RSS", tid, "'status': 20,");
    end.roundTrip(peer.register(100), 1);
    assertThat(sent(a, "ABORT_RPL")).isZero();
    inject(a, "ABORT_REQ_RSS", tid, "'status': 20,");

    assertThat(cmEvents(awaitState(end, "CLOSED"))).endsWith("DISCONNECTED -104 ECONNRESET");
    assertThat(sent(a, "ABORT_RPL")).isOne();
    assertThat(end.qpState()).isEqualTo("ERR");
    assertThat(cplTrace(awaitState(peer, "CLOSED")))
        .endsWith("ABORT_REQ_RSS", "ABORT_REQ_RSS", "ABORT_RPL", "TID_RELEASE");
  }

  /** The listener has one TID, so each round needs the chip to have freed it. */
  @ParameterizedTest
  @ValueSource(strings = {"", T3A, ON_HOST})
  void aGracefulCloseLeavesIdleQpsAndNoTidInEitherOrderOfItsMessages(String options) {
    String a = t3(options);
    String b = t3(options + "'limits': {'maxTid': 1},");
    JsonNode port = rest.post("listeners", "{'adapter': '%s', 'autoAccept': true}", b).get("port");
    for (String verb : List.of(":abort", ":disconnect", ":disconnect")) {
      End first =
          new End(
              rest,
              rest.post("connections", "{'adapter': '%s', 'peer': '%s', 'port': %s}", a, b, port));
      End second = first.peer();
      first.roundTrip(second.register(20_000), 1);

      rest.post(name(first.connection()) + verb, "{}");

      assertThat(cmEvents(first.now())).endsWith("ESTABLISHED 0", "DISCONNECTED 0");
      if (verb.equals(":disconnect")) {
        assertThat(cplTrace(first.now())).containsSequence("CLOSE_CON_RPL", "PEER_CLOSE");
        assertThat(cplTrace(second.now())).containsSubsequence("PEER_CLOSE", "CLOSE_CON_RPL");
        assertThat(List.of(first.qpState(), second.qpState())).containsOnly("RESET");
      }
      assertThat(List.of(inUse(a, "tids"), inUse(b, "tids"))).containsOnly(0);
    }
    assertThat(sent(b, "TID_RELEASE")).isEqualTo(options.equals(T3A) ? 0 : 3);
  }

  @Test
  void aConnectIsRefusedForItsOwnAddressTooMuchDataOrNoRoute() {
    String a = t3();
    String b = listening(t3());
    String data = "'privateData': '%s',";

    assertThat(errno(tryConnect(b, b, "").refused(400, "own address"))).isEqualTo("ENOSYS");
    tryConnect(a, b, data.formatted(Base64.getEncoder().encodeToString(new byte[256])))
        .refused(400, "255");
    tryConnect(a, b, data.formatted(Base64.getEncoder().encodeToString(new byte[255]))).ok();
    JsonNode error =
        rest.tryPost(
                "connections", "{'adapter': '%s', 'peerAddress': '198.19.255.1', 'port': 1}", a)
            .refused(400, "No route");
    assertThat(errno(error)).isEqualTo("EHOSTUNREACH");
  }

  @Test
  void queuesAreRoundedToRingsOfAPowerOfTwo() {
    String qps = t3() + "/qps";
    assertThat(words(rest.post(qps, "{'maxSendWr': 5, 'maxRecvWr': 16}"), "maxSendWr", "maxRecvWr"))
        .isEqualTo("8 31");
    assertThat(words(rest.post(qps, "{'maxSendWr': 8, 'maxRecvWr': 1}"), "maxSendWr", "maxRecvWr"))
        .isEqualTo("8 15");
    assertThat(words(rest.post(qps, "{'maxRecvWr': 1023}"), "maxRecvWr")).isEqualTo("1023");
    assertThat(errno(rest.tryPost(qps, "{'maxRecvWr': 1024}").refused(400, "1023")))
        .isEqualTo("EINVAL");
  }

  @Test
  void aReadTakesOneEntry() {
    End end = End.connect(rest, t3(), listening(t3()));
    String sge = words(end.register(8), "address") + ", 'length': 4, 'lkey': 0";
    rest.tryPost(
            end.qp() + ":postSend",
            "{'requests': [{'opcode': 'RDMA_READ', 'sges': [{'address': "
                + sge
                + "}, {'address': "
                + sge
                + "}]}]}")
        .refused(400, "one entry");
  }

  private JsonNode awaitRequest(String adapter) {
    String waiting = "connections?state=REQUESTED&adapter=" + adapter;
    return soon().until(() -> rest.list(waiting), all -> !all.isEmpty()).getFirst();
  }

  private End connectTo(String adapter, ServerSocket server) {
    return new End(
        rest,
        rest.post(
            "connections",
            "{'adapter': '%s', 'peerAddress': '127.0.0.1', 'port': %d, 'async': true}",
            adapter,
            server.getLocalPort()));
  }
}
