package dev.weft.it.host;

import static dev.weft.it.host.Ends.assertCloses;
import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Linked.LOOPBACK;
import static dev.weft.it.rig.Rest.errno;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Series;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class HostAddressTest {
  private final Rest rest = WeftUp.shared().rest();
  private final Linked pair = Linked.at(rest, "iwarp", LOOPBACK);

  @AfterEach
  void deleteAdapters() {
    pair.close();
  }

  @Test
  void isShownAsTheAdaptersAddress() {
    assertThat(rest.get(pair.a()).get("hostAddress").asString()).isEqualTo(LOOPBACK);
    assertThat(rest.get(pair.a()).get("ipAddress").asString()).isEqualTo(LOOPBACK);
  }

  @Test
  void mustBeAnIpv4AddressOnAnEthernetModel() {
    String body = "{'id': 'never', 'model': '%s', 'hostAddress': '%s'}";
    rest.tryPost("adapters", body, "iwarp", "localhost").refused(400, "hostAddress", "IPv4");
    rest.tryPost("adapters", body, "iwarp", "::1").refused(400, "hostAddress", "IPv4");
    rest.tryPost("adapters", body, "ib", LOOPBACK).refused(400, "Ethernet model");
    rest.tryGet("adapters/never").refused(404, "never");
  }

  @Test
  void anAdapterOfTheFabricIsNoPeerForIt() {
    String madeUp = Linked.adapter(rest, "iwarp", "");
    String body = "{'adapter': '%s', 'peer': '%s', 'port': %d}";

    rest.tryPost("connections", body, pair.a(), madeUp, 1).refused(400, "only one has");
    rest.tryPost("connections", body, madeUp, pair.b(), pair.port()).refused(400, "only one has");
    rest.delete(madeUp);
  }

  @Test
  void reachesAnAdapterInAnotherFabricAndCountsInEach() {
    String fabric =
        name(
            rest.post("fabrics", "{'linkLayer': 'ETHERNET', 'fatTree': {'radix': 4, 'hosts': 2}}"));
    JsonNode far =
        rest.post(
            "adapters",
            "{'model': 'iwarp', 'fabric': '%s', 'hostAddress': '%s'}",
            fabric,
            LOOPBACK);
    var active =
        new End(
            rest,
            rest.post(
                "connections",
                "{'adapter': %s, 'peerAddress': '%s', 'port': %d}",
                far.get("name"),
                LOOPBACK,
                pair.port()));

    active.roundTrip(active.peer().register(100_000), 1);

    long words =
        rest.get(far.at("/fabricPorts/0").asString()).at("/counters/portXmitData").asLong();
    assertThat(words * 4).isBetween(100_000L, 102_000L);
    Series metrics = Series.scrape(rest, "/metrics");
    assertThat(metrics.one("bytes", '"' + fabric.replace("fabrics/", "") + '"', "iwarp") / 4)
        .isEqualTo(words);
    rest.delete(fabric + "?force=true");
  }

  @Test
  void aPortInUseIsRefusedAndPortZeroPassesItBy() throws IOException {
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      for (int port : List.of(taken.getLocalPort(), pair.port())) {
        JsonNode error =
            rest.tryPost("listeners", "{'adapter': '%s', 'port': %d}", pair.a(), port)
                .refused(409, LOOPBACK + ":" + port, "in use");
        assertThat(errno(error)).isEqualTo("EADDRINUSE");
      }
    }
    assertThat(rest.list("listeners?adapter=" + pair.a())).isEmpty();
    assertThat(rest.post("listeners", "{'adapter': '%s'}", pair.a()).get("port").asInt())
        .isNotEqualTo(pair.port());
  }

  @Test
  void aRefusedConnectGivesItsErrno() {
    rest.delete(name(pair.listener()));

    JsonNode error = pair.tryConnect("").refused(400, LOOPBACK + ":" + pair.port(), "refused");

    assertThat(errno(error)).isEqualTo("ECONNREFUSED");
  }

  @Test
  void deletingAnAdapterResetsItsPeersAndFreesItsPorts() throws IOException {
    try (var peer = RawPeer.to(pair.port())) {
      peer.establish(rest, pair.b());
      rest.delete(pair.b() + "?force=true");
      assertThat(peer.readToEnd()).isEmpty();
    }
    new ServerSocket(pair.port(), 1, InetAddress.getLoopbackAddress()).close();
  }

  @Test
  void aPlainSocketWritesAByteAtATimeAndCloses() throws IOException {
    try (var peer = RawPeer.to(pair.port())) {
      End end = peer.establish(rest, pair.b());
      byte[] bytes = End.randomBytes(3, 101);
      JsonNode mr = end.register(bytes.length);

      for (byte each : RawPeer.write(mr.get("rkey").asLong(), mr.get("address").asLong(), bytes)) {
        peer.send(new byte[] {each});
      }
      peer.socket().shutdownOutput();

      assertThat(peer.readToEnd()).isEmpty();
      assertCloses(end, "DISCONNECTED");
      assertThat(end.read(mr)).isEqualTo(bytes);
    }
  }

  @Test
  void aBadNetworkStopsTheCommand() {
    Program weft = WeftUp.launch("up", Program.freePorts(), List.of("--allow-network", "10.0.0.1"));

    assertThat(weft.exitCode()).isEqualTo(2);
    assertThat(weft.output()).contains("10.0.0.1 is not an IPv4 network");
  }
}
