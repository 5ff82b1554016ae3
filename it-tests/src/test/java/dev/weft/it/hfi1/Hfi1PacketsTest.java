package dev.weft.it.hfi1;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.HandQp.sges;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import dev.weft.testkit.Tshark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What an hfi1 puts on the wire, in both header forms. */
class Hfi1PacketsTest extends WithTwoHfis {
  @Test
  void aSendOfFiveBytesIs32BytesIn9BAnd40In16B() {
    make(0, "");
    wire(1024, 0);
    Packet narrow = capture(a, () -> send(5)).getFirst();
    assertThat(List.of(narrow.length(), narrow.lengthField(), narrow.pad()))
        .containsExactly(32, 8, 3);
    assertThat(insides(a).get("transmitted").toString())
        .isEqualTo("[{\"opcode\":4,\"packets\":\"1\",\"bytes\":\"36\"}]");
    assertThat(insides(b).at("/received/0/bytes").asInt()).isEqualTo(32);
    hosts.close();

    make(0x1_0000, "");
    wire(1024, 0);
    Packet wide = capture(a, () -> send(5)).getFirst();
    assertThat(List.of(wide.length(), wide.lengthField(), wide.pad(), wide.l4()))
        .containsExactly(40, 5, 2, 9);
    assertThat(List.of(wide.slid(), wide.dlid()))
        .containsExactly(a.lid(), b.lid())
        .allMatch(lid -> lid >= 0x1_0000);
  }

  @Test
  void oneExtendedLidIsEnoughFor16B() {
    make(0, "");
    int higher = Math.max(a.lid(), b.lid());
    hosts.close();
    make(0xC000 - higher + 1, "");
    assertThat(List.of(a.lid(), b.lid())).contains(0xC000).anyMatch(lid -> lid < 0xC000);
    wire(1024, 0);
    assertThat(capture(a, () -> send(5))).hasSize(2).allMatch(Packet::is16B);
  }

  @Test
  void psnsRunOnPast24BitsAndAFortyPacketSendAsksForThreeAcks() {
    make(0, "");
    wire(256, 0xFF_FFFF);
    JsonNode inbox = b.register(40 * 256);
    IntStream.range(0, 5).forEach(_ -> b.receive(9, inbox).ok());

    List<Packet> all = capture(a, () -> send(40 * 256));

    List<Packet> sent = all.stream().filter(Packet::sent).toList();
    assertThat(sent).hasSize(40);
    assertThat(sent.get(1).psn()).isEqualTo(0x100_0000);
    assertThat(IntStream.range(0, 40).filter(i -> sent.get(i).asksForAck()))
        .containsExactly(16, 32, 39);
    assertThat(all.getLast().syndrome()).as("the credit code of 5 receives").isEqualTo(4);
  }

  @Test
  void withNoReceiveASendIsTriedThreeTimes1280MicrosecondsApart() {
    make(0, "");
    wire(1024, 0);
    List<Packet> all =
        capture(
            a,
            () -> {
              a.send(1, "SEND", HELLO).ok();
              a.expect("1:RNR_RETRY_EXC_ERR");
            });
    List<Long> times = all.stream().filter(Packet::sent).map(Packet::micros).toList();
    assertThat(times).hasSize(3);
    assertThat(List.of(times.get(1) - times.get(0), times.get(2) - times.get(1)))
        .allMatch(gap -> gap >= 1280);
  }

  @Test
  void aSendTooLongForItsReceiveEndsThatWithLocQpOpErrAndNoFaultRaisesAnEvent() {
    make(0, "");
    wire(1024, 0);
    b.receive(9, b.register(64)).ok();
    a.send(1, "SEND", sges(a.register(100))).ok();
    a.expect("1:REM_INV_REQ_ERR");
    b.expect("9:LOC_QP_OP_ERR");

    use("RC");
    wire(1024, 0);
    a.send(2, "RDMA_WRITE", HELLO + ", 'rkey': 7").ok();
    a.expect("2:REM_ACCESS_ERR");
    assertThat(b.state()).isEqualTo("ERR");
    assertThat(b.events()).isEmpty();
  }

  @Test
  void theRunningSizePicksPioOrSdma() {
    make(0, "");
    wire(4096, 0);
    List<String> seen = new ArrayList<>();
    for (int length : List.of(256, 1024, 64, 64)) {
      send(length);
      JsonNode qp = insides(a).at("/qps/0");
      seen.add(
          qp.get("runningSize")
              + " "
              + qp.at("/sendPath/pioPackets").asInt()
              + "/"
              + qp.at("/sendPath/sdmaPackets").asInt());
    }
    assertThat(seen).containsExactly("192 1/0", "608 1/1", "336 1/2", "200 2/2");

    send(1 << 20);
    assertThat(insides(a).at("/sendPath/sdmaWaits").asInt()).isPositive();
  }

  @Test
  void optionsTurnPioOffLowerTheMtuAndMapServiceLevels() {
    make(EXTENDED, "'pioThreshold': 0, 'maxMtu': 2048, 'slToSc': [20, 15]");
    HandQp other = HandQp.on(rest, hosts.a(), "UC");
    other.modify("INIT", HandQp.INIT).ok();
    for (int sl : List.of(1, 15)) {
      other.modify("RTR", HandQp.rtr(1, 2) + ", 'sl': " + sl).refused(400, "SC 15");
      rest.tryPost(hosts.a() + "/ahs", "{'dlid': 1, 'sl': %d}", sl).refused(400, "SC 15");
    }
    other.modify("RTR", HandQp.rtr(1, 2) + ", 'sl': 32").refused(400, "sl");
    other.modify("RTR", HandQp.rtr(0xF0_0000, 2)).refused(400, "unicast");
    other.modify("RTR", HandQp.rtr(1, 2) + ", 'sl': 31").ok();

    wire(4096, 0);
    assertThat(a.now().at("/attributes/pathMtu").asInt()).isEqualTo(2048);
    assertThat(capture(a, () -> send(5))).map(Packet::serviceClass).containsExactly(20, 20);
    assertThat(insides(a).at("/sendPath/pioPackets").asInt()).isZero();
  }

  @Test
  void adaptersWithUnequalMtusConnectAtTheSmallerInEitherDirection() {
    make(0, "");
    List<String> pair = List.of(hosts.a(), adapter(hosts.fabric(), "", "'maxMtu': 2048"));
    for (List<String> ends : List.of(pair, pair.reversed())) {
      End.listen(rest, ends.getLast(), true);
      End end = End.connect(rest, ends.getFirst(), ends.getLast());
      assertThat(List.of(end, end.peer()))
          .map(each -> rest.get(each.qp()).at("/attributes/pathMtu").asInt())
          .containsOnly(2048);
      end.roundTrip(end.peer().register(20_000), 1);
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 15, 1", "15, 0, 0"})
  void aConnectionWhosePartitionsSlLeadsToManagementTakesTheNext(int sl, int scOfSl0, int sc) {
    make(0, "'slToSc': [" + scOfSl0 + "]");
    rest.post(
        hosts.fabric() + "/partitions",
        "{'pkey': '0x1', 'qos': {'serviceLevel': %d}, 'members': [%s, %s]}",
        sl,
        fullMember(a),
        fullMember(b));
    End.listen(rest, hosts.b(), true);
    assertThat(capture(a, () -> hosts.tryConnect("'pkey': '0x1', ").ok()))
        .isNotEmpty()
        .allMatch(packet -> packet.serviceClass() == sc);
    assertThat(rest.list(hosts.b() + "/qps").stream().map(qp -> qp.at("/attributes/sl")))
        .filteredOn(JsonNode::isInt)
        .map(JsonNode::asInt)
        .containsExactly(sc);
  }

  @Test
  void aTableThatLeavesNoSlForDataIsRefused() {
    make(0, "");
    String body = "{'model': 'hfi1', 'options': {'hfi1': {'slToSc': %s}}}";
    rest.tryPost("adapters", body, Collections.nCopies(15, 15)).refused(400, "slToSc", "15");
  }

  @Test
  void aQpThatAsksFor10240Gets8192() {
    make(0, "");
    wire(10_240, 0);
    assertThat(capture(a, () -> send(8193))).map(Packet::length).startsWith(8216, 28);
    assertThat(insides(a).get("activeMtu").asInt()).isEqualTo(4096);
    assertThat(rest.get(hosts.a()).at("/limits/maxQpRdAtom").asInt()).isEqualTo(16);
  }

  @Test
  void ucDatagramsMulticastAndTheConnectionManagerAllWorkIn16B() {
    make(EXTENDED, "");
    use("UC");
    HandQp.wire(a, b);
    send(3_000);

    use("UD");
    b.receive(9, b.register(45)).ok();
    sendDatagram("'sl': 20, 'dlid': " + b.lid(), b.qpn());
    JsonNode received = b.expect("9:SUCCESS").getFirst();
    assertThat(List.of(received.get("slid").asInt(), received.get("sl").asInt()))
        .containsExactly(a.lid(), 20);

    JsonNode group =
        rest.post(hosts.fabric() + "/multicastGroups", "{'members': ['%s']}", name(b.port()));
    rest.post(name(b.qp()) + ":attachMulticast", "{'mgid': %s}", group.get("mgid"));
    b.receive(9, b.register(45)).ok();
    sendDatagram(
        "'dlid': %s, 'dgid': %s".formatted(group.get("mlid"), group.get("mgid")), 0xFF_FFFF);
    assertThat(b.expect("9:SUCCESS").getFirst().get("grh").asBoolean()).isTrue();

    End.listen(rest, hosts.b(), true);
    List<Packet> all =
        capture(
            a,
            () -> {
              End client = hosts.connect();
              client.roundTrip(client.peer().register(20_001), 1);
              assertThat(rest.get(client.qp()).at("/attributes/pathMtu").asInt()).isEqualTo(8192);
            });
    assertThat(all).allMatch(Packet::is16B);
    assertThat(List.of(all.getFirst().l4(), all.getFirst().length())).containsExactly(8, 288);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, EXTENDED})
  void cuttingThePrimaryPathOfAnArmedPairMigratesBothEndsByTheMBit(int firstLid) {
    make(firstLid, "");
    String node = name(rest.post(hosts.fabric() + "/nodes", "{'type': 'CA', 'portCount': 2}"));
    String spare = name(rest.post(hosts.fabric() + "/nodes", "{'type': 'SWITCH', 'portCount': 4}"));
    String leafPort = hosts.peerOf(name(a.port()));
    String oldNode = hosts.node(hosts.a());
    rest.delete(hosts.a() + "?force=true");
    rest.delete(oldNode);
    Map.of(leafPort, 3, node + "/ports/1", 1, node + "/ports/2", 2)
        .forEach(
            (port, number) ->
                rest.post(
                    hosts.fabric() + "/cables",
                    "{'fabricPort': '%s', 'peerPort': '%s/ports/%d'}",
                    port,
                    spare,
                    number));
    a = HandQp.on(rest, adapter(hosts.fabric(), node, ""), "RC");
    HandQp.wire(a, b);
    a.modify("RTS", "'pathMigState': 'REARM', 'altPort': 2, 'altDlid': " + b.lid()).ok();
    b.modify("RTS", "'pathMigState': 'REARM', 'altDlid': " + rest.get(node + "/ports/2").get("lid"))
        .ok();
    assertThat(capture(b, () -> send(5))).isNotEmpty().noneMatch(Packet::migrated);

    hosts.inject("'fabricPort': '%s', 'linkDown': {}", node + "/ports/1");

    assertThat(capture(b, () -> send(5)))
        .isNotEmpty()
        .allMatch(packet -> packet.migrated() && packet.is16B() == (firstLid != 0));
    assertThat(List.of(a.events(), b.events())).containsOnly(List.of("PATH_MIG"));
  }

  @Tag("interop")
  @ParameterizedTest
  @ValueSource(ints = {0, EXTENDED})
  void tsharkReadsACongestedConnection(int firstLid, @TempDir Path folder) throws IOException {
    make(firstLid, "");
    End.listen(rest, hosts.b(), true);
    hosts.inject("'fabricPort': '%s', 'congestion': {'probability': 1}", name(a.port()));
    byte[] file =
        record(
            a,
            () -> {
              End client = hosts.connect();
              client.roundTrip(client.peer().register(20_001), 1);
              rest.post(name(client.connection()) + ":disconnect", "{}");
            });
    var tshark = new Tshark(Files.write(folder.resolve("a.pcapng"), file));

    assertThat(tshark.details().lines().filter(line -> line.contains("Malformed"))).isEmpty();
    if (firstLid == 0) {
      assertThat(tshark.details()).contains("CM ConnectRequest");
      assertThat(tshark.fields("opa.bth.opcode", "opa.bth.fcn", "opa.bth.bcn"))
          .contains("0x06,0,0", "0x11,1,1", "0x0d,1,1", "0x80,0,1");
    } else {
      assertThat(tshark.fields("frame.protocols"))
          .hasSameSizeAs(Packet.allIn(file))
          .containsOnly("erf:opa.snc");
    }
  }

  private static String fullMember(HandQp qp) {
    return "{\"guid\": %s, \"membership\": \"FULL\"}".formatted(qp.port().get("guid"));
  }
}
