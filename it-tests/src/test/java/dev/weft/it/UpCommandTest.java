package dev.weft.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpCommandTest {
  @TempDir Path folder;

  private static void assertRefused(int port, String why, String... options) {
    try (var weft = WeftUp.launch("up", port, List.of(options))) {
      assertThat(weft.exitCode()).isEqualTo(1);
      assertThat(weft.output()).startsWith("weft: ").contains(why).doesNotContain("\tat ");
    }
  }

  @Test
  void refusesToOpenItselfToTheNetworkWithoutAToken() {
    assertRefused(Program.freePorts(), "--token-file", "--ephemeral", "--bind", "0.0.0.0");
  }

  @Test
  void namesAPortThatIsTaken() {
    assertRefused(WeftUp.shared().port(), "Is another Weft running?", "--ephemeral");
  }

  @Test
  void namesADatabaseThatDoesNotAnswer() {
    String url = "postgresql://weft@127.0.0.1:" + Program.freePorts() + "/weft";
    assertRefused(Program.freePorts(), "refused", "--data=" + folder, "--database=" + url);
  }

  @Test
  void aSignalDuringTheStartEndsItQuietly() {
    var weft = WeftUp.launch("up", Program.freePorts(), List.of("--demo", "--data=" + folder));
    try (weft) {
      await()
          .atMost(Duration.ofMinutes(2))
          .pollInterval(Duration.ofMillis(5))
          .until(() -> Files.exists(folder.resolve("postgres")));
    }

    assertThat(weft.output()).isEmpty();
    assertThat(folder.resolve("postgres/data/postmaster.pid")).doesNotExist();
  }

  @Test
  void theNextEphemeralWeftClearsAwayAKilledOnesFolderAndNoOther() throws Exception {
    Path notWefts = Files.createDirectory(folder.resolve("weft-ephemeral-notes"));
    var environment = Map.of("WEFT_JAVA_OPTS", Program.QUICK_START + " -Djava.io.tmpdir=" + folder);
    var command = List.of("./weft", "up", "--ephemeral", "--port=0");
    try (var survivor = new Program(Program.ROOT, environment, command)) {
      var rest = new Rest(survivor.awaitUrl(), Map.of());
      List<Path> before = ephemeralFolders();
      try (var killed = new Program(Program.ROOT, environment, command)) {
        assertThat(killed.awaitUrl()).isNotEqualTo(rest.baseUrl());
        killed.kill();
      }
      Path abandoned = Iterables.find(ephemeralFolders(), each -> !before.contains(each));

      try (var _ = new Program(Program.ROOT, environment, command)) {
        await().atMost(Duration.ofMinutes(1)).until(() -> !Files.exists(abandoned));
      }
      assertThat(ephemeralFolders()).hasSameElementsAs(before);
      rest.post("adapters", "{'model': 'ib'}");
    }
    assertThat(folder.toFile().listFiles()).containsExactly(notWefts.toFile());
  }

  private List<Path> ephemeralFolders() throws IOException {
    try (var found = Files.newDirectoryStream(folder, "weft-ephemeral-*")) {
      return Lists.newArrayList(found);
    }
  }

  @Test
  void oneFolderServesOneWeftAndKeepsEachDatabasesRegionsApart() {
    String data = "--data=" + folder;
    String mr;
    try (var weft = new WeftUp(data)) {
      weft.rest().post("adapters", "{'id': 'a', 'model': 'ib'}");
      mr = End.name(weft.rest().post("adapters/a/mrs", "{'length': 3}"));
      weft.rest().post(mr + ":write", "{'data': 'AQID'}");
      assertRefused(Program.freePorts(), "in use by another Weft", data);
      weft.rest().post("adapters/a/pds", "{}");
    }
    assertThat(folder.resolve("postgres/data/postmaster.pid")).doesNotExist();

    String url = TestDatabase.create();
    try (var weft = new WeftUp(data, "--database=" + url)) {
      assertThat(weft.rest().list("adapters")).isEmpty();
      weft.rest().post("adapters", "{'id': 'elsewhere', 'model': 'ib'}");
      assertThat(TestDatabase.query(url, "select * from fabric.adapters"))
          .singleElement()
          .asString()
          .contains("elsewhere");
      assertRefused(Program.freePorts(), "uses this database", data, "--database=" + url);
      weft.rest().post("adapters/elsewhere/pds", "{}");
      assertThat(weft.rest().list("workers")).hasSize(1);
    }

    try (var weft = new WeftUp(data)) {
      assertThat(weft.rest().post(mr + ":read", "{}").get("data").asString()).isEqualTo("AQID");
    }
  }
}
