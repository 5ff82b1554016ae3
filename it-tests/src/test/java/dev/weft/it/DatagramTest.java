package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.HandQp.QKEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** UD QPs, address handles and multicast. */
class DatagramTest {
  private static final int MULTICAST_QPN = 0xFF_FFFF;
  private static final String HELLO = "'data': 'aGVsbG8='";

  private final Rest rest = WeftUp.shared().rest();
  private final TwoHosts hosts = TwoHosts.on(rest, "ib");
  private final HandQp a = HandQp.datagrams(rest, hosts.a());
  private final HandQp b = HandQp.datagrams(rest, hosts.b());

  @AfterEach
  void deleteFabric() {
    hosts.close();
  }

  @Test
  void aDatagramLandsAfterFortyBytesAndTheUnfitAreDroppedAndCounted() {
    String ah = name(rest.post(hosts.a() + "/ahs", "{'dlid': %d, 'sl': 3}", b.lid()));
    send(1, ah, b.qpn(), QKEY, HELLO);
    await().until(() -> b.count("outOfBuffer") == 1);
    JsonNode inbox = b.register(45);
    b.receive(9, inbox).ok();
    send(2, ah, b.qpn(), QKEY + 1, HELLO);
    send(3, ah, b.qpn(), QKEY, "'data': 'aGVsbG8h'");
    send(4, ah, b.qpn(), 0x8000_0000L, HELLO); // It stands for the QP's own.

    JsonNode received = b.expect("9:SUCCESS").getFirst();
    assertThat(List.of("byteLen", "srcQp", "slid", "sl"))
        .map(field -> received.get(field).asInt())
        .containsExactly(45, a.qpn(), a.lid(), 3);
    assertThat(received.get("grh").asBoolean()).isFalse();
    assertThat(hex(inbox)).isEqualTo("00".repeat(40) + "68656c6c6f");
    assertThat(List.of(b.count("qkeyViolations"), b.count("respLocalLengthError")))
        .containsOnly(1L);
  }

  @Test
  void aDatagramPastTheMtuLeadsToSqe() {
    String ah = name(rest.post(hosts.a() + "/ahs", "{'dlid': %d}", b.lid()));
    a.send(1, "SEND", to(ah, b.qpn(), QKEY) + HandQp.sges(a.register(4_097))).ok();
    a.expect("1:LOC_LEN_ERR");
    assertThat(a.state()).isEqualTo("SQE");
    a.modify("RTS", "").ok();
    send(2, ah, b.qpn(), QKEY, HELLO);
  }

  @Test
  void badAddressesAndGroupsAreRefused() {
    a.send(1, "SEND", HELLO).refused(400, "ah");
    rest.tryPost(hosts.a() + "/ahs", "{'dlid': 49152}").refused(400, "mgid");
    rest.tryPost(hosts.a() + "/ahs", "{'dlid': 1, 'port': 9}").refused(400, "port");
    rest.tryPost(name(a.qp()) + ":attachMulticast", "{'mgid': 'fe80::1'}").refused(400, "mgid");
    rest.tryPost(name(a.qp()) + ":detachMulticast", "{'mgid': 'ff12::1'}").refused(400, "attached");
    String groups = hosts.fabric() + "/multicastGroups";
    rest.tryPost(groups, "{'members': ['%s']}", hosts.route().get(1)).refused(400, "switch");
    rest.post(groups, "{'mgid': 'ff12::1'}");
    rest.tryPost(groups, "{'mgid': 'ff12:0::1'}").refused(409, ":join");
    rest.post(name(a.qp()) + ":attachMulticast", "{'mgid': 'ff12::1'}");
    rest.tryDelete(name(a.qp())).refused(400, "Detach");
  }

  @Test
  void aMulticastCrossesEachPortOfItsTreeOnceAndReachesEveryAttachedQp() {
    HandQp c = besideB();
    HandQp second = HandQp.datagrams(rest, hosts.b());
    JsonNode group = groupOf(a, b, c, second);
    JsonNode inbox = b.register(45);
    List.of(b, second).forEach(qp -> qp.receive(9, inbox).ok());
    List.of(a, c).forEach(qp -> qp.receive(9, qp.register(45)).ok());

    a.send(1, "SEND", to(ah(group), MULTICAST_QPN, QKEY) + HELLO).ok();

    a.expect("1:SUCCESS", "9:SUCCESS");
    for (HandQp qp : List.of(b, c, second)) {
      assertThat(qp.expect("9:SUCCESS").getFirst().get("grh").asBoolean()).isTrue();
    }
    assertThat(hex(inbox))
        .startsWith("6000000000201b40fe80")
        .endsWith(group.get("mgid").asString().replace(":", "") + "68656c6c6f");
    // Up through a leaf to a spine, down to a leaf, and out of two of its ports.
    assertThat(hosts.counters("portMulticastXmitPkts").values()).hasSize(5).containsOnly(1L);
    assertThat(hosts.counters("portMulticastRcvPkts").values()).hasSize(5).containsOnly(1L);
    assertThat(hosts.counters("portXmitData").values()).containsOnly((8 + 40 + 20 + 8 + 4) / 4L);
    assertThat(hosts.counters("portUnicastXmitPkts")).isEmpty();
  }

  @Test
  void aMulticastObeysMembershipFaultsAndPartitions() {
    HandQp c = besideB();
    JsonNode group = groupOf(b, c);
    String ah = ah(group);
    String toC = hosts.peerOf(name(c.port()));

    String fault = hosts.inject("'fabricPort': '%s', 'drop': {'probability': 1}", toC);
    sendToB(ah);
    assertThat(hosts.counters("portXmitDiscards")).isEqualTo(Map.of(toC, 1L));
    rest.delete(fault);

    rest.post(name(group) + ":leave", "{'members': ['%s']}", name(c.port()));
    String uplink =
        hosts.counters("portMulticastXmitPkts").keySet().stream()
            .filter(port -> port.startsWith(TwoHosts.nodeOf(hosts.peerOf(name(a.port())))))
            .findAny()
            .orElseThrow();
    hosts.inject("'fabricPort': '%s', 'linkDown': {}", uplink);
    sendToB(ah);

    rest.post(name(group) + ":join", "{'members': ['%s']}", name(c.port()));
    rest.post(
        hosts.fabric() + "/partitions/0x7fff:setMembers",
        "{'members': [{'guid': %s, 'membership': 'FULL'}, {'guid': %s, 'membership': 'FULL'}]}",
        a.port().get("guid"),
        b.port().get("guid"));
    sendToB(ah);
    assertThat(hosts.counters("portXmitConstraintErrors")).isEqualTo(Map.of(toC, 1L));
    assertThat(hosts.counter(name(c.port()), "portRcvPkts")).isZero();
  }

  @Test
  void aDelayOrADuplicateActsOnlyOnTheBranchBehindIt() {
    HandQp c = besideB();
    String ah = ah(groupOf(b, c));
    String toC = hosts.peerOf(name(c.port()));
    JsonNode inbox = c.register(45);
    List.of(7, 8).forEach(wrId -> c.receive(wrId, inbox).ok());
    hosts.inject("'fabricPort': '%s', 'duplicate': {'probability': 1}", toC);
    String delay = hosts.inject("'fabricPort': '%s', 'delay': {'latency': '60s'}", toC);

    sendToB(ah);

    assertThat(hex(inbox)).matches("0+");
    rest.delete(delay);
    c.expect("7:SUCCESS", "8:SUCCESS");
    assertThat(List.of(b, c))
        .map(qp -> hosts.counter(name(qp.port()), "portMulticastRcvPkts"))
        .containsExactly(1L, 2L);
  }

  @Test
  void aRateLimitOnOneBranchHoldsTheSenderBackAndLosesNothing() {
    HandQp c = besideB();
    String ah = ah(groupOf(b, c));
    String toC = hosts.peerOf(name(c.port()));
    String limit = hosts.inject("'fabricPort': '%s', 'rateLimit': {'bitsPerSecond': 1000}", toC);
    String large = to(ah, MULTICAST_QPN, QKEY) + HandQp.sges(a.register(4_096));
    for (HandQp member : List.of(b, c)) {
      List.of(7, 8).forEach(wrId -> member.receive(wrId, member.register(4_136)).ok());
    }
    a.send(1, "SEND", large).ok();
    a.expect("1:SUCCESS");
    b.expect("7:SUCCESS");

    a.send(2, "SEND", large).ok();

    await().until(() -> hosts.counters("portXmitWait").keySet().equals(Set.of(toC)));
    assertThat(hosts.counter(name(b.port()), "portMulticastRcvPkts")).isEqualTo(1);
    rest.delete(limit);
    b.expect("8:SUCCESS");
    c.expect("7:SUCCESS", "8:SUCCESS");
  }

  @Test
  void udUcAndRcQpsTakeTheirReceivesFromOneSrq() {
    String srq = name(rest.post(hosts.b() + "/srqs", "{}"));
    String inbox = HandQp.sges(b.register(45));
    int wrId = 0;
    for (String type : List.of("UD", "UC", "RC")) {
      var shared =
          new HandQp(
              rest,
              hosts.b(),
              rest.post(hosts.b() + "/qps", "{'type': '%s', 'srq': '%s'}", type, srq));
      rest.post(srq + ":postRecv", "{'requests': [{'wrId': %d, " + inbox + "}]}", ++wrId);
      if (type.equals("UD")) {
        shared.modify("INIT", "'pkeyIndex': 0, 'port': 1, 'qkey': " + QKEY).ok();
        shared.modify("RTR", "").ok();
        send(
            1,
            name(rest.post(hosts.a() + "/ahs", "{'dlid': %d}", b.lid())),
            shared.qpn(),
            QKEY,
            HELLO);
      } else {
        HandQp sender = HandQp.on(rest, hosts.a(), type);
        HandQp.wire(sender, shared);
        sender.send(1, "SEND", HELLO).ok();
      }
      assertThat(shared.expect(wrId + ":SUCCESS").getFirst().get("byteLen").asInt())
          .isEqualTo(type.equals("UD") ? 45 : 5);
    }
  }

  private void sendToB(String ah) {
    b.receive(9, b.register(45)).ok();
    send(1, ah, MULTICAST_QPN, QKEY, HELLO);
    b.expect("9:SUCCESS");
  }

  private HandQp besideB() {
    String leaf = TwoHosts.nodeOf(hosts.peerOf(name(b.port())));
    String node =
        rest.list(leaf + "/ports").stream()
            .map(port -> TwoHosts.nodeOf(port.get("peer").asString()))
            .filter(peer -> !peer.isEmpty() && !peer.equals(hosts.node(hosts.b())))
            .filter(peer -> rest.get(peer).get("type").asString().equals("CA"))
            .findAny()
            .orElseThrow();
    String adapter = "{'model': 'ib', 'fabric': '%s', 'node': '%s'}";
    return HandQp.datagrams(rest, name(rest.post("adapters", adapter, hosts.fabric(), node)));
  }

  private JsonNode groupOf(HandQp... members) {
    JsonNode group = rest.post(hosts.fabric() + "/multicastGroups", "{}");
    for (HandQp member : members) {
      rest.post(name(group) + ":join", "{'members': ['%s']}", name(member.port()));
      rest.post(name(member.qp()) + ":attachMulticast", "{'mgid': %s}", group.get("mgid"));
    }
    return group;
  }

  private String ah(JsonNode group) {
    return name(
        rest.post(
            hosts.a() + "/ahs", "{'dlid': %s, 'dgid': %s}", group.get("mlid"), group.get("mgid")));
  }

  private void send(int wrId, String ah, int qpn, long qkey, String payload) {
    a.send(wrId, "SEND", to(ah, qpn, qkey) + payload).ok();
    a.expect(wrId + ":SUCCESS");
  }

  private static String to(String ah, int qpn, long qkey) {
    return "'ah': '%s', 'remoteQpn': %d, 'remoteQkey': %d, ".formatted(ah, qpn, qkey);
  }

  private String hex(JsonNode mr) {
    JsonNode read = rest.post(name(mr) + ":read", "{'length': %s}", mr.get("length"));
    return HexFormat.of().formatHex(Base64.getDecoder().decode(read.get("data").asString()));
  }
}
