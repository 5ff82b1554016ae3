package dev.weft.it.rig;

import static org.awaitility.Awaitility.await;

import dev.weft.postgres.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A PostgreSQL server that a test may kill or pause, with all its processes. */
final class OwnPostgres implements Member {
  private final Path folder;
  private final EmbeddedPostgres server;
  private ProcessHandle postmaster;

  OwnPostgres(Path folder) throws IOException {
    this.folder = folder;
    server = EmbeddedPostgres.start(folder);
    postmaster = postmaster();
  }

  static int portOf(String jdbcUrl) {
    return URI.create(jdbcUrl.substring("jdbc:".length())).getPort();
  }

  String jdbcUrl() {
    return server.jdbcUrl();
  }

  @Override
  public void start() {
    try {
      server.stop();
      server.resume();
      postmaster = postmaster();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void kill() {
    List<ProcessHandle> all = freeze();
    all.forEach(ProcessHandle::destroyForcibly);
    // They are not this JVM's children, so they may linger as zombies, which have no command.
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> all.stream().allMatch(process -> process.info().command().isEmpty()));
  }

  @Override
  public void signal(String name) {
    Signals.send(name, freeze());
  }

  @Override
  public void close() {
    signal("CONT");
    try {
      server.abort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Stops the postmaster, so that it forks no more, and lists it with its children. */
  private List<ProcessHandle> freeze() {
    Signals.send("STOP", List.of(postmaster));
    return Stream.concat(postmaster.children(), Stream.of(postmaster)).toList();
  }

  private ProcessHandle postmaster() throws IOException {
    String pid = Files.readAllLines(folder.resolve("data/postmaster.pid")).getFirst();
    return ProcessHandle.of(Long.parseLong(pid)).orElseThrow();
  }
}
