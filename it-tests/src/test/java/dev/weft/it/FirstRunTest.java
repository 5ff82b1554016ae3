package dev.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Checkout;
import dev.weft.it.rig.OrdinaryUser;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Readme;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a new user does first. */
class FirstRunTest {
  @TempDir Path folder;

  @Test
  @Tag("interop")
  void theReadmesCurlLinesMakeAConnectionAndCtrlCStopsItCleanly() throws Exception {
    // A terminal signals a whole process group. A background job inherits an ignored SIGINT.
    var inForeground = List.of("setsid", "env", "--default-signal=INT");
    try (var weft = new WeftUp(inForeground, "--ephemeral")) {
      Readme.runCurlLines(weft, folder);

      var ctrlC = List.of("bash", "-c", "kill -INT -- -" + weft.program().pid());
      new Program(folder, Map.of(), ctrlC).succeeded();

      assertThat(weft.program().succeeded()).doesNotContain("WARN", "ERROR");
    }
  }

  @Test
  @Tag("interop")
  void theDemoAloneBuildsAFreshCloneAndMovesBytesForAUserWhoIsNotRoot() throws Exception {
    int port = Program.freePorts();
    var user = new OrdinaryUser(folder).withMavenRepository();
    try (var weft =
        user.run(
            Checkout.cloneTo(user.home().resolve("a clone"), folder.resolve("origin")),
            Map.of("JAVA_HOME", "", "WEFT_JAVA_OPTS", Program.QUICK_START),
            List.of("./weft", "up", "--demo", "--port", "" + port))) {
      checkDemo(weft, port);
      assertThat(weft.output()).startsWith("Building Weft");
      assertThat(Files.getAttribute(user.home().resolve("data/weft/postgres"), "unix:uid"))
          .isNotEqualTo(0);
    }
  }

  @Test
  void theDemoRunsAgainOnTheSameData() {
    try (var weft = new WeftUp("--demo", "--data", folder.toString())) {
      checkDemo(weft.program(), weft.port());
      weft.killAndRestart();
      checkDemo(weft.program(), weft.port());
    }
  }

  private static void checkDemo(Program weft, int port) {
    weft.awaitOutput("Ctrl-C stops Weft.");
    String output = weft.output();
    assertThat(output)
        .containsSubsequence(
            "InfiniBand, over REST", "equal", "iWARP, over REST", "equal", "over gRPC", "equal")
        .doesNotContain("WARN", "ERROR");
    var rest = new Rest("http://127.0.0.1:" + port, Map.of());
    assertThat(Pattern.compile("curl http://[^/]*(\\S*)").matcher(output).results().toList())
        .hasSize(3)
        .allSatisfy(next -> assertThat(rest.tryGet(next.group(1)).status()).isEqualTo(200));
  }
}
