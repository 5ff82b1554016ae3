package dev.weft.it.host;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Linked.LOOPBACK;
import static dev.weft.it.rig.Rest.errno;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.cli.Run;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Series;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** A Weft with few descriptors and narrow networks. */
class ConfinedWeftTest {
  private static final int DESCRIPTORS = 600;
  private static final String OUTSIDE = "127.0.0.2";
  private static final String NEIGHBOUR = "127.0.0.3";

  /** Reserved for documentation. Weft only tries to bind to it. */
  private static final String NOT_HERE = "203.0.113.7";

  private static WeftUp weft;

  private final Rest rest = weft.rest();
  private final Linked pair = Linked.at(rest, "iwarp", LOOPBACK);

  @BeforeAll
  static void start(@TempDir Path data) {
    weft =
        new WeftUp(
            List.of("sh", "-c", "ulimit -n " + DESCRIPTORS + " && exec \"$@\"", "sh"),
            "--data=" + data,
            "--allow-network=" + LOOPBACK + "/32",
            "--allow-network=" + NEIGHBOUR + "/32",
            "--allow-network=" + NOT_HERE + "/32");
  }

  @AfterAll
  static void stop() {
    weft.close();
  }

  @AfterEach
  void deleteAdapters() {
    pair.close();
  }

  @Test
  void bindsOnlyToAnAllowedAddressOfThisMachine() {
    String body = "{'model': 'iwarp', 'hostAddress': '%s'}";

    assertThat(errno(rest.tryPost("adapters", body, OUTSIDE).refused(400, "--allow-network")))
        .isEqualTo("EACCES");
    assertThat(errno(rest.tryPost("adapters", body, NOT_HERE).refused(400, NOT_HERE, "machine")))
        .isEqualTo("EADDRNOTAVAIL");
    assertThat(rest.list("adapters")).hasSize(2);
  }

  @Test
  void connectsOnlyToAnAllowedAddress() {
    JsonNode error =
        rest.tryPost(
                "connections",
                "{'adapter': '%s', 'peerAddress': '%s', 'port': %d}",
                pair.a(),
                OUTSIDE,
                pair.port())
            .refused(400, OUTSIDE, LOOPBACK + "/32", "--allow-network");

    assertThat(errno(error)).isEqualTo("EACCES");
    assertThat(rest.list("connections")).isEmpty();
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Elsewhere loopback has one address.")
  void acceptsOnlyFromAnAllowedAddress() throws IOException {
    try (var outsider = RawPeer.from(OUTSIDE, pair.port())) {
      assertThat(outsider.start()).isFalse();
    } catch (SocketException early) {
      assertThat(early).hasMessageContaining("reset");
    }
    assertThat(Series.scrape(rest, "/metrics").one("drops", "NOT_ALLOWED", "\"iwarp\""))
        .isEqualTo(1);
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Elsewhere loopback has one address")
  void peersCannotTakeAllItsDescriptorsNorOnePeerAllTheirs() throws IOException {
    var sound = pair.connect();
    List<RawPeer> peers = new ArrayList<>();
    int lastEighth = DESCRIPTORS / 2 / 8;

    assertThat(flood(LOOPBACK, DESCRIPTORS, peers)).isEqualTo(DESCRIPTORS / 2 - 3 - lastEighth);
    assertThat(flood(NEIGHBOUR, 2 * lastEighth, peers)).isEqualTo(lastEighth);

    sound.roundTrip(sound.peer().register(1000), 1);
    assertThat(errno(pair.tryConnect("").refused(429, "ulimit"))).isEqualTo("EMFILE");
    for (RawPeer peer : peers) {
      peer.close();
    }
    await().untilAsserted(() -> pair.tryConnect("").ok());
  }

  @Test
  void listenersListenAgainAfterAKillOrSayWhyNot() throws IOException {
    JsonNode other = rest.post("listeners", "{'adapter': '%s'}", pair.a());
    pair.connect();
    Run rping = Run.against(rest, "rping -s -p " + Program.freePorts()).awaitOutput("listening on");
    weft.program().kill();
    rping.fails(5, "left behind", "listeners/", "adapters/rping-");
    try (var _ = new ServerSocket(pair.port(), 1, InetAddress.getLoopbackAddress())) {
      weft.killAndRestart();
      await().untilAsserted(() -> assertThat(problem(pair.listener())).contains("EADDRINUSE"));
      RawPeer.to(other.get("port").asInt()).close();
    }

    await().untilAsserted(() -> assertThat(problem(pair.listener())).isEmpty());
    var again = pair.connect();
    again.roundTrip(again.peer().register(1000), 1);
    rest.list("adapters").forEach(each -> rest.delete(name(each) + "?force=true"));
  }

  /** Returns how many of its connects were accepted. */
  private int flood(String from, int connects, List<RawPeer> peers) throws IOException {
    int admitted = 0;
    for (int i = 0; i < connects; i++) {
      try {
        peers.add(RawPeer.from(from, pair.port()));
        admitted += peers.getLast().start() ? 1 : 0;
      } catch (SocketException early) {
        assertThat(early).hasMessageContaining("reset");
      }
    }
    return admitted;
  }

  private String problem(JsonNode listener) {
    return rest.get(name(listener)).get("problem").asString();
  }
}
