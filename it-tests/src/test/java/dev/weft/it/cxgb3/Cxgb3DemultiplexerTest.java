package dev.weft.it.cxgb3;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Rest.errno;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Clients, tables and dispatch, as a driver's developer meets them. */
class Cxgb3DemultiplexerTest extends WithT3s {
  private static final List<String> BY_HARDWARE_TID =
      List.of(
          "PASS_ESTABLISH",
          "RX_DATA",
          "TX_DATA_ACK",
          "TX_DMA_ACK",
          "PEER_CLOSE",
          "CLOSE_CON_RPL",
          "ABORT_REQ_RSS",
          "ABORT_RPL_RSS",
          "ABORT_RPL",
          "RDMA_TERMINATE",
          "SET_TCB_RPL",
          "GET_TCB_RPL",
          "RX_DDP_COMPLETE",
          "RX_URG_NOTIFY",
          "ISCSI_HDR",
          "RX_DATA_DDP",
          "RDMA_EC_STATUS");

  @Test
  void aClientGetsAnAddAndARemoveForEachDeviceInTheirOrder() {
    String a = t3();
    String b = t3();
    String client = client("{}");
    String c = t3();
    rest.delete(c);

    assertThat(column(rest.get("cxgb3Clients").get("cxgb3Clients"), "name"))
        .containsSubsequence("cxgb3Clients/iw-cxgb3", client);
    assertThat(column(rest.tryDelete(client).ok().get("calls"), "callback", "adapter"))
        .filteredOn(call -> List.of(a, b, c).contains(call.substring(call.indexOf(' ') + 1)))
        .containsExactly(
            "add " + a, "add " + b, "add " + c, "remove " + c, "remove " + a, "remove " + b);
    assertThat(words(driver(a), "device"))
        .matches("cxgb3c\\d+")
        .isNotEqualTo(words(driver(b), "device"));
    rest.tryGet(client).refused(404, client);
    rest.tryDelete("cxgb3Clients/iw-cxgb3").refused(400, "Register another");
  }

  @Test
  void theAtidFreedLastIsHandedOutFirstAndNoneIsFreedTwice() {
    String a = t3();
    String client = client("{}");
    assertThat(takeAtids(a, client, 3)).containsExactly(65536, 65537, 65538);

    tid(a, "free", client, "ATID", "'id': 65536").ok();
    tid(a, "free", client, "ATID", "'id': 65538").ok();
    tid(a, "free", client, "ATID", "'id': 65538").refused(404, "only once");

    assertThat(takeAtids(a, client, 3)).containsExactly(65538, 65536, 65539);
    rest.delete(client);
    assertThat(inUse(a, "atids")).isZero();
  }

  @Test
  void connectsLeaveSixteenHardwareTidsFree() {
    String a = t3("'limits': {'maxTid': 18},");
    String b = listening(t3());
    End.connect(rest, a, b);
    String client = client("{}");
    takeAtids(a, client, 2);

    assertThat(errno(tryConnect(a, b, "").refused(429, "16 free"))).isEqualTo("ENOMEM");
    assertThat(inUse(a, "atids")).isEqualTo(2);
    rest.delete(client);
    End.connect(rest, a, b);
  }

  @Test
  void theListenerAfterThe512thIsRefusedUntilOneClosesAndThenGetsItsStid() {
    String a = t3();
    List<JsonNode> listeners =
        IntStream.rangeClosed(1, 512).parallel().mapToObj(port -> listen(a, port).ok()).toList();
    assertThat(column(entries(a, "STID"), "id", "state"))
        .hasSize(512)
        .startsWith("32128 LISTEN")
        .endsWith("32639 LISTEN");

    assertThat(errno(listen(a, 513).refused(429, "STID"))).isEqualTo("ENOMEM");
    rest.delete(name(listeners.get(77)));
    assertThat(listen(a, 513).ok().get("stid")).isEqualTo(listeners.get(77).get("stid"));
  }

  @Test
  void onAT3aALateRemovalLeavesTheTidsNextContextAlone() {
    String a = t3(T3A);
    String client = insertTwiceAndRemoveTheFirst(a);

    assertThat(words(inject(a, "RX_DATA", 7, ""), "outcome", "client"))
        .isEqualTo("HANDLED " + client);
    assertThat(column(rest.get(client).get("calls"), "callback", "context")).endsWith("RX_DATA B");
    assertThat(sent(a, "TID_RELEASE")).isZero();
  }

  @Test
  void laterChipsClearOutrightAndSendTidRelease() {
    String a = t3();
    insertTwiceAndRemoveTheFirst(a);

    assertThat(words(inject(a, "RX_DATA", 7, ""), "outcome")).isEqualTo("CLIENTLESS");
    assertThat(sent(a, "TID_RELEASE")).isOne();
  }

  @Test
  void anUnownedTidIsClientlessAndAnUnknownOpcodeIsABadCommand() {
    String a = t3();

    assertThat(inject(a, "RX_DATA", 9, "").get("flags").toString())
        .isEqualTo("[\"BUF_DONE\",\"BAD_MSG\"]");
    assertThat(result(a, "0x21", 9, "")).isEqualTo("BAD_COMMAND 3");
    assertThat(result(a, "0x00", 9, "")).isEqualTo("BAD_COMMAND 3");
    assertThat(result(a, "ACT_ESTABLISH", 9, "")).isEqualTo("CLIENTLESS 3");
    assertThat(result(a, "PASS_ACCEPT_REQ", 32128, "")).isEqualTo("FATAL 1");

    JsonNode driver = driver(a);
    assertThat(column(driver.get("log"), "kind", "opcode"))
        .containsExactly(
            "CLIENTLESS 57", "BAD_COMMAND 33", "BAD_COMMAND 0", "CLIENTLESS 80", "FATAL 112");
    assertThat(column(driver.get("received"), "opcode", "outcome", "result", "count"))
        .contains("0x21 BAD_COMMAND 3 1", "RX_DATA CLIENTLESS 3 1");
    assertThat(driver.get("sent")).isEmpty();
  }

  @Test
  void aClientlessAbortIsAnsweredUnlessItIsAdvice() {
    String a = t3();
    for (int status : new int[] {20, 35, 36}) {
      assertThat(result(a, "ABORT_REQ_RSS", 9, "'status': " + status + ","))
          .isEqualTo("CLIENTLESS 1");
    }
    assertThat(sent(a, "ABORT_RPL")).isOne();
  }

  @Test
  void aTablelessReplyIsConsumedAndItsBadStatusIsLoggedOnce() {
    String a = t3();
    String client = client("{'opcodes': ['L2T_WRITE_RPL', 'SMT_WRITE_RPL']}");
    tid(a, "take", client, "TID", "'id': 1").ok();

    assertThat(result(a, "L2T_WRITE_RPL", 1, "'status': 99,")).isEqualTo("CONSUMED 1");
    assertThat(result(a, "SMT_WRITE_RPL", 1, "")).isEqualTo("CONSUMED 1");
    assertThat(result(a, "SET_TCB_RPL", 1, "")).isEqualTo("CONSUMED 1");

    assertThat(column(driver(a).get("log"), "kind", "opcode")).containsExactly("BAD_STATUS 35");
    assertThat(column(rest.get(client).get("calls"), "callback")).containsOnly("add");
  }

  @Test
  void eachOpcodeIsRoutedByItsOwnTableAndGivesItsHandlersResult() {
    String a = t3();
    String others = "PASS_OPEN_RPL', 'CLOSE_LISTSRV_RPL', '0x70', 'ACT_OPEN_RPL', 'ACT_ESTABLISH";
    String client =
        client(
            "{'result': 5, 'opcodes': ['"
                + others
                + "', '"
                + String.join("', '", BY_HARDWARE_TID)
                + "']}");
    tid(a, "take", client, "TID", "'id': 7, 'context': 'tid'").ok();
    tid(a, "take", client, "STID", "'context': 'stid'").ok();
    tid(a, "take", client, "ATID", "'context': 'atid'").ok();

    BY_HARDWARE_TID.forEach(opcode -> assertThat(result(a, opcode, 7, "")).isEqualTo("HANDLED 5"));
    inject(a, "PASS_OPEN_RPL", 32128, "");
    inject(a, "CLOSE_LISTSRV_RPL", 32128, "");
    inject(a, "PASS_ACCEPT_REQ", 7, "'tosTid': 32128,");
    inject(a, "ACT_OPEN_RPL", 7, "'tosTid': 65536,");
    inject(a, "ACT_ESTABLISH", 7, "'tosTid': 65536,");

    assertThat(column(rest.get(client).get("calls"), "callback", "context"))
        .containsSequence(BY_HARDWARE_TID.stream().map(opcode -> opcode + " tid").toList())
        .endsWith(
            "PASS_OPEN_RPL stid",
            "CLOSE_LISTSRV_RPL stid",
            "PASS_ACCEPT_REQ stid",
            "ACT_OPEN_RPL atid",
            "ACT_ESTABLISH atid");
    assertThat(column(driver(a).get("log"), "kind")).hasSize(22).containsOnly("UNKNOWN_TID");
  }

  @Test
  void whatWouldHarmAConnectionOrIsMalformedIsRefused() {
    String b = listening(t3());
    End end = End.connect(rest, t3(), b);
    int tid = end.peer().connection().get("tid").asInt();
    String client = client("{}");

    tid(b, "take", client, "TID", "'id': " + tid).refused(409, "connection");
    tid(b, "take", client, "TID", "'id': 4294967295").refused(400, "32127");
    tid(b, "free", client, "TID", "'id': " + tid).refused(404, "does not hold");
    tid(b, "free", client, "STID", "'id': 32128").refused(404, "does not hold");
    tryInject(b, "PASS_ACCEPT_REQ", 5, "'tosTid': 32128,").refused(400, "Only the chip");
    tryInject(b, "QP_RPL", 0, "").refused(400, "RX_DATA");
    tryInject(b, "L2T_WRITE_RPL", 0, "'status': 77,").refused(400, "99");
    rest.tryPost("cxgb3Clients", "{'opcodes': ['0x21']}").refused(400, "0x21");
    rest.tryPost(b + "/cxgb3:setMtu", "{'mtu': 80}").refused(400, "mtu");
    rest.tryGet(adapter("iwarp", "") + "/cxgb3").refused(400, "iwarp", "not cxgb3");
    assertThat(result(b, "TX_DATA_ACK", tid, "")).isEqualTo("CLIENTLESS 3");
    assertThat(result(b, "TX_DMA_ACK", tid, "")).isEqualTo("HANDLED 0");
    end.roundTrip(end.peer().register(100), 1);
  }

  /** The listener has two TIDs, so a TID that the chip kept would stop the next connect. */
  @ParameterizedTest
  @ValueSource(strings = {"", T3A})
  void randomMessagesCostOnlyTheirOwnConnectionAndLeakNothing(String options) {
    long seed = new Random().nextLong();
    var random = new Random(seed);
    String a = t3(options);
    String b = listening(t3(options + "'limits': {'maxTid': 2},"));
    End bystander = End.connect(rest, a, b);
    for (int round = 0; round < 8; round++) {
      End active =
          new End(
              rest,
              soon().until(() -> tryConnect(a, b, ""), answer -> answer.status() == 200).json());
      List<End> ends = List.of(active, active.peer());
      for (int i = 0; i < 8; i++) {
        JsonNode target = ends.get(random.nextInt(2)).connection();
        inject(
            target.get("adapter").asString(),
            BY_HARDWARE_TID.get(random.nextInt(11)),
            target.get("tid").asInt(),
            "'status': " + List.of(0, 0, 20, 35, 99).get(random.nextInt(5)) + ",");
      }
      ends.forEach(end -> rest.post(name(end.connection()) + ":abort", "{}"));
      assertThat(List.of(inUse(a, "tids"), inUse(b, "tids"))).as("seed %d", seed).containsOnly(1);
    }
    bystander.roundTrip(bystander.peer().register(100), seed);
    assertThat(column(driver(a).get("l2t"), "references", "queued")).containsExactly("1 0");
  }

  private String insertTwiceAndRemoveTheFirst(String adapter) {
    String client = client("{'opcodes': ['RX_DATA']}");
    tid(adapter, "take", client, "TID", "'id': 7, 'context': 'A'").ok();
    tid(adapter, "take", client, "TID", "'id': 7, 'context': 'B'").ok();
    tid(adapter, "free", client, "TID", "'id': 7, 'context': 'A'").ok();
    assertThat(inUse(adapter, "tids")).isOne();
    return client;
  }

  private String result(String adapter, String opcode, int tid, String fields) {
    return words(inject(adapter, opcode, tid, fields), "outcome", "result");
  }

  private Rest.Answer listen(String adapter, int port) {
    return rest.tryPost("listeners", "{'adapter': '%s', 'port': %d}", adapter, port);
  }

  private List<Integer> takeAtids(String adapter, String client, int count) {
    return IntStream.range(0, count)
        .mapToObj(_ -> tid(adapter, "take", client, "ATID", "'context': ''").ok().get("id").asInt())
        .toList();
  }

  private Rest.Answer tid(String adapter, String verb, String client, String table, String fields) {
    return rest.tryPost(
        adapter + "/cxgb3:" + verb + "Tid",
        "{'client': '%s', 'table': '%s', " + fields + "}",
        client,
        table);
  }
}
