package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.HandQp.sges;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** RC and UC QPs that are wired by hand. */
class ConnectedQpsTest {
  private final Rest rest = WeftUp.shared().rest();
  private final TwoHosts hosts = TwoHosts.on(rest, "ib");
  private HandQp a = HandQp.on(rest, hosts.a(), "RC");
  private HandQp b = HandQp.on(rest, hosts.b(), "RC");

  @AfterEach
  void deleteFabric() {
    hosts.close();
  }

  @Test
  void resetGoesNeitherToRtrNorToErr() {
    for (String state : List.of("RTR", "ERR")) {
      assertThat(a.modify(state, "").refused(400, "INIT").toString()).contains("EINVAL");
    }
    assertThat(a.state()).isEqualTo("RESET");
  }

  @Test
  void minRnrTimerIsRequiredOnRcAndRefusedOnUc() {
    HandQp uc = HandQp.on(rest, hosts.a(), "UC");
    a.modify("INIT", HandQp.INIT).ok();
    uc.modify("INIT", HandQp.INIT).ok();
    a.modify("RTR", HandQp.rtr(1, 2) + ", 'maxDestRdAtomic': 1").refused(400, "minRnrTimer");
    uc.modify("RTR", HandQp.rtr(1, 2) + ", 'minRnrTimer': 1").refused(400, "minRnrTimer");
    uc.modify("RTR", HandQp.rtr(0xC000, 2)).refused(400, "unicast");
    uc.modify("RTR", HandQp.rtr(1, 2) + ", 'dgid': 'nonsense'").refused(400, "dgid");
    assertThat(List.of(a.state(), uc.state())).containsOnly("INIT");
    rest.tryPost(
            "connections",
            "{'adapter': '%s', 'peer': '%s', 'port': 7471, 'qp': '%s'}",
            hosts.a(),
            hosts.b(),
            name(HandQp.on(rest, hosts.a(), "UD").qp()))
        .refused(400, "UD");
  }

  @Test
  void inInitAReceiveIsTakenAndASendRefused() {
    a.modify("INIT", HandQp.INIT).ok();
    a.receive(1, a.register(8)).ok();
    assertThat(a.send(2, "SEND", "").refused(400, "RTS").toString()).contains("EINVAL");
  }

  @Test
  void anUnsignalledWriteWithABadRkeyCompletesFlushesTheNextAndFailsBothQps() {
    HandQp.wire(a, b);
    rest.post(
        name(a.qp()) + ":postSend",
        "{'requests': [{'wrId': 1, 'opcode': 'RDMA_WRITE', 'data': 'AA==', 'rkey': 7,"
            + " 'unsignaled': true}, {'wrId': 2, 'opcode': 'SEND'}]}");
    a.expect("1:REM_ACCESS_ERR", "2:WR_FLUSH_ERR");
    assertThat(List.of(a.state(), b.state())).containsOnly("ERR");
    assertThat(b.events()).containsExactly("QP_ACCESS_ERR");
  }

  @Test
  void withNoReceiveASendEndsWithRnrRetryExceededAfterThreeNaks() {
    HandQp.wire(a, b);
    a.modify("SQD", "").ok();
    a.modify("SQD", "'timeout': 22").ok();
    a.modify("RTS", "").ok();
    a.send(1, "SEND", "").ok();
    a.expect("1:RNR_RETRY_EXC_ERR");
    assertThat(a.count("rnrNakRetryErr")).isEqualTo(3);
    assertThat(b.state()).isEqualTo("RTS");
  }

  @Test
  void aSendWithInvalidateReachesAQpInRtrUnderAGrh() {
    JsonNode inbox = b.register(8);
    JsonNode lent = b.register(8);
    a.modify("INIT", HandQp.INIT).ok();
    b.modify("INIT", HandQp.INIT).ok();
    a.modify("RTR", HandQp.rtr(b.lid(), b.qpn()) + HandQp.RC_RTR + dgid(b)).ok();
    b.modify("RTR", HandQp.rtr(a.lid(), a.qpn()) + HandQp.RC_RTR + dgid(a)).ok();
    a.modify("RTS", HandQp.RC_RTS.replace("12", "22")).ok();
    b.receive(9, inbox).ok();

    a.send(1, "SEND_WITH_INV", "'invalidateRkey': " + lent.get("rkey")).ok();

    a.expect("1:SUCCESS");
    assertThat(b.expect("9:SUCCESS").getFirst().get("invalidatedRkey")).isEqualTo(lent.get("rkey"));
    assertThat(rest.get(name(lent)).get("state").asString()).isEqualTo("FREE");
    assertThat(b.events()).containsExactly("COMM_EST");
    assertThat(a.port().at("/counters/portXmitData").asInt()).isEqualTo((8 + 40 + 12 + 4 + 4) / 4);
  }

  @Test
  void sqdFinishesWhatHasBegunRaisesSqDrainedAndHoldsTheRest() {
    HandQp.wire(a, b);
    a.modify("SQD", "").ok();
    a.modify("SQD", "'rnrRetry': 7").ok();
    a.modify("RTS", "").ok();
    a.send(1, "SEND", "").ok();
    await().until(() -> a.count("rnrNakRetryErr") > 0);
    a.modify("SQD", "'enSqdAsyncNotify': true").ok();
    a.send(2, "RDMA_WRITE", "").ok();
    assertThat(a.events()).isEmpty();

    b.receive(9, b.register(8)).ok();
    a.expect("1:SUCCESS");
    assertThat(a.events()).containsExactly("SQ_DRAINED");
    assertThat(b.count("rxWriteRequests")).isZero();

    a.modify("RTS", "'curState': 'SQD'").ok();
    a.expect("2:SUCCESS");
  }

  @Test
  void ucLosesAMessageInSilenceAndKeepsItsReceiveForTheNext() {
    wireUc();
    b.receive(9, b.register(3_000)).ok();
    String fault = hosts.inject("'fabricPort': '%s', 'drop': {'probability': 1}", name(a.port()));
    a.send(1, "SEND", sges(a.register(3_000))).ok();
    a.expect("1:SUCCESS");
    rest.delete(fault);

    a.send(2, "SEND_WITH_IMM", "'immData': 5, " + sges(a.register(2_500))).ok();

    JsonNode received = b.expect("9:SUCCESS").getFirst();
    assertThat(received.get("byteLen").asInt()).isEqualTo(2_500);
    assertThat(received.get("immData").asInt()).isEqualTo(5);
    assertThat(b.count("outOfSequence")).isEqualTo(1);
    assertThat(b.port().at("/counters/portXmitPkts").asInt()).as("no ACK").isZero();
  }

  @Test
  void aUcSendWhoseRegionIsGoneLeadsToSqeWhichStillReceives() {
    wireUc();
    JsonNode source = a.register(8);
    a.receive(9, a.register(8)).ok();
    a.modify("SQD", "").ok();
    a.send(1, "SEND", sges(source)).ok();
    rest.delete(name(source));
    a.modify("RTS", "").ok();
    a.expect("1:LOC_PROT_ERR");
    assertThat(a.state()).isEqualTo("SQE");

    a.send(2, "SEND", "").ok();
    b.send(3, "SEND", "").ok();
    a.expect("2:WR_FLUSH_ERR", "9:SUCCESS");
    a.modify("RTS", "").ok();
    a.send(4, "SEND", "").ok();
    a.expect("4:SUCCESS");
  }

  @Test
  void cuttingThePrimaryPathOfAnArmedPairMigratesBothEndsAndTheSendSucceeds() {
    String node = name(rest.post(hosts.fabric() + "/nodes", "{'type': 'CA', 'portCount': 2}"));
    String spare = name(rest.post(hosts.fabric() + "/nodes", "{'type': 'SWITCH', 'portCount': 4}"));
    String leafPort = hosts.peerOf(name(a.port()));
    rest.delete(hosts.a() + "?force=true");
    rest.delete(TwoHosts.nodeOf(hosts.peerOf(leafPort)));
    cable(leafPort, spare + "/ports/3");
    cable(node + "/ports/1", spare + "/ports/1");
    cable(node + "/ports/2", spare + "/ports/2");
    String adapter = "{'model': 'ib', 'fabric': '%s', 'node': '%s'}";
    a = HandQp.on(rest, name(rest.post("adapters", adapter, hosts.fabric(), node)), "RC");
    int secondLid = rest.get(node + "/ports/2").get("lid").asInt();
    HandQp.wire(a, b);
    a.modify("RTS", "'pathMigState': 'REARM'").refused(400, "altDlid");
    a.modify("RTS", "'pathMigState': 'REARM', 'altPort': 2, 'altDlid': " + b.lid()).ok();
    b.modify("RTS", "'pathMigState': 'REARM', 'altDlid': " + secondLid).ok();
    a.modify("RTS", "'pathMigState': 'MIGRATED'").refused(400, "ARMED");
    a.modify("RTS", "'pathMigState': 'ARMED'").refused(400, "REARM");
    a.send(1, "RDMA_WRITE", "").ok();
    a.expect("1:SUCCESS");
    assertThat(List.of(a, b))
        .map(end -> end.now().at("/attributes/pathMigState").asString())
        .containsOnly("ARMED");

    hosts.inject("'fabricPort': '%s', 'linkDown': {}", node + "/ports/1");
    b.receive(9, b.register(8)).ok();
    a.send(2, "SEND", "").ok();

    a.expect("2:SUCCESS");
    b.expect("9:SUCCESS");
    assertThat(List.of(a.events(), b.events())).containsOnly(List.of("PATH_MIG"));
    assertThat(a.now().at("/attributes/port").asInt()).isEqualTo(2);
    assertThat(b.now().at("/attributes/dlid").asInt()).isEqualTo(secondLid);
  }

  @Test
  void aPeerThatMigratesToAnotherPathThanTheAlternateRaisesPathMigErrOnce() {
    HandQp.wire(a, b);
    a.modify("RTS", "'pathMigState': 'REARM', 'altDlid': " + b.lid()).ok();
    b.modify("RTS", "'pathMigState': 'REARM', 'altDlid': " + (a.lid() + 1)).ok();
    a.send(1, "RDMA_WRITE", "").ok();
    a.expect("1:SUCCESS");

    a.modify("RTS", "'pathMigState': 'MIGRATED'").ok();
    a.send(2, "RDMA_WRITE", "").ok();

    a.expect("2:RETRY_EXC_ERR");
    await().until(() -> !b.events().isEmpty());
    assertThat(b.events()).containsExactly("PATH_MIG_ERR");
    assertThat(b.count("rxWriteRequests")).isEqualTo(1);
    assertThat(b.now().at("/attributes/pathMigState").asString()).isEqualTo("ARMED");
  }

  private void wireUc() {
    a = HandQp.on(rest, hosts.a(), "UC");
    b = HandQp.on(rest, hosts.b(), "UC");
    HandQp.wire(a, b);
  }

  private void cable(String port, String peer) {
    rest.post(hosts.fabric() + "/cables", "{'fabricPort': '%s', 'peerPort': '%s'}", port, peer);
  }

  private static String dgid(HandQp peer) {
    String guid = peer.port().get("guid").asString().substring(2);
    return ", 'dgid': 'fe80:" + guid.replaceAll("....", ":$0") + "'";
  }
}
