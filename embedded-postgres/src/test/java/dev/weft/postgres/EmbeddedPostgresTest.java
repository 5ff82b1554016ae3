package dev.weft.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EmbeddedPostgresTest {
  @TempDir Path temp;

  @Test
  void isDurableClosedToOthersAndKeepsItsData() throws Exception {
    Path folder = temp.resolve("a $(folder) with \"odd\" words");
    try (var server = EmbeddedPostgres.start(folder)) {
      String url = server.jdbcUrl();
      query(url, "create table t as select 'kept' as word");

      assertThat(query(url, "show fsync")).isEqualTo("on");
      assertThat(query(url, "show synchronous_commit")).isEqualTo("on");
      assertThat(query(url, "show scram_iterations")).isEqualTo("4096");
      assertThat(query(url, "show listen_addresses")).isEqualTo("127.0.0.1");
      assertThat(query(url, "show unix_socket_directories")).isEmpty();
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder)))
          .isEqualTo("rwx------");
      assertThatThrownBy(() -> query(url.replaceAll("password=.*", "password=guess"), "select 1"))
          .hasMessageContaining("password authentication failed");
      assertThatThrownBy(() -> EmbeddedPostgres.start(folder))
          .hasMessageContaining("in use by another Weft");
    }
    try (var server = EmbeddedPostgres.start(folder)) {
      assertThat(query(server.jdbcUrl(), "select word from t")).isEqualTo("kept");
    }
  }

  @Test
  void anAbortSkipsTheCheckpointAndLosesNothing() throws Exception {
    try (var server = EmbeddedPostgres.start(temp)) {
      query(server.jdbcUrl(), "create table t as select 'kept' as word");

      server.abort();

      assertThat(temp.resolve("data/postmaster.pid")).doesNotExist();
      assertThat(temp.resolve("server.log")).content().doesNotContain("checkpoint starting");
      server.resume();
      assertThat(query(server.jdbcUrl(), "select word from t")).isEqualTo("kept");
    }
  }

  @Test
  void aDisposableServerSyncsItsCommitsButMakesNoLastCheckpoint() throws Exception {
    try (var server = EmbeddedPostgres.startDisposable(temp)) {
      assertThat(query(server.jdbcUrl(), "show fsync")).isEqualTo("on");
      assertThat(query(server.jdbcUrl(), "select rolpassword from pg_authid where rolcanlogin"))
          .startsWith("SCRAM-SHA-256$1:");
    }

    assertThat(temp.resolve("data/postmaster.pid")).doesNotExist();
    assertThat(temp.resolve("server.log")).content().doesNotContain("checkpoint starting");
  }

  @Test
  void isStartedAgainWhenItIsKilledButNotOnceItIsClosed() throws Exception {
    Path pidFile = temp.resolve("data/postmaster.pid");
    var reports = new LinkedBlockingQueue<String>();
    try (var server = EmbeddedPostgres.start(temp)) {
      server.keepRunning(reports::add);
      query(server.jdbcUrl(), "create table t as select 'kept' as word");

      long pid = Long.parseLong(Files.readAllLines(pidFile).getFirst());
      ProcessHandle.of(pid).orElseThrow().destroyForcibly();

      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> reports.stream().anyMatch(report -> report.contains("started again")));
      assertThat(query(server.jdbcUrl(), "select word from t")).isEqualTo("kept");
    }
    await().during(Duration.ofSeconds(1)).until(() -> Files.notExists(pidFile));
  }

  @Test
  void stopsWhenItsJvmIsKilled() throws Exception {
    Process jvm = startInAnotherJvm();
    assertThat(temp.resolve("data/postmaster.pid")).exists();

    jvm.destroyForcibly().waitFor();

    await().until(() -> !Files.exists(temp.resolve("data/postmaster.pid")));
  }

  @Test
  void stopsWhenItsJvmIsKilledDuringTheStart() throws Exception {
    Process jvm = launchAnotherJvm();
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(1))
        .until(() -> Files.exists(temp.resolve("data/postmaster.pid")));

    jvm.destroyForcibly().waitFor();

    await().until(() -> !Files.exists(temp.resolve("data/postmaster.pid")));
  }

  @Test
  void namesTheLogOfAServerThatDoesNotStart() throws Exception {
    EmbeddedPostgres.start(temp).close();
    Files.writeString(temp.resolve("data/postgresql.conf"), "no_such_setting = 1");

    assertThatThrownBy(() -> EmbeddedPostgres.start(temp)).hasMessageContaining("server.log");
  }

  @Test
  void takesAnotherPortIfARivalWasQuicker() throws Exception {
    try (var rival = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var ports = List.of(rival.getLocalPort()).iterator();

      try (var server =
          EmbeddedPostgres.start(
              temp, true, () -> ports.hasNext() ? ports.next() : EmbeddedPostgres.freePort())) {
        assertThat(query(server.jdbcUrl(), "select 1")).isEqualTo("1");
        assertThat(temp.resolve("server.log")).content().contains("could not bind");
      }
    }
  }

  @Test
  void replacesAnOrphanOfItsOwn() throws Exception {
    Process jvm = startInAnotherJvm();
    String orphan = postmasterLines().getFirst();
    for (ProcessHandle watchdog : jvm.children().toList()) {
      watchdog.destroyForcibly();
      watchdog.onExit().get();
    }
    jvm.destroyForcibly().waitFor();
    assertThat(ProcessHandle.of(Long.parseLong(orphan))).isPresent();

    try (var server = EmbeddedPostgres.start(temp)) {
      assertThat(postmasterLines().getFirst()).isNotEqualTo(orphan);
      assertThat(query(server.jdbcUrl(), "select 1")).isEqualTo("1");
    }
  }

  @Test
  void sparesAnotherProcessThatHasTheOldServersId() throws Exception {
    List<String> lines;
    try (var _ = EmbeddedPostgres.start(temp)) {
      lines = new ArrayList<>(postmasterLines());
    }
    Process bystander = new ProcessBuilder("cat").start();
    try {
      lines.set(0, Long.toString(bystander.pid()));
      Files.write(temp.resolve("data/postmaster.pid"), lines);

      try (var server = EmbeddedPostgres.start(temp)) {
        assertThat(query(server.jdbcUrl(), "select 1")).isEqualTo("1");
      }
      assertThat(bystander.isAlive()).isTrue();
    } finally {
      bystander.destroy();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "Linux, amd64, postgres-linux-x86_64.txz",
    "Linux, aarch64, postgres-linux-arm_64.txz",
    "Mac OS X, x86_64, postgres-darwin-x86_64.txz",
    "Mac OS X, aarch64, postgres-darwin-arm_64.txz"
  })
  void picksThePlatformsArchive(String os, String arch, String archive) {
    assertThat(Binaries.archiveName(os, arch)).isEqualTo(archive);
  }

  private List<String> postmasterLines() throws IOException {
    return Files.readAllLines(temp.resolve("data/postmaster.pid"));
  }

  private Process startInAnotherJvm() throws IOException {
    Process jvm = launchAnotherJvm();
    assertThat(jvm.inputReader(UTF_8).readLine()).isEqualTo("started");
    return jvm;
  }

  private Process launchAnotherJvm() throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-cp",
            System.getProperty("java.class.path"),
            Owner.class.getName(),
            temp.toString())
        .start();
  }

  private static String query(String url, String sql) throws SQLException {
    try (var connection = DriverManager.getConnection(url);
        var statement = connection.createStatement()) {
      return statement.execute(sql) && statement.getResultSet().next()
          ? statement.getResultSet().getString(1)
          : "";
    }
  }

  static final class Owner {
    private Owner() {}

    public static void main(String[] arguments) throws IOException {
      try (var _ = EmbeddedPostgres.start(Path.of(arguments[0]))) {
        System.out.println("started");
        System.in.readAllBytes();
      }
    }
  }
}
