package dev.weft.it.hfi1;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** P_Key checks at an hfi1's own port, and its traps. */
class Hfi1PkeysTest extends WithTwoHfis {
  @Test
  void aLimitedKeyIsDroppedAndTrappedAtALimitedPortAndDeliveredAtAFullOne() {
    join("LIMITED");
    b.receive(9, b.register(45)).ok();

    sendDatagram("'dlid': " + b.lid(), b.qpn());

    until(() -> insides(b).at("/traps/0/sends").asInt() > 2);
    JsonNode seen = insides(b);
    JsonNode trap = seen.at("/traps/0");
    assertThat(List.of("number", "slid", "dlid", "sourceQpn", "destQpn"))
        .map(field -> trap.get(field).asInt())
        .containsExactly(257, a.lid(), b.lid(), a.qpn(), b.qpn());
    assertThat(seen.at("/firstReceiveOffender/pkey").asString()).isEqualTo("0x0001");
    assertThat(seen.at("/firstReceiveOffender/lid").asInt()).isEqualTo(a.lid());
    until(() -> hosts.counters("portRcvConstraintErrors").equals(Map.of(name(b.port()), 1L)));

    String repress = "{'transactionId': " + trap.get("transactionId") + "}";
    rest.post(hosts.b() + "/hfi1:repressTrap", repress);
    rest.tryPost(hosts.b() + "/hfi1:repressTrap", repress).refused(404, "outstanding");
    rest.post(hosts.b() + "/hfi1:clearErrorInfo", "{}");
    assertThat(insides(b).get("traps")).isEmpty();
    assertThat(insides(b).has("firstReceiveOffender")).isFalse();

    rest.delete(hosts.fabric() + "/partitions/0x1");
    addPartition("FULL");
    sendDatagram("'dlid': " + b.lid(), b.qpn());
    b.expect("9:SUCCESS");
    assertThat(insides(b).get("pkeyViolations").asInt()).isEqualTo(1);
  }

  @Test
  void aKeyThatItsQpLacksIsTrappedAndOneThatItsOwnPortLacksIsNotSent() {
    join("FULL");
    b.modify("SQD", "").ok();
    b.modify("SQD", "'pkeyIndex': 0").ok();
    sendDatagram("'dlid': " + b.lid(), b.qpn());
    until(() -> insides(b).get("traps").size() == 1);

    rest.delete(hosts.fabric() + "/partitions/0x1");
    sendDatagram("'dlid': " + b.lid(), b.qpn());

    assertThat(hosts.counters("portXmitConstraintErrors")).isEqualTo(Map.of(name(a.port()), 1L));
    assertThat(insides(a).at("/firstTransmitOffender/pkey").asString()).isEqualTo("0x0001");
    assertThat(insides(b).get("pkeyViolations").asInt()).isEqualTo(1);
  }

  @Test
  void aConnectBetweenLimitedMembersFailsByNameAndRaisesATrap() {
    join("LIMITED");
    End.listen(rest, hosts.b(), true);
    hosts.tryConnect("'pkey': '0x1', ").refused(400, "both limited members");
    until(() -> insides(b).at("/traps/0/destQpn").asInt() == 1);
  }

  /** Puts a UD QP at each end in partition 1, of which a is a limited member. */
  private void join(String membershipOfB) {
    make(0, "'subnetTimeout': 10");
    addPartition(membershipOfB);
    use("UD");
    for (HandQp qp : List.of(a, b)) {
      qp.modify("SQD", "").ok();
      qp.modify("SQD", "'pkeyIndex': 1").ok();
      qp.modify("RTS", "").ok();
    }
  }

  private void addPartition(String membershipOfB) {
    rest.post(
        hosts.fabric() + "/partitions",
        "{'pkey': '0x1', 'members': [{'guid': %s, 'membership': 'LIMITED'}, {'guid': %s, 'membership': '%s'}]}",
        a.port().get("guid"),
        b.port().get("guid"),
        membershipOfB);
  }
}
