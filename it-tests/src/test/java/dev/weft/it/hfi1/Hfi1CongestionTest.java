package dev.weft.it.hfi1;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.HandQp.sges;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** FECN, BECN and CNPs, and how a sender slows down. */
class Hfi1CongestionTest extends WithTwoHfis {
  private static final int ACK = 0x11;
  private static final int CNP = 0x80;

  @ParameterizedTest
  @ValueSource(ints = {0, EXTENDED})
  void fecnOnASendReturnsAnAckWithBecnAndOnAReadResponseACnp(int firstLid) {
    make(firstLid, "");
    wire(1024, 0);
    String fault = congest("TRANSMIT");
    List<Packet> sending = capture(b, () -> send(5));
    assertThat(sending).map(Packet::fecn).containsExactly(true, false);
    assertThat(sending).filteredOn(Packet::becn).map(Packet::opcode).containsExactly(ACK);
    assertThat(capture(a, this::read))
        .filteredOn(Packet::becn)
        .map(Packet::opcode)
        .containsExactly(0x10);
    assertThat(
            List.of(status(b, "portRcvFecn"), status(a, "portRcvBecn"), status(a, "portXmitWait")))
        .containsOnly(2L);
    rest.delete(fault);

    congest("RECEIVE");
    List<Packet> reading =
        capture(
            b,
            () -> {
              send(5); // Its ACK is marked, to no effect.
              read();
              until(() -> status(b, "portRcvBecn") > 0);
            });
    assertThat(reading)
        .filteredOn(Packet::becn)
        .map(packet -> packet.opcode() + ":" + packet.psn())
        .containsExactly(CNP + ":0");
  }

  @Test
  void eachMarkedPacketOfASendDrawsItsOwnAck() {
    make(0, "");
    wire(256, 0);
    congest("TRANSMIT");
    assertThat(capture(b, () -> send(100 * 256)))
        .filteredOn(Packet::sent)
        .allMatch(packet -> packet.opcode() == ACK && packet.becn())
        .map(Packet::psn)
        .isEqualTo(IntStream.range(0, 100).boxed().toList());
  }

  @Test
  void fecnOnAnAtomicReturnsBecnAndOnItsAckACnp() {
    make(0, "'tidRdma': {}");
    wire(4096, 0);
    hosts.inject("'fabricPort': '%s', 'congestion': {'opcode': 19}", name(a.port()));
    hosts.inject("'fabricPort': '%s', 'congestion': {'opcode': 18}", name(a.port()));
    // Each end's OPFN request is a compare-and-swap.
    Runnable negotiate =
        () -> {
          send(5);
          until(() -> status(a, "portRcvBecn") == 2 && status(b, "portRcvBecn") == 2);
        };
    assertThat(capture(a, negotiate))
        .filteredOn(packet -> packet.sent() && packet.becn())
        .hasSize(2)
        .filteredOn(packet -> packet.opcode() == CNP)
        .hasSize(1);
  }

  @Test
  void fecnOnUcAndUdReturnsACnp() {
    make(0, "");
    congest("TRANSMIT");
    use("UC");
    HandQp.wire(a, b);
    send(5);
    use("UD");
    sendDatagram("'dlid': " + b.lid(), b.qpn());
    until(() -> status(a, "portRcvBecn") == 2);
    assertThat(insides(a).at("/received/0/opcode").asInt()).isEqualTo(CNP);
  }

  @Test
  void aBecnRaisesTheIndexWhichSpacesPacketsUntilItsTimerLowersIt() {
    // Entries 1 and 2 are 819.2 ns times 2,500, and times 10,000 over 2.
    make(
        0,
        "'congestion': {'increase': 9, 'minIndex': 1, 'threshold': 2, 'timer': 30000, 'table': [0, 2500, 26384]}");
    wire(256, 0);
    String fault = congest("TRANSMIT");
    send(5);
    rest.delete(fault);
    until(() -> insides(a).at("/congestion/indexes/0").asInt() == 1);
    JsonNode congestion = insides(a).get("congestion");
    assertThat(congestion.get("packetGap").asString()).isEqualTo("0.002048s");
    assertThat(congestion.get("log"))
        .map(event -> event.get("remoteLid").asInt())
        .containsExactly(b.lid());

    List<Packet> sent = capture(a, () -> send(20 * 256)).stream().filter(Packet::sent).toList();

    assertThat(sent).hasSize(20);
    assertThat(sent.getLast().micros() - sent.getFirst().micros()).isGreaterThan(19 * 2_000);
  }

  @Test
  void dataCrossesALossyCongestedCableBothWaysAtOnce() {
    make(EXTENDED, "'congestion': {'increase': 20}");
    End.listen(rest, hosts.b(), true);
    End one = hosts.connect();
    End other = hosts.connect().peer();
    hosts.inject("'fabricPort': '%s', 'corrupt': {'probability': 0.02, 'seed': 1}", name(a.port()));
    hosts.inject(
        "'fabricPort': '%s', 'congestion': {'probability': 0.3, 'seed': 1}", name(a.port()));
    other.postRdma("RDMA_READ", other.register(1 << 20), other.peer().register(1 << 20));
    one.roundTrip(one.peer().register(500_001), 1);
    assertThat(other.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
    assertThat(List.of(status(a, "portRcvBecn"), status(b, "portRcvBecn"))).allMatch(n -> n > 0);
  }

  private void read() {
    a.send(2, "RDMA_READ", sges(a.register(8)) + remote(b.register(8))).ok();
    a.expect("2:SUCCESS");
  }

  private String congest(String direction) {
    return hosts.inject(
        "'fabricPort': '%s', 'direction': '%s', 'congestion': {'probability': 1}",
        name(a.port()), direction);
  }

  private long status(HandQp qp, String counter) {
    return rest.get(name(qp.port()) + "/portStatus").get(counter).asLong();
  }
}
