package dev.weft.it.host;

import static dev.weft.it.host.Ends.assertCloses;
import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Each test ends by checking that a sound connection to the same listener came to no harm. */
class BrokenPeerTest {
  private static final int BUFFERS_OF_A_LOOP = 64;

  private final Rest rest = WeftUp.shared().rest();
  private final Linked pair = Linked.at(rest, "iwarp", Linked.LOOPBACK);
  private final End sound = pair.connect();
  private final List<RawPeer> peers = new ArrayList<>();

  @AfterEach
  void costsOnlyItsOwnConnection() throws IOException {
    try (pair) {
      sound.roundTrip(sound.peer().register(70_000), 1);
      for (RawPeer peer : peers) {
        peer.close();
      }
      await().untilAsserted(() -> assertThat(tidsInUse(pair.b())).isEqualTo(1));
    }
  }

  @Test
  void garbageOrAHugeLengthInPlaceOfARequestIsCutOff() throws IOException {
    for (byte[] opening : List.of(End.randomBytes(1, 20_000), RawPeer.request(0xFFFF))) {
      assertThat(peer(pair.port()).send(opening).readToEnd()).isEmpty();
    }
  }

  @Test
  void garbageAfterTheStartUpGetsATerminate() throws IOException {
    RawPeer peer = peer(pair.port());
    End end = peer.establish(rest, pair.b());
    peer.send(RawPeer.write(0, 0, new byte[0])); // Until it has one FPDU, Weft may send none.
    byte[] garbage = End.randomBytes(2, 66_000);
    Arrays.fill(garbage, 0, 2, (byte) 0xFF); // The greatest length.

    byte[] answer = peer.send(garbage).readToEnd();
    peer.close();

    assertThat(answer[3] & 0x0F).as("the opcode").isEqualTo(7);
    assertThat(assertCloses(end, "TERMINATED")).contains("CRC");
  }

  @Test
  void aFinInsideAnFpduIsNoOrderlyClose() throws IOException {
    RawPeer peer = peer(pair.port());
    End end = peer.establish(rest, pair.b());

    peer.send(Arrays.copyOf(RawPeer.write(1, 0, new byte[100]), 50)).socket().shutdownOutput();

    assertCloses(end, "RESET");
  }

  /** Only some of the FINs come while the QP is being given the stream. */
  @Test
  void aPeerThatLeavesDuringTheAcceptIsNoFaultOfTheAdapter() throws IOException {
    for (int i = 0; i < 40; i++) {
      RawPeer peer = peer(pair.port()).send(RawPeer.request(0));
      LockSupport.parkNanos(i * 500_000L);
      peer.socket().shutdownOutput();
      peer.readToEnd();
    }

    await()
        .untilAsserted(
            () ->
                assertThat(rest.list("connections?adapter=" + pair.b()))
                    .filteredOn(each -> !name(each).equals(name(sound.peer().connection())))
                    .extracting(each -> each.get("closeReason").asString())
                    .isNotEmpty()
                    .isSubsetOf("RESET", "DISCONNECTED"));
  }

  @Test
  void writesBesideARegionTouchNothing() throws IOException {
    JsonNode mr = sound.peer().register(4096);
    long address = mr.get("address").asLong();
    for (long wrong : new long[] {address - 1, address + 4090, -8, Long.MAX_VALUE - 4}) {
      RawPeer peer = peer(pair.port());
      End end = peer.establish(rest, pair.b());
      peer.send(RawPeer.write(mr.get("rkey").asLong(), wrong, End.randomBytes(3, 16)));
      assertThat(peer.readToEnd()).isNotEmpty();
      peer.close();
      assertCloses(end, "TERMINATED");
    }
    assertThat(sound.read(mr)).containsOnly(0);
  }

  /** They stall together, since each takes 8 s. */
  @Test
  void peersThatStallOrNeverReadTimeOutAsADownLinkDoesButASlowReaderDoesNot() throws IOException {
    JsonNode c = rest.get(Linked.adapter(rest, "iwarp", Linked.LOOPBACK));
    End unplugged = new Linked(rest, name(c), pair.b(), pair.listener()).connect();
    JsonNode linkDown =
        rest.post(
            c.get("fabric").asString() + "/faults",
            "{'fabricPort': %s, 'linkDown': {}}",
            c.at("/fabricPorts/0"));
    unplugged.postSend(1, unplugged.register(1));
    RawPeer silent = peer(pair.port());
    RawPeer midHandshake = peer(pair.port()).send(Arrays.copyOf(RawPeer.request(0), 10));
    RawPeer midFrame = peer(pair.port());
    End cut = midFrame.establish(rest, pair.b());
    midFrame.send(Arrays.copyOf(RawPeer.write(1, 0, new byte[60_000]), 50_000));
    JsonNode large = sound.peer().register(256 << 20);
    RawPeer slow = peer(pair.port());
    End trickling = slow.establish(rest, pair.b());
    slow.send(RawPeer.write(0, 0, new byte[0]));
    Thread.startVirtualThread(slow::readSlowly);
    trickling.postRdma("RDMA_WRITE", large, large);
    List<End> unheard = new ArrayList<>();
    while (unheard.size() <= BUFFERS_OF_A_LOOP) {
      RawPeer deaf = peer(pair.port());
      unheard.add(deaf.establish(rest, pair.b()));
      deaf.send(RawPeer.write(0, 0, new byte[0]));
    }
    unheard.forEach(end -> end.postRdma("RDMA_WRITE", large, large));

    sound.roundTrip(sound.peer().register(70_000), 2);

    assertThat(silent.readToEnd()).isEmpty();
    assertThat(midHandshake.readToEnd()).isEmpty();
    assertThat(assertCloses(cut, "TIMED_OUT")).contains("stalled").doesNotContain(":trace");
    for (End end : unheard) {
      assertCloses(end, "TIMED_OUT");
      assertThat(end.poll(1).getFirst().get("status").asString()).isEqualTo("WR_FLUSH_ERR");
    }
    assertCloses(unplugged, "TIMED_OUT");
    assertThat(trickling.now().get("state").asString()).isEqualTo("ESTABLISHED");
    rest.delete(name(linkDown));
    rest.delete(name(c));
  }

  @Test
  void aFloodOfSilentConnectsLeavesTidsForOthers() throws IOException {
    String small =
        name(
            rest.post(
                "adapters",
                "{'model': 'iwarp', 'hostAddress': '%s', 'limits': {'maxTid': 200}}",
                Linked.LOOPBACK));
    int port =
        rest.post("listeners", "{'adapter': '%s', 'autoAccept': true}", small).get("port").asInt();
    for (int i = 0; i < 199; i++) {
      peer(port);
    }

    assertThat(peer(port).start()).isTrue();
    assertThat(peer(port).start()).isTrue();

    assertThat(peers.getFirst().readToEnd()).isEmpty();
    rest.delete(small + "?force=true");
  }

  private RawPeer peer(int port) throws IOException {
    peers.add(RawPeer.to(port));
    return peers.getLast();
  }

  private int tidsInUse(String adapter) {
    return rest.get(adapter + "/tidTables").at("/tids/inUse").asInt();
  }
}
