package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.Tshark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Has tshark decode each kind of capture. */
@Tag("interop")
class WiresharkTest {
  private static final int FCS_BYTES = 4;

  private final Rest rest = WeftUp.shared().rest();
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp"})
  void aWholeConnectionDecodesAndAgreesWithThePortCounters(String model) throws IOException {
    try (var hosts = TwoHosts.on(rest, model)) {
      String capture = start(hosts.a());
      rest.tryPost(
          "connections", "{'adapter': '%s', 'peer': '%s', 'port': 9}", hosts.a(), hosts.b());
      End client = hosts.connect();
      client.roundTrip(client.peer().register(20_001), 1);
      rest.post(name(client.connection()) + ":disconnect", "{}");
      Tshark tshark = finish(capture);

      String details = decoded(tshark);
      if (model.equals("ib")) {
        assertThat(details)
            .contains(
                "CM ConnectRequest",
                "CM ConnectReject",
                "RDMA WRITE Middle",
                "RDMA READ response Last",
                "CM DisconnectReply");
      } else {
        assertAllFpdusDecode(details, 20_001);
        assertThat(details)
            .contains("(SYN)", "(SYN, ACK)", "(FIN, ACK)", "(RST)")
            .doesNotContain("Replayed", "[TCP Analysis Flags]");
      }
      List<String> frames = tshark.fields("frame.packet_flags_direction", "frame.len");
      String port = hosts.port(hosts.a());
      for (var way : Map.of("0x00000002,", "portXmit", "0x00000001,", "portRcv").entrySet()) {
        var lengths =
            frames.stream()
                .filter(frame -> frame.startsWith(way.getKey()))
                .mapToLong(frame -> Long.parseLong(frame.substring(way.getKey().length())))
                // Counters leave InfiniBand's VCRC out, and captures leave Ethernet's FCS out.
                .map(length -> model.equals("ib") ? length - 2 : length + FCS_BYTES)
                .summaryStatistics();
        assertThat(lengths.getCount()).isEqualTo(hosts.counter(port, way.getValue() + "Pkts"));
        assertThat(lengths.getSum() / 4).isEqualTo(hosts.counter(port, way.getValue() + "Data"));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void aCaptureBegunInMidStreamDecodes(boolean onSockets, boolean markers) throws IOException {
    String fabric =
        name(
            rest.post("fabrics", "{'linkLayer': 'ETHERNET', 'fatTree': {'radix': 4, 'hosts': 2}}"));
    try {
      String adapter = "{'model': 'iwarp', 'fabric': '%s', 'hostAddress': '%s'}";
      String a = name(rest.post("adapters", adapter, fabric, onSockets ? "127.0.0.1" : ""));
      String b = name(rest.post("adapters", adapter, fabric, onSockets ? "127.0.0.1" : ""));
      String mpa =
          "'port': %d, 'mpa': {'crc': true, 'markers': %b}".formatted(Program.freePorts(), markers);
      rest.post("listeners", "{'adapter': '%s', 'autoAccept': true, " + mpa + "}", b);
      String whole = start(b);
      var client =
          new End(
              rest, rest.post("connections", "{'adapter': '%s', 'peer': '%s', " + mpa + "}", a, b));
      JsonNode remote =
          new End(rest, rest.list("connections?adapter=" + b).getFirst()).register(150_001);
      client.roundTrip(remote, 1);
      String late = start(a);
      client.roundTrip(remote, 2);
      rest.post(name(client.connection()) + ":abort", "{}");

      String details = decoded(finish(late));
      assertAllFpdusDecode(details, 150_001);
      assertThat(details).contains("Replayed", "Reset: Set");
      assertAllFpdusDecode(decoded(finish(whole)), 2 * 150_001);
    } finally {
      rest.delete(fabric + "?force=true");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"'pack': {}", "'split': {'sizes': [1, 6, 700]}", "'shuffle': {'window': 3}"})
  void packedSplitAndShuffledSegmentsDecodeAtBothEnds(String fault) throws IOException {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      End client = hosts.connect();
      JsonNode remote = client.peer().register(40_001);
      List<String> captures = new ArrayList<>();
      for (String adapter : List.of(hosts.a(), hosts.b())) {
        rest.post(adapter + "/faults", "{" + fault + "}");
        captures.add(start(adapter));
      }
      client.roundTrip(remote, 1);
      for (String capture : captures) {
        assertAllFpdusDecode(decoded(finish(capture)), 40_001);
      }
    }
  }

  @Test
  void rawFramesAreCapturedAtBothEnds() throws IOException {
    try (var hosts = TwoHosts.on(rest, "amso1100")) {
      List<String> captures = List.of(start(hosts.a()), start(hosts.b()));
      byte[] broadcast = HexFormat.of().parseHex("ffffffffffff02000000000188b56869");
      rest.post(
          hosts.a() + "/amso1100:sendFrames",
          "{'frames': ['%s']}",
          Base64.getEncoder().encodeToString(broadcast));
      assertThat(
              rest.post(hosts.b() + "/amso1100:receiveFrames", "{'timeout': '30s'}").get("frames"))
          .hasSize(1);
      for (String capture : captures) {
        assertThat(finish(capture).fields("eth.type", "frame.len")).containsExactly("0x88b5,60");
      }
    }
  }

  /** Every byte that was written, and read back, is in an FPDU with a good CRC, or one marked. */
  private static void assertAllFpdusDecode(String details, int bytesEachWay) {
    int taggedHeader = 14;
    int readRequest = 46;
    int cutShort =
        Pattern.compile("ends at a marker.*\\n(?:.*\\n){1,5}?Frame \\d+: (\\d+) bytes")
            .matcher(details)
            .results()
            .mapToInt(found -> Integer.parseInt(found.group(1)))
            .sum();
    List<Integer> lengths =
        Pattern.compile("ULPDU length: (\\d+)")
            .matcher(details)
            .results()
            .map(found -> Integer.valueOf(found.group(1)))
            .toList();
    assertThat(
            lengths.stream()
                .filter(length -> length != readRequest)
                .mapToInt(length -> length - taggedHeader)
                .sum())
        .isBetween(2 * bytesEachWay - cutShort, 2 * bytesEachWay);
    assertThat(details.lines().filter(line -> line.contains("Good CRC32")).count())
        .isEqualTo(lengths.size());
  }

  private static String decoded(Tshark tshark) {
    String details = tshark.details();
    assertThat(details.lines().filter(line -> line.matches(".*(Malformed|Bad CRC|incorrect).*")))
        .isEmpty();
    return details;
  }

  private String start(String adapter) {
    return name(rest.post(adapter + "/captures", "{}"));
  }

  private Tshark finish(String capture) throws IOException {
    rest.post(capture + ":stop", "{}");
    Path file = Files.createTempFile(folder, "", ".pcapng");
    return new Tshark(Files.write(file, rest.download(capture + ":download").body()));
  }
}
