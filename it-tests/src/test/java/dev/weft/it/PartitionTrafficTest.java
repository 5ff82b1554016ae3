package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Partitions as adapters' traffic meets them. */
class PartitionTrafficTest {
  private static final String IN_0X12 = "'pkey': '0x12',";

  private final Rest rest = WeftUp.shared().rest();
  private final TwoHosts lab = TwoHosts.on(rest, "ib");
  private final String partition = lab.fabric() + "/partitions/0x12";

  @AfterEach
  void delete() {
    lab.close();
  }

  @Test
  void aRefusedConnectNamesItsCauseAndCountsAtTheEnforcingPort() {
    create("'members': [%s]", member(lab.b(), "LIMITED"));
    JsonNode error = lab.tryConnect(IN_0X12).refused(400, lab.port(lab.a()) + " is not a member");
    assertThat(error.at("/details/0/reason").asString()).isEqualTo("PKEY_VIOLATION");

    setMembers(member(lab.a(), "LIMITED"), member(lab.b(), "LIMITED"));
    lab.tryConnect(IN_0X12).refused(400, "both limited members of partition 0x12");
    setMembers(member(lab.a(), "FULL"));
    lab.tryConnect(IN_0X12).refused(400, lab.port(lab.b()) + " is not a member");

    assertThat(lab.counters("portRcvConstraintErrors"))
        .isEqualTo(Map.of(lab.peerOf(lab.port(lab.a())), 1L));
    assertThat(lab.counters("portXmitConstraintErrors"))
        .isEqualTo(Map.of(lab.route().getLast(), 2L));
    assertThat(lab.counter(lab.port(lab.b()), "portRcvPkts")).isZero();
    assertThat(rest.get(lab.a() + "/tidTables").at("/tids/inUse").asInt()).isZero();
  }

  @Test
  void aConnectionOutlivesOtherChangesAndFailsByNameWhenItsMemberGoes() {
    String file = "early=0x5 : ALL; mine=0x12 : ALL=limited, %s=full;".formatted(guid(lab.b()));
    rest.tryUpload(lab.fabric() + "/partitions:import", file.getBytes(UTF_8)).ok();
    lab.tryConnect("").refused(400, "both limited members of partition 0x7fff");
    End end = new End(rest, lab.tryConnect(IN_0X12).ok());
    JsonNode remote = end.peer().register(20_000);
    assertThat(end.peer().connection().get("pkey").asString()).isEqualTo("0x12");
    assertThat(rest.get(end.qp()).at("/attributes/pkeyIndex").asInt()).isEqualTo(2);

    rest.delete(lab.fabric() + "/partitions/0x5");
    setMembers(member(lab.a(), "FULL"), member(lab.b(), "LIMITED"));
    end.roundTrip(remote, 1);
    assertThat(rest.get(lab.port(lab.a()) + "/pkeyTable").at("/entries/1/index").asInt())
        .isEqualTo(2);

    rest.post(partition + ":removeMembers", "{'guids': ['%s']}", guid(lab.b()));
    assertThat(end.rdma("RDMA_WRITE", end.register(8), remote)).isEqualTo("RETRY_EXC_ERR");
    assertThat(rest.get(end.qp()).get("stateReason").asString())
        .contains("not a member of partition 0x12");
    await().until(() -> end.peer().now().get("closeReason").asString().equals("PEER_LOST"));
    assertThat(end.now().get("closeReason").asString()).isEqualTo("PKEY_VIOLATION");
    assertThat(end.peer().qpState()).isEqualTo("ERR");
  }

  @Test
  void indexZeroChoosesThePartitionOfNewConnectionsOnly() {
    End old = lab.connect();
    create("'members': [{'guid': 'ALL', 'index0': true}]");
    End fresh = lab.connect();
    assertThat(fresh.connection().get("pkey").asString()).isEqualTo("0x12");
    assertThat(rest.get(old.qp()).at("/attributes/pkeyIndex").asInt()).isEqualTo(1);

    rest.delete(partition);
    assertThat(rest.get(fresh.qp()).get("attributes").has("pkeyIndex")).isFalse();
    JsonNode remote = old.peer().register(100);
    old.roundTrip(remote, 1);
    assertThat(fresh.rdma("RDMA_READ", old.register(100), remote)).isEqualTo("RETRY_EXC_ERR");
  }

  @Test
  void settingItsPortAgainKeepsAQpInItsPartition() {
    End end = lab.connect();
    create("'members': [{'guid': 'ALL', 'index0': true}]");

    rest.post(end.qp() + ":modify", "{'state': 'SQD'}");
    rest.post(end.qp() + ":modify", "{'state': 'SQD', 'attributes': {'port': 1}}");
    rest.post(end.qp() + ":modify", "{'state': 'RTS'}");

    end.roundTrip(end.peer().register(100), 1);
  }

  @Test
  void qosSetsTheMtuTheServiceLevelAndTheRate() {
    create(
        "'members': [{'guid': 'ALL'}], 'qos': {'mtuLimit': 1024, 'serviceLevel': 5, 'rateLimitGbps': 0.01}");
    End end = new End(rest, lab.tryConnect(IN_0X12).ok());
    assertThat(rest.get(end.peer().qp()).at("/attributes/sl").asInt()).isEqualTo(5);
    JsonNode remote = end.peer().register(500 * 1024);
    JsonNode local = end.register(500 * 1024);
    long before = lab.counter(lab.port(lab.a()), "portXmitPkts");

    long start = System.nanoTime();
    assertThat(end.rdma("RDMA_WRITE", local, remote)).isEqualTo("SUCCESS");

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(400));
    assertThat(lab.counter(lab.port(lab.a()), "portXmitPkts") - before).isEqualTo(500);
  }

  @Test
  void qpsWiredByHandWithNoTimeoutDoNotHang() {
    create("'members': [{'guid': 'ALL'}]");
    JsonNode peer = rest.post(lab.b() + "/qps", "{}");
    JsonNode foreign = rest.post(lab.a() + "/qps", "{}");
    JsonNode expelled = rest.post(lab.a() + "/qps", "{}");
    rest.tryPost(
            name(peer) + ":modify",
            "{'state': 'INIT', 'attributes': {'pkeyIndex': 2, 'port': 1, 'access': {}}}")
        .refused(400, "pkeyIndex 2");
    wire(peer, 0, lab.a(), foreign);
    wire(foreign, 1, lab.b(), peer);
    wire(expelled, 1, lab.b(), peer);

    assertThat(send(foreign)).isEqualTo("RETRY_EXC_ERR");
    assertThat(lab.counters("portRcvConstraintErrors")).isEqualTo(Map.of(lab.port(lab.b()), 1L));
    setMembers();
    assertThat(send(expelled)).isEqualTo("RETRY_EXC_ERR");
    assertThat(rest.get(name(expelled)).get("stateReason").asString()).contains("P_Key");
  }

  @Test
  void ethernetHasNoPartitions() {
    try (TwoHosts ethernet = TwoHosts.on(rest, "iwarp")) {
      ethernet.tryConnect(IN_0X12).refused(400, "no partitions");
      rest.tryPost(ethernet.fabric() + "/partitions", "{'pkey': '0x12'}").refused(400, "Ethernet");
    }
    lab.tryConnect("'pkey': '18',").refused(400, "not a pkey");
  }

  private void wire(JsonNode qp, int pkeyIndex, String peerAdapter, JsonNode peer) {
    String modify = name(qp) + ":modify";
    rest.post(
        modify,
        "{'state': 'INIT', 'attributes': {'pkeyIndex': %d, 'port': 1, 'access': {}}}",
        pkeyIndex);
    rest.post(
        modify,
        """
        {'state': 'RTR', 'attributes': {'dlid': %s, 'destQpn': %s, 'pathMtu': 256, 'rqPsn': 0,
          'maxDestRdAtomic': 1, 'minRnrTimer': 1}}""",
        rest.get(lab.port(peerAdapter)).get("lid"),
        peer.get("qpn"));
    rest.post(
        modify,
        """
        {'state': 'RTS', 'attributes': {'sqPsn': 0, 'timeout': 0, 'retryCnt': 0, 'rnrRetry': 7,
          'maxRdAtomic': 1}}""");
  }

  private String send(JsonNode qp) {
    rest.post(name(qp) + ":postSend", "{'requests': [{'opcode': 'SEND'}]}");
    return rest.post(qp.get("sendCq").asString() + ":poll", "{'timeout': '30s'}")
        .at("/completions/0/status")
        .asString();
  }

  private void create(String fields, Object... arguments) {
    rest.post(lab.fabric() + "/partitions", "{" + IN_0X12 + fields + "}", arguments);
  }

  private void setMembers(String... members) {
    rest.post(partition + ":setMembers", "{'members': [%s]}", String.join(", ", members));
  }

  private String member(String adapter, String membership) {
    return "{\"guid\": \"%s\", \"membership\": \"%s\"}".formatted(guid(adapter), membership);
  }

  private String guid(String adapter) {
    return rest.get(lab.port(adapter)).get("guid").asString();
  }
}
