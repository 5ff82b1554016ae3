package dev.weft.it.cli;

import static dev.weft.it.cli.Run.weft;
import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Leftovers.assertHoldsNothing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.primitives.Bytes;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import dev.weft.wire.iwarp.Terminate;
import dev.weft.wire.iwarp.TerminateCause;
import dev.weft.wire.mpa.MpaFrame;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** {@code weft rping}. */
class RpingTest {
  private final Rest rest = WeftUp.shared().rest();

  @Test
  void theClientPingsAResponderAtTheLargestSizeAndLeavesNothing() {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      String served = listen(hosts, "'responder': 'RPING'").get("served").asString();
      assertThat(weft("rping -c -a %s -C 20 -S 65535 -V", hosts.b()).ok()).isEmpty();
      assertThat(rest.get(served).get("bytes").asLong()).isEqualTo(20 * 65_535);
      assertThat(rest.list("adapters?fabric=" + hosts.fabric())).hasSize(2);
      assertHoldsNothing(rest, hosts.b());
    }
  }

  @Test
  void bothRolesPrintWhatStockRpingPrints() {
    String first = "ping data: rdma-ping-0: ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqr";
    String second = "ping data: rdma-ping-1: BCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrs";
    try (var hosts = TwoHosts.on(rest, "ib")) {
      Run server = weft("rping -s -C 2 -vV --adapter %s", hosts.b()).awaitOutput("listening on");
      assertThat(ping(hosts, "-C 2 -vV").ok().lines()).containsExactly(first, second);
      assertThat(server.ok().lines()).containsExactly("server " + first, "server " + second);
      assertThat(server.err()).endsWith("server DISCONNECT EVENT...\n");
      for (String adapter : List.of(hosts.a(), hosts.b())) {
        assertHoldsNothing(rest, adapter);
        assertThat(rest.list("connections?adapter=" + adapter)).isEmpty();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void crcsAreOnUnlessBothEndsDoWithout(boolean crc) {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      listen(hosts, "'responder': 'RPING', 'mpa': {'crc': false}");
      ping(hosts, crc ? "-C 1" : "-C 1 --no-crc").ok();
      JsonNode served = rest.list("connections?adapter=" + hosts.b()).getFirst();
      assertThat(served.at("/mpa/agreed/crc").asBoolean()).isEqualTo(crc);
    }
  }

  @Test
  void exitCodesTellFailuresApart() {
    weft("rping -s -c").fails(2, "either -s or -c");
    weft("rping -c -a b -S 25").fails(2, "26 to 65535");
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      ping(hosts, "-C 1").fails(1, "cannot connect", "Nothing listens");
      listen(hosts, "'responder': 'ECHO'"); // It answers each Send, and writes nothing.
      ping(hosts, "-C 1 -V").fails(3, "data mismatch");
      assertHoldsNothing(rest, hosts.a());
    }
  }

  @Test
  void aTerminateOnTheHeelsOfTheHandshakeIsExplained() throws IOException {
    String adapter = Linked.adapter(rest, "iwarp", Linked.LOOPBACK);
    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      server.setSoTimeout(60_000);
      Run client =
          weft(
              "rping -c -a %s -p %d --adapter %s", Linked.LOOPBACK, server.getLocalPort(), adapter);
      try (Socket peer = server.accept()) {
        peer.getInputStream().readNBytes(MpaFrame.HEADER_LENGTH);
        byte[] reply =
            new MpaFrame(MpaFrame.Kind.REPLY, false, true, 1, null, new byte[0]).encode();
        peer.getOutputStream()
            .write(Bytes.concat(reply, Terminate.firstFpdu(TerminateCause.BAD_CRC, true, false)));
        // It stays so while this socket is open, and has no closeMessage yet.
        await()
            .during(Duration.ofMillis(300))
            .until(
                () -> rest.list("connections?state=DISCONNECTING&adapter=" + adapter).size() == 1);
      }
      client.fails(1, "The peer sent a Terminate", "CRC");
    } finally {
      rest.delete(adapter + "?force=true");
    }
  }

  @Test
  void aServerWhoseListenerIsDeletedStopsWaiting() {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      Run server = weft("rping -s --adapter %s", hosts.a()).awaitOutput("listening on");
      String listener = name(rest.list("listeners?adapter=" + hosts.a()).getFirst());
      rest.delete(listener);
      server.awaitOutput("does not exist").fails(4, listener);
      assertHoldsNothing(rest, hosts.a());
    }
  }

  @Test
  void aClosedPipeEndsEndlessPings() {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      listen(hosts, "'responder': 'RPING'");
      String script =
          "timeout 120 ./weft rping -c -v -a %s --adapter %s | head -c 9; echo \" ${PIPESTATUS[0]}\"";
      assertThat(Run.shell(script, hosts.b(), hosts.a()).succeeded()).isEqualTo("ping data 141\n");
      assertHoldsNothing(rest, hosts.a());
    }
  }

  @Test
  void aSignalLeavesNothingBehind() {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      Program server = Run.shell("exec ./weft rping -s --adapter %s", hosts.a());
      try (server) {
        server.awaitOutput("listening on");
      }
      assertThat(server.exitCode()).isEqualTo(130);
      assertHoldsNothing(rest, hosts.a());
      assertThat(rest.list("listeners?adapter=" + hosts.a())).isEmpty();
    }
  }

  private static Run ping(TwoHosts hosts, String options) {
    return weft("rping -c -a %s --adapter %s %s", hosts.b(), hosts.a(), options);
  }

  private JsonNode listen(TwoHosts hosts, String fields) {
    return rest.post("listeners", "{'adapter': '%s', 'port': 7174, " + fields + "}", hosts.b());
  }
}
