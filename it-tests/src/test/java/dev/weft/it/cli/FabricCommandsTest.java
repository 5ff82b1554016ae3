package dev.weft.it.cli;

import static dev.weft.it.cli.Run.weft;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class FabricCommandsTest extends WithFabric {
  @TempDir Path folder;

  @Test
  void jsonIsTheApisOwnAndTablesNameThings() {
    assertThat(weft("fabric show fabrics/%s --json", lab).ok())
        .isEqualTo(WeftUp.shared().rest().tryGet("fabrics/" + lab).body());
    for (String list : List.of("nodes", "faults")) { // The second is empty.
      assertThat(
              weft("%s %s --json", list.equals("nodes") ? "fabric nodes" : "fault list", lab).ok())
          .isEqualTo(WeftUp.shared().rest().tryGet("fabrics/" + lab + "/" + list).body());
    }
    assertThat(weft("--json fabric list").json().get("fabrics").findValuesAsString("name"))
        .contains("fabrics/" + lab);
    assertThat(weft("fabric list").ok()).containsPattern(lab + " +INFINIBAND +\\d+ +16 ");
    assertThat(weft("fabric nodes %s --host host00003", lab).ok())
        .hasLineCount(2)
        .contains("host00003 HCA-1");
    assertThat(weft("fabric ports %s leaf0001", lab).ok())
        .containsPattern("leaf0001/1 +ACTIVE +4X EDR .* host00004 HCA-1/1");
    assertThat(weft("fabric ports %s host00004/1", lab).ok())
        .contains("leaf0001/1", "portXmitData");
  }

  @Test
  void everyGeneratorTakesItsOwnOptions() {
    Map.of(
            "rail-optimized --hosts 4 --rails 2",
            8,
            "torus --dimensions 3,4 --link-layer ethernet",
            12,
            "dragonfly --groups 3 --hosts-per-switch 1",
            12)
        .forEach(
            (shape, cas) -> {
              JsonNode made = weft("fabric create %s --json", shape).json();
              assertThat(made.get("caCount").asInt()).isEqualTo(cas);
              weft("fabric delete %s", made.get("name").asString()).ok();
            });
  }

  @Test
  void aListFollowsEveryPage() {
    weft("fabric create fat-tree %s --hosts 2000", a).ok();
    JsonNode ports = weft("fabric ports %s --json", a).json().get("ports");
    assertThat(ports.size()).isGreaterThan(10_000);
    assertThat(weft("fabric ports %s", a).ok())
        .hasLineCount(ports.size() + 1)
        .contains("host01999 HCA-1/1")
        .doesNotContain("0x");
    weft("fabric delete %s", a).ok();
  }

  @Test
  void anExportIsImportedFromAFileOrStandardInputAndCannotSteerATerminal() throws IOException {
    Path file = folder.resolve("lab.topo");
    weft("fabric export %s -o %s", lab, file).ok();
    weft("fabric export no-such-fabric -o %s", file).fails(4, "does not exist");
    assertThat(
            weft("fabric import %s %s --routing-engine minhop --json", file, a)
                .json()
                .get("routingEngine")
                .asString())
        .isEqualTo("MINHOP");

    String odd =
        Files.readString(file).replace("leaf0001", "leaf\u009b2J\u202e") + "\ndo Verbose 1\n";
    var piped = new Run(Run.shared(), odd.getBytes(UTF_8), false, "fabric import - " + b);
    assertThat(piped.ok()).contains("16 CAs");
    assertThat(piped.err()).startsWith("warning: ");
    for (String command : List.of("nodes", "ports", "export")) {
      assertThat(Run.onTerminal("fabric %s %s", command, b).ok())
          .contains("2J\\u202e")
          .doesNotContain("\u009b", "\u202e");
    }
    weft("fabric delete %s", a).ok();
    weft("fabric delete %s", b).ok();
  }

  @Test
  void anImportThatIsRefusedEarlySaysWhy() {
    byte[] large = "# a comment that fills the socket\n".repeat(600_000).getBytes(UTF_8);
    new Run(Run.shared(), large, false, "fabric import - --routing-engine file")
        .fails(1, "must be BALANCED");
    weft("fabric import %s", folder.resolve("absent")).fails(1, "absent: no such file");
  }

  @Test
  void aCutCableShowsInTraceAnalyzeAndEventsUntilItIsLifted() {
    assertThat(weft("trace %s host00000 host00004", lab).ok())
        .containsSubsequence(
            "host00000 HCA-1/1", "leaf0000/1", "spine", "leaf0001/1", "DELIVERED after 4 hops");
    Run follower =
        weft("events -f --resource fabrics/%s --type port-down -n 2", lab).awaitOutput("Following");

    assertThat(weft("fault cut %s leaf0001/1 --id cut --duration 1h30m", lab).ok())
        .containsPattern("cut +link-down +ACTIVE +leaf0001/1");
    assertThat(follower.ok()).hasLineCount(2).contains("PORT_DOWN", "leaf0001/1");
    assertThat(weft("trace %s host00000 host00004", lab).exits(3)).doesNotContain("DELIVERED");
    assertThat(weft("fabric analyze %s", lab).exits(3))
        .containsPattern("host00004 HCA-1/1 +NO_LINK");

    weft("fault lift %s cut", lab).ok();
    assertThat(weft("fabric reroute %s --routing-engine updown", lab).ok()).contains("UPDOWN");
    weft("fabric analyze %s", lab).ok();
    List<JsonNode> events = weft("events --resource fabrics/%s --json", lab).jsonLines();
    assertThat(
            weft(
                    "events --resource fabrics/%s --json --cursor %s",
                    lab, events.getFirst().get("cursor").asString())
                .jsonLines())
        .extracting(event -> event.get("sequence"))
        .isNotEmpty()
        .isEqualTo(events.stream().skip(1).map(event -> event.get("sequence")).toList());

    Run tail =
        weft("events --resource fabrics/%s --last 2 -f -n 3 --json", lab).awaitOutput("Following");
    weft("fault cut %s leaf0001/1", lab).ok();
    assertThat(tail.jsonLines())
        .extracting(event -> event.get("type").asString())
        .containsExactly(
            events.get(events.size() - 2).get("type").asString(),
            events.getLast().get("type").asString(),
            "FAULT_STARTED");
  }

  @Test
  void everyKindOfFaultIsACommandAndTakesUnitsAsPeopleTypeThem() {
    String help = weft("fault add --help").ok();
    assertThat(
            CreateFaultRequest.getDescriptor()
                .findFieldByName("link_down")
                .getContainingOneof()
                .getFields())
        .allSatisfy(
            kind -> assertThat(help).contains("\n  " + kind.getName().replace('_', '-') + " "));

    assertThat(
            weft("fault drop %s leaf0000/1 --probability 2.5%% --seed 7 --json", lab)
                .json()
                .at("/drop/probability")
                .asDouble())
        .isEqualTo(0.025);
    weft("fault add rate-limit %s leaf0000/ports/2 --bits-per-second 2MB/s", lab).ok();
    weft("fault flap %s leaf0000/3 --down 250ms --start-delay 1d", lab).ok();
    weft("fault kill %s spine0000", lab).ok();
    weft("fault add vanished-host %s host00009", lab).ok();
    assertThat(weft("fault list %s", lab).ok())
        .contains("bits-per-second=16000000", "down=0.250s", "SCHEDULED", "spine0000", "host00009");
    assertThat(weft("fault reset %s", lab).ok()).contains("5");

    weft("fault cut %s", lab).fails(2, "what to break");
    weft("fault cut %s leaf0000/1 --duration soon", lab).fails(2, "'soon' is not a time");
    weft("fault degrade %s leaf0000/1 --width 3X", lab).fails(1, "3X");
  }

  @Test
  void topRanksLoadAndSickness() {
    weft(
            "fabric traffic start %s job --pattern incast --hosts host00000,host00004,host00008 --demand-bytes-per-second 20Gb/s",
            lab)
        .ok();
    weft("fault degrade %s leaf0003/1 --width 1X", lab).ok();
    weft("fault cut %s leaf0003/2", lab).ok();

    List<JsonNode> readings = weft("top %s --interval 300ms -n 2 --json", lab).jsonLines();
    assertThat(readings).hasSize(2);
    assertThat(readings.getLast().get("sickest").findValuesAsString("state"))
        .containsExactly("DOWN", "DEGRADED");
    assertThat(weft("top %s --interval 300ms --limit 1", lab).ok())
        .containsPattern("leaf0000/1 +host00000 HCA-1/1 +[\\d.]+ Gb/s")
        .doesNotContain("\033");
    assertThat(Run.onTerminal("top %s --interval 10ms", lab).awaitOutput("SICKEST").stop().ok())
        .contains("\033[H");

    assertThat(weft("fabric traffic list %s", lab).ok())
        .containsPattern("job +INCAST +RUNNING +2 .* 40 Gb/s");
    weft("fabric traffic stop %s job", lab).ok();
    assertThat(weft("top %s --interval 10ms", lab).ok()).contains("no traffic");
  }
}
