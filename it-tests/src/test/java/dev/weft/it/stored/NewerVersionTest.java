package dev.weft.it.stored;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.weft.it.rig.Program;
import dev.weft.postgres.EmbeddedPostgres;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a later version has written is refused, and left as it was. */
class NewerVersionTest {
  @TempDir Path data;

  @Test
  void oneNewerSchemaKeepsTheOthersFromBeingMigrated() throws IOException {
    String url = TestDatabase.create();
    Fixture.all().getFirst().restore(data, url, Program.freePorts());
    TestDatabase.query(
        url,
        """
          insert into cm.flyway_schema_history
            values (999, '999', 'later', 'SQL', 'V999__later.sql', 0, 'weft', now(), 0, true);
          drop schema fabric cascade
          """);
    var rows = Dump.rows(url);
    var files = Dump.files(data.resolve("workers"));

    assertRefused("schema cm has the migration V999__later.sql", "up", "--database=" + url);

    assertThat(Dump.rows(url)).isEqualTo(rows);
    assertThat(Dump.files(data.resolve("workers"))).isEqualTo(files);
  }

  @Test
  void aNewerDataFolderIsRefusedBeforeAnyDatabaseIsOpened() throws IOException {
    Files.writeString(data.resolve("weft-format"), "2\n");
    String url = TestDatabase.create();
    var files = Dump.files(data);

    assertRefused("its format is 2", "up", "--database=" + url);
    assertRefused(
        "its format is 2",
        "serve",
        "--database=" + url,
        "device",
        "--fabric=127.0.0.1:" + Program.freePorts());

    assertThat(Dump.files(data)).isEqualTo(files);
    assertThat(Dump.rows(url)).isEmpty();
  }

  @Test
  void aFolderOfANewerPostgresIsRefused() throws IOException {
    Path server = Files.createDirectories(data.resolve("postgres/data"));
    Files.writeString(server.resolve("PG_VERSION"), "99\n");
    var files = Dump.files(data);

    assertThatIOException()
        .isThrownBy(() -> EmbeddedPostgres.start(data.resolve("postgres")))
        .withMessageContainingAll("PostgreSQL 99", "newer Weft", "Nothing was changed");

    assertThat(Dump.files(data)).isEqualTo(files);
  }

  private void assertRefused(String why, String command, String... more) {
    List<String> line = new ArrayList<>(List.of("./weft", command, "--data=" + data));
    line.add("--port=" + Program.freePorts());
    line.addAll(List.of(more));
    try (var weft =
        new Program(Program.ROOT, Map.of("WEFT_JAVA_OPTS", Program.QUICK_START), line)) {
      assertThat(weft.exitCode()).isEqualTo(1);
      assertThat(weft.output())
          .contains(why, "newer Weft", "Nothing was changed")
          .doesNotContain("\tat ");
    }
  }
}
