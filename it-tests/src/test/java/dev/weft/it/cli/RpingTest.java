package dev.weft.it.cli;

import static dev.weft.it.cli.Run.weft;
import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.Leftovers.assertHoldsNothing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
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
  void aTerminateOnTheHeelsOfTheHandshakeIsExplained() {
    try (var hosts = TwoHosts.on(rest, "nes")) {
      listen(hosts, "'responder': 'RPING'");
      rest.post(hosts.a() + "/faults", "{'badCrc': {}}");
      for (int i = 0; i < 5; i++) {
        ping(hosts, "-C 1").fails(1, "CRC");
      }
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
