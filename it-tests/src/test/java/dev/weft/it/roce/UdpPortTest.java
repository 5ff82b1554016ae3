package dev.weft.it.roce;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.RoceFraming;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage.Patience;
import dev.weft.wire.mad.CmMessage.QpOffer;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmPath;
import dev.weft.wire.mad.IpCmHeader;
import dev.weft.wire.mad.PortSpace;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A roce adapter's socket, in a Weft that allows only a few loopback addresses. */
class UdpPortTest {
  private static final String SUBNET =
      "127.%d.%d.".formatted(new Random().nextInt(1, 255), new Random().nextInt(256));

  private static WeftUp weft;

  private final Rest rest = weft.rest();

  @BeforeAll
  static void start(@TempDir Path folder) {
    weft =
        new WeftUp("--data", folder.resolve("data").toString(), "--allow-network", SUBNET + "0/28");
  }

  @AfterAll
  static void stop() {
    weft.close();
  }

  @AfterEach
  void deleteAdapters() {
    rest.list("adapters").forEach(adapter -> rest.delete(name(adapter) + "?force=true"));
  }

  @Test
  void anAddressHasOneAdapterUntilThatIsDeleted() {
    Roce first = Roce.on(rest, SUBNET + 1);
    rest.tryPost("adapters", "{'model': 'roce', 'hostAddress': '%s'}", first.address())
        .refused(409, first.address() + ":4791", "address of its own");
    Linked.adapter(rest, "iwarp", first.address());
    rest.delete(first.name());
    assertThat(Roce.on(rest, SUBNET + 1).address()).isEqualTo(first.address());
  }

  @Test
  void nothingIsAddressedOutsideTheAllowedNetworks() {
    Roce a = Roce.on(rest, SUBNET + 1);
    String outside = SUBNET + 99;
    rest.tryPost("adapters", "{'model': 'roce', 'hostAddress': '%s'}", outside)
        .refused(400, "--allow-network");
    rest.tryPost(a.name() + "/ahs", "{'dgid': '::ffff:%s'}", outside)
        .refused(400, "--allow-network");
    rest.tryPost(
            "connections", "{'adapter': '%s', 'peerAddress': '%s', 'port': 1}", a.name(), outside)
        .refused(400, "--allow-network");
    assertThat(a.portCounter("portXmitPkts")).isZero();
  }

  @Test
  void garbageAndStrangersCostOnlyACounter() throws IOException {
    Roce a = Roce.on(rest, SUBNET + 1);
    HandQp qp = HandQp.on(rest, a.name(), "RC");
    Roce.wire(qp, "::ffff:" + SUBNET + 2, 7);
    qp.receive(1, qp.register(8)).ok();
    try (var peer = socketAt(2);
        var stranger = socketAt(3);
        var outsider = socketAt(99)) {
      byte[] good = sendOnly(2, qp.qpn());
      byte[] damaged = good.clone();
      damaged[12] ^= 1;
      assertCounted(a, "NOT_ALLOWED", outsider, sendOnly(99, qp.qpn()));
      assertCounted(a, "NO_QP", stranger, sendOnly(3, qp.qpn()));
      assertCounted(a, "BAD_ICRC", peer, damaged);
      for (int length : new int[] {0, 12, 17, 9_000}) {
        assertCounted(a, "BAD_LENGTH", peer, new byte[length]);
      }
      for (int i = 0; i < 20_000; i++) {
        send(peer, End.randomBytes(i, 4 * (i % 64)));
      }

      await()
          .until(
              () -> {
                send(peer, good); // The flood may still fill the socket.
                return a.count("duplicateRequest") > 0;
              });

      qp.expect("1:SUCCESS");
      var ack = new DatagramPacket(new byte[64], 64);
      peer.receive(ack);
      assertThat(HexFormat.of().formatHex(ack.getData(), 0, 12)).matches("11..ffff000000070{8}");
    }
  }

  @Test
  void qp1TakesOnlySoManyMadsAndThenRejectsAnMtuAboveTheLinks() throws IOException {
    Roce a = Roce.on(rest, SUBNET + 1);
    End.listen(rest, a.name(), true);
    try (var peer = socketAt(2)) {
      byte[] req = reqFor8192();
      byte[] damaged = req.clone(); // Within the limit it is a BAD_ICRC.
      damaged[30] ^= 1;
      for (int round = 0; round < 200 && a.drops("BAD_MAD") == 0; round++) {
        for (int i = 0; i < 10_000; i++) {
          send(peer, damaged);
        }
      }
      assertThat(a.drops("BAD_MAD")).isPositive();

      await()
          .until(
              () -> {
                send(peer, req);
                return a.portCounter("portXmitPkts") > 0;
              });

      var answer = new DatagramPacket(new byte[512], 512);
      peer.receive(answer);
      var rej = (Rej) CmMad.decode(Arrays.copyOfRange(answer.getData(), 20, 276)).message();
      assertThat(rej.reason()).isEqualTo(26);
      assertThat(rej.info()).as("the code of 4096").containsExactly(0x50);
    }
  }

  @Test
  void anAdapterWhosePortWasTakenDuringARestartSaysSoAndRecovers() throws IOException {
    Roce a = Roce.on(rest, SUBNET + 1);
    Roce b = Roce.on(rest, SUBNET + 2);
    String listener = name(End.listen(rest, b.name(), true));
    weft.program().kill();
    try (var _ = socketAt(2)) {
      weft.killAndRestart();
      await().until(() -> rest.get(listener).get("problem").asString().contains(":4791"));
    }
    await().until(() -> rest.get(listener).get("problem").asString().isEmpty());
    End end = End.connect(rest, a.name(), b.name());
    end.roundTrip(end.peer().register(10_000), 1);
  }

  private static void assertCounted(Roce at, String cause, DatagramSocket from, byte[] datagram)
      throws IOException {
    long before = at.drops(cause);
    send(from, datagram);
    await().until(() -> at.drops(cause) == before + 1);
  }

  private static DatagramSocket socketAt(int host) throws IOException {
    var socket = new DatagramSocket(new InetSocketAddress(SUBNET + host, RoceFraming.UDP_PORT));
    socket.setSoTimeout(30_000);
    return socket;
  }

  private static void send(DatagramSocket from, byte[] datagram) throws IOException {
    var to = new InetSocketAddress(SUBNET + 1, RoceFraming.UDP_PORT);
    from.send(new DatagramPacket(datagram, datagram.length, to));
  }

  private static byte[] sendOnly(int host, int qpn) {
    return datagram(host, Opcode.SEND_ONLY, 8, packet -> packet.bth(qpn, 0, true));
  }

  private static byte[] reqFor8192() {
    var req =
        new Req(
            1,
            PortSpace.TCP.serviceId(End.PORT),
            1,
            new QpOffer(7, 0, 1, 1, 7, true, false),
            Req.TRANSPORT_RC,
            new Patience(20, 20, 15),
            7,
            0xFFFF,
            /* mtu= */ 6,
            new CmPath(0xFFFF, 0xFFFF, gid(2), gid(1), 0, 3, 0, 64, 0, false, 14),
            null,
            new IpCmHeader(1, gid(2).ipv4(), gid(1).ipv4()).encode(new byte[0]));
    byte[] mad = new CmMad(1, req).encode();
    return datagram(
        2,
        Opcode.UD_SEND_ONLY,
        mad.length,
        packet -> {
          packet.bth(1, 0, false).deth(0x8001_0000, 1);
          System.arraycopy(mad, 0, packet.bytes(), packet.payloadOffset(), mad.length);
        });
  }

  private static byte[] datagram(
      int host, Opcode opcode, int length, Consumer<TransportPacket> fill) {
    var envelope = new Envelope();
    envelope.sgid = gid(host);
    envelope.dgid = gid(1);
    byte[] frame = new byte[128 + length];
    var packet = new TransportPacket();
    fill.accept(packet.begin(frame, RoceFraming.BTH, opcode, length, 0xFFFF, true));
    return Arrays.copyOfRange(
        frame, RoceFraming.BTH, new RoceFraming(true).seal(0, envelope, packet));
  }

  private static Gid gid(int host) {
    return Gid.parse("::ffff:" + SUBNET + host);
  }
}
