package dev.weft.it.roce;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.Tshark;
import dev.weft.wire.ib.Gid;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What holds for two roce adapters in a fabric, and on real UDP. */
class RoceTest {
  private final Rest rest = WeftUp.shared().rest();
  private final String fabric =
      name(rest.post("fabrics", "{'linkLayer': 'ETHERNET', 'fatTree': {'radix': 4, 'hosts': 4}}"));
  private final Random random = new Random();
  private Roce a;
  private Roce b;

  @AfterEach
  void deleteFabric() {
    rest.delete(fabric + "?force=true");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void largeTransfersNeedNoRetriesAndCountAtBothPorts(boolean onUdp) {
    End end = connect(onUdp);
    end.roundTrip(end.peer().register(1_000_001), 1);
    JsonNode local = end.register(32 << 20);
    JsonNode remote = end.peer().register(32 << 20);

    assertThat(List.of("RDMA_WRITE", "RDMA_READ"))
        .map(opcode -> end.rdma(opcode, local, remote))
        .containsOnly("SUCCESS");

    assertThat(a.count("packetSeqErr") + a.count("impliedNakSeqErr")).isZero();
    assertThat(rest.get(end.qp()).at("/attributes/pathMtu").asInt()).isEqualTo(4_096);
    assertThat(a.portCounter("portXmitData")).isGreaterThan(8 << 20);
    await().until(() -> a.portCounter("portXmitData") == b.portCounter("portRcvData"));
    await().until(() -> a.portCounter("portRcvPkts") == b.portCounter("portXmitPkts"));
    rest.post(name(end.connection()) + ":disconnect", "{}");
    assertThat(end.now().get("closeReason").asString()).isEqualTo("DISCONNECTED");
  }

  @ParameterizedTest
  @CsvSource({
    "false, corrupt, BOTH",
    "true, drop, TRANSMIT",
    "true, drop, RECEIVE",
    "true, corrupt, BOTH",
    "true, reorder, BOTH"
  })
  void bytesSurvivePacketFaults(boolean onUdp, String kind, String direction) {
    pair(onUdp);
    HandQp from = HandQp.on(rest, a.name(), "RC");
    HandQp to = HandQp.on(rest, b.name(), "RC");
    Roce.wire(from, b.gid(), to.qpn());
    Roce.wire(to, a.gid(), from.qpn());
    a.inject(
        "'%s': {'probability': 0.05}, 'direction': '%s', 'seed': 1".formatted(kind, direction));
    byte[] bytes = End.randomBytes(1, 400_001);
    JsonNode remote = to.register(bytes.length);
    JsonNode sink = from.register(bytes.length);
    String far =
        ", 'remoteAddress': %s, 'rkey': %s".formatted(remote.get("address"), remote.get("rkey"));

    from.send(1, "RDMA_WRITE", HandQp.sges(End.register(rest, a.name(), bytes)) + far).ok();
    from.send(2, "RDMA_READ", HandQp.sges(sink) + far).ok();

    from.expect("1:SUCCESS", "2:SUCCESS");
    assertThat(read(sink)).isEqualTo(bytes);
    assertThat(a.retries()).isPositive();
    assertThat(a.portCounter("portXmitDiscards") > 0).isEqualTo(direction.equals("TRANSMIT"));
    assertThat(a.lostInwards() > 0).isEqualTo(direction.equals("RECEIVE"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCutCableStopsPacketsBothWaysUntilItIsMended(boolean onUdp) {
    End end = connect(onUdp);
    JsonNode remote = end.peer().register(5);
    String cut = b.inject("'linkDown': {}");
    long received = b.portCounter("portRcvPkts");

    end.postRdma("RDMA_WRITE", end.register("hello".getBytes(UTF_8)), remote);

    await().until(() -> a.count("localAckTimeoutErr") > 0);
    assertThat(read(remote)).containsOnly(0);
    assertThat(b.portCounter("portRcvPkts")).isEqualTo(received);
    rest.delete(cut);
    assertThat(end.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
    assertThat(read(remote)).asString().isEqualTo("hello");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ucAndUdAreAddressedByGidAndADatagramComesWithItsIpHeader(boolean onUdp) {
    pair(onUdp);
    HandQp from = HandQp.on(rest, a.name(), "UC");
    HandQp to = HandQp.on(rest, b.name(), "UC");
    Roce.wire(from, b.gid(), to.qpn());
    Roce.wire(to, a.gid(), from.qpn());
    JsonNode message = to.register(5);
    to.receive(1, message).ok();
    from.send(1, "SEND", "'data': 'aGVsbG8='").ok();
    to.expect("1:SUCCESS");
    assertThat(read(message)).asString().isEqualTo("hello");

    HandQp ud = HandQp.datagrams(rest, b.name());
    JsonNode inbox = ud.register(45);
    ud.receive(2, inbox).ok();
    String ah = name(rest.post(a.name() + "/ahs", "{'dgid': '%s'}", b.gid()));
    String fields =
        "'data': 'aGVsbG8=', 'ah': '%s', 'remoteQpn': %d, 'remoteQkey': %d"
            .formatted(ah, ud.qpn(), HandQp.QKEY);
    HandQp.datagrams(rest, a.name()).send(1, "SEND", fields).ok();

    assertThat(ud.expect("2:SUCCESS").getFirst().get("grh").asBoolean()).isTrue();
    assertThat(HexFormat.of().formatHex(read(inbox)))
        .matches(
            "0{40}4500003c000040004011....%08x%08x68656c6c6f"
                .formatted(Gid.parse(a.gid()).ipv4(), Gid.parse(b.gid()).ipv4()));
  }

  @Test
  void lidsIpv6AndMulticastAreRefused() {
    pair(false);
    String ahs = a.name() + "/ahs";
    rest.tryPost(ahs, "{'dlid': 1}").refused(400, "no LIDs", "::ffff:");
    rest.tryPost(ahs, "{'dgid': 'fe80::1'}").refused(400, "IPv4");
    rest.tryPost(ahs, "{'dgid': 'ff12::1'}").refused(400, "no multicast");
    rest.tryPost(ahs, "{'dgid': '::ffff:224.0.0.1'}").refused(400, "no multicast");
    rest.tryPost(ahs, "{'dgid': '%s'}", b.address()).refused(400, "::ffff:");
    HandQp qp = HandQp.on(rest, a.name(), "UC");
    qp.modify("INIT", HandQp.INIT).ok();
    qp.modify("RTR", "").refused(400, "[dgid, pathMtu");
    rest.tryPost(
            name(HandQp.datagrams(rest, a.name()).qp()) + ":attachMulticast", "{'mgid': 'ff12::1'}")
        .refused(400, "no multicast");
    rest.tryPost(
            "connections",
            "{'adapter': '%s', 'peer': '%s', 'port': 1, 'pkey': '0x12'}",
            a.name(),
            b.name())
        .refused(400, "no partitions");
  }

  @Test
  void iwarpSharesTheFabricButNoConnection() {
    pair(false);
    Roce iwarp = add("iwarp", "");
    End.listen(rest, iwarp.name(), true);
    for (List<Roce> ends : List.of(List.of(a, iwarp), List.of(iwarp, b))) {
      String connect = "{'adapter': '%s', '%s': '%s', 'port': 7471}";
      Roce to = ends.getLast();
      rest.tryPost("connections", connect, ends.getFirst().name(), "peer", to.name())
          .refused(400, "one transport");
      rest.tryPost("connections", connect, ends.getFirst().name(), "peerAddress", to.address())
          .refused(400, "one transport");
    }
    HandQp stray = HandQp.on(rest, a.name(), "RC");
    Roce.wire(stray, iwarp.gid(), 2);
    stray.send(1, "SEND", "'data': 'aGVsbG8='").ok();
    stray.expect("1:RETRY_EXC_ERR");
    assertThat(iwarp.portCounter("portXmitPkts")).isZero();
  }

  @Test
  void weftRpingMakesARoceAdapterOnTheNextAddress() {
    pair(true);
    rest.post("listeners", "{'adapter': '%s', 'port': 7174, 'responder': 'RPING'}", b.name());
    for (String target : List.of(b.name(), b.address() + " --model roce")) {
      String command =
          "./weft rping --server %s -c -C 1 -vV -a %s".formatted(rest.baseUrl(), target);
      assertThat(new Program(Program.ROOT, Map.of(), List.of(command.split(" "))).succeeded())
          .contains("rdma-ping-0: ABC");
    }
  }

  @Tag("interop")
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void capturesDecodeAndAgreeWithThePortCounters(boolean onUdp, @TempDir Path folder)
      throws IOException {
    pair(onUdp);
    String capture = a.startCapture();
    End end = End.connect(rest, a.name(), b.name());
    end.roundTrip(end.peer().register(20_001), 1);
    rest.post(name(end.connection()) + ":disconnect", "{}");

    Tshark tshark = a.decode(capture, folder);
    assertThat(tshark.details())
        .contains(
            "CM ConnectRequest",
            "RDMA WRITE Middle",
            "RDMA READ response Last",
            "CM DisconnectReply");
    assertThat(tshark.fields("frame.len"))
        .hasSize((int) (a.portCounter("portXmitPkts") + a.portCounter("portRcvPkts")));
  }

  private End connect(boolean onUdp) {
    pair(onUdp);
    return End.connect(rest, a.name(), b.name());
  }

  /** The port is fixed, so runs side by side each take loopback addresses of their own. */
  private void pair(boolean onUdp) {
    String subnet = "127.%d.%d.".formatted(random.nextInt(1, 255), random.nextInt(256));
    a = add("roce", onUdp ? subnet + 1 : "");
    b = add("roce", onUdp ? subnet + 2 : "");
    End.listen(rest, b.name(), true);
  }

  private Roce add(String model, String hostAddress) {
    String request = "{'model': '%s', 'fabric': '%s', 'hostAddress': '%s'}";
    return new Roce(rest, rest.post("adapters", request, model, fabric, hostAddress));
  }

  private byte[] read(JsonNode mr) {
    return new End(rest, null).read(mr);
  }
}
