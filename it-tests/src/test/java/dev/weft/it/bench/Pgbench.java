package dev.weft.it.bench;

import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Durable inserts of one row each, on the server that holds every {@link TestDatabase}. */
final class Pgbench {
  private final String jdbcUrl = TestDatabase.create();
  private final Path script;

  Pgbench(Path scratch) throws IOException {
    TestDatabase.query(jdbcUrl, "create table rows (id bigserial primary key, value text)");
    script =
        Files.writeString(
            scratch.resolve("insert.sql"), "insert into rows (value) values (repeat('x', 100));");
  }

  /** Returns the inserts a second. */
  double rate(int clients, int seconds) {
    TestDatabase.query(jdbcUrl, "truncate rows");
    String output =
        Tools.run(
            List.of("pgbench", "--no-vacuum", "--protocol=prepared", "--file=" + script),
            "--client=" + clients,
            "--time=" + seconds,
            jdbcUrl.replace("jdbc:", "").replaceAll("loggerLevel=\\w+&?", ""));
    return Double.parseDouble(output.replaceFirst("(?s).*tps = (\\S+).*", "$1"));
  }
}
