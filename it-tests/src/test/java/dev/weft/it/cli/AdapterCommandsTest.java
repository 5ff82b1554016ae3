package dev.weft.it.cli;

import static dev.weft.it.cli.Run.weft;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class AdapterCommandsTest extends WithFabric {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"ib", "iwarp", "cxgb3"})
  void dataMovesByEachOperationAndLeavesNoRegion(String model) {
    connect("--model " + model);
    for (String operation : List.of("send", "write", "read")) {
      assertThat(weft("connect send %s h\u00e9llo\033[2J --op %s", a, operation).ok())
          .containsPattern("Arrived: +h\u00e9llo\\\\x1b\\[2J");
      assertThat(weft("connect send %s --op %s --size 4K --count 200", a, operation).ok())
          .contains("200 of 200", "4 KiB", "p99");
    }
    assertThat(weft("connect show %s", a).ok()).containsSubsequence("-->", "ACT_OPEN_REQ", "<--");
    assertThat(weft("connect list --adapter %s --state established", b).ok())
        .hasLineCount(2)
        .contains("PASSIVE");
    assertThat(weft("adapter show %s", b).ok())
        .containsPattern("RC +RTS")
        .contains("CQ", "stids")
        .doesNotContain("REGION");
    assertThat(weft("adapter show %s --json", a).json().get("mrs")).isEmpty();

    weft("adapter delete %s", a).fails(1, "force");
    assertThat(weft("connect disconnect %s", a).ok()).contains("CLOSED");
    weft("connect send %s", a).fails(1, "is CLOSED");
    weft("connect delete %s", a).ok();
    weft("adapter delete %s", a).ok();
    weft("adapter delete %s --force", b).ok();
  }

  @Test
  void aModelsOptionsAndFaultsReachIt() {
    assertThat(weft("adapter models").ok()).contains("cxgb3", "IWARP");
    JsonNode made =
        weft("adapter create %s --model cxgb3 --cxgb3-revision t3b --max-qp 16 --json", a).json();
    assertThat(made.at("/options/cxgb3/revision").asString()).isEqualTo("T3B");
    assertThat(made.at("/limits/maxQp").asInt()).isEqualTo(16);
    assertThat(weft("adapter create %s --model iwarp --host-address 127.0.0.1", b).ok())
        .contains("at 127.0.0.1");
    assertThat(
            weft("connect listen %s --id %1$s --mpa-crc=false --json", b)
                .json()
                .at("/mpa/crc")
                .toString())
        .isEqualTo("false");
    weft("connect unlisten %s", b).ok();

    assertThat(weft("fault add split adapters/%s --sizes 1,7 --id %1$s", b).ok())
        .contains("sizes=[1,7]");
    weft("fault lift adapters/%s %1$s", b).ok();
    assertThat(weft("fault list adapters/%s", b).ok()).hasLineCount(1);
    weft("adapter delete %s", a).ok();
    weft("adapter delete %s", b).ok();
  }

  @Test
  void requestsAreAnsweredByHandOrByAResponder() {
    weft("adapter create %s --model ib --fabric %s --node host00007", a, lab).ok();
    weft("adapter create %s --model ib --fabric %s", b, lab).ok();
    assertThat(weft("adapter list --fabric %s", lab).ok()).contains("host00007 HCA-1");
    weft("trace %s adapters/%s adapters/%s", lab, a, b).ok();
    weft("connect listen %s 1 --manual", b).ok();
    weft("connect listen %s 2 --responder echo", b).ok();
    assertThat(weft("connect listeners --adapter %s", b).ok()).contains("MANUAL", "ECHO");

    Run refused = weft("connect connect %s %s 1 --private-data knock", a, b);
    String request = awaitRequest();
    assertThat(weft("connect show %s", request).ok()).containsPattern("Private data: +knock\n");
    weft("connect reject %s", request).ok();
    refused.fails(1, "reject");
    Run welcome = weft("connect open %s %s 1", a, b);
    weft("connect accept %s", awaitRequest()).ok();
    welcome.ok();

    weft("connect open %s %s 2 --id %1$s", a, b).ok();
    assertThat(weft("connect send %s marco", a).ok()).containsPattern("Arrived: +marco");
    weft("connect send %s --op write", a).fails(1, "responder");
  }

  private String awaitRequest() {
    return await()
        .until(
            () ->
                weft("connect list --adapter %s --state requested --json", b)
                    .json()
                    .at("/connections/0/name")
                    .asString(""),
            name -> !name.isEmpty());
  }

  @Test
  void workWithNoAnswerExitsWith3AndMayStillArrive() {
    connect("--model ib --fabric " + lab);
    weft("fault drop %s host00000/1 --probability 1", lab).ok();
    assertThat(weft("connect send %s late --op write --duration 50ms", a).exits(3))
        .contains("0 of 1", "still queued");
    assertThat(weft("adapter show %s", a).ok()).containsPattern("RTS +1 +0");
    weft("fault reset %s", lab).ok();
    assertThat(weft("connect send %s next", a).ok()).containsPattern("Arrived: +next");
  }

  @Test
  void aWriteOnUcIsCheckedInThePeersMemory() {
    connect("--model ib --fabric " + lab);
    weft("connect open %s %s 7471 --id %2$s --ib-qp-type uc", a, b).ok();
    assertThat(weft("connect show %s", b).ok()).contains("UC");
    assertThat(weft("connect send %s hi --op write", b).ok()).containsPattern("Arrived: +hi");
    weft("fault drop %s host00000/1 --probability 1", lab).ok();
    assertThat(weft("connect send %s hi --op write", b).exits(3)).contains("lost");
  }

  @Test
  void aSendTakesNeitherTheUsersReceiveNorItsCompletion() {
    connect("--model ib --fabric " + lab);
    var rest = WeftUp.shared().rest();
    JsonNode near = rest.get("connections/" + a);
    String far = rest.get(near.get("peerConnection").asString()).get("qp").asString();
    rest.post(far + ":postRecv", "{'requests': [{'wrId': 77}]}");
    weft("connect send %s hi", a).fails(1, "receives posted", "--op write");

    rest.post(near.get("qp").asString() + ":repeat", "{'request': {'opcode': 'SEND'}, 'count': 1}");
    weft("connect send %s hi", a).fails(1, "holds completions");
    weft("connect send %s hi --op write", a).ok();
    assertThat(rest.list("adapters/" + b + "/mrs")).isEmpty();
    JsonNode polled = rest.post(rest.get(far).get("recvCq").asString() + ":poll", "{}");
    assertThat(polled.at("/completions/0/wrId").asString()).isEqualTo("77");
  }

  @Test
  void aRunningCaptureGivesTheSameBytesAsADownload() throws IOException {
    connect("--model ib --fabric " + lab);
    Run live = weft("capture run %s", a).awaitOutput("Capturing");
    weft("connect send %s first-words", a).ok();
    live.awaitOutput("first-words");
    weft("connect send %s last-words", a).ok();
    String name = weft("capture list %s --json", a).json().at("/captures/0/name").asString();
    live.awaitOutput("last-words");
    Path file = folder.resolve("a.pcapng");
    weft("capture download %s %s -o %s", a, name, file).ok();
    WeftUp.shared().rest().tryGet(name + ":download?offset=999999").refused(400, "offset");

    live.stop().ok();
    assertThat(live.bytes()).startsWith(Files.readAllBytes(file));
    assertThat(live.err()).contains("STOPPED");
    assertThat(weft("capture list %s", a).ok()).hasLineCount(1);

    Run limited =
        weft("capture run %s --max-packets 3 -o %s --json", a, file).awaitOutput("Capturing");
    weft("connect send %s --count 10", a).ok();
    assertThat(limited.json().get("bytes").asLong()).isEqualTo(Files.size(file));
    Run.onTerminal("capture run %s", a).fails(2, "binary");

    weft("capture start %s kept --max-bytes 1.5M", a).ok();
    assertThat(weft("capture stop %s kept --json", a).json().get("maxBytes").asLong())
        .isEqualTo(1_572_864);
    weft("capture delete %s kept", a).ok();
  }

  @Test
  void aSignalEndsARealCaptureInOrder() throws IOException {
    connect("--model ib --fabric " + lab);
    Path file = folder.resolve("signal.pcapng");
    Program capture = Run.shell("exec ./weft capture run %s -o %s", a, file);
    try (capture) {
      capture.awaitOutput("Capturing");
      weft("connect send %s farewell", a).ok();
    }
    assertThat(capture.succeeded()).contains("STOPPED");
    assertThat(new String(Files.readAllBytes(file), UTF_8)).contains("farewell");
    assertThat(weft("capture list %s", a).ok()).hasLineCount(1);
  }
}
