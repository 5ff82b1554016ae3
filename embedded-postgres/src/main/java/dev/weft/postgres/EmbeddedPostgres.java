package dev.weft.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL server that keeps its files in one folder. It listens on loopback and asks for a
 * password that only the folder's owner can read. It stops when this JVM ends, however that is.
 */
public final class EmbeddedPostgres implements AutoCloseable {
  private static final String SETTINGS =
      """
      listen_addresses = '127.0.0.1'
      unix_socket_directories = ''
      fsync = on
      synchronous_commit = on
      scram_iterations = 4096 # For roles that a person adds.
      """;

  /** A server opens only the folders of its own major version. */
  private static final int MAJOR = 18;

  private static final String STARTED = "watching";

  // It starts the server itself, so that there is no moment without it. Reading ends when the JVM's
  // end of the pipe closes, as it does on kill -9.
  private static final String WATCHDOG =
      """
      trap '' PIPE
      trap : INT TERM HUP
      "$@" </dev/null || exit
      trap '' INT TERM HUP
      pid=$(head -n 1 data/postmaster.pid)
      echo %s
      exec >/dev/null 2>&1
      read -r _
      [ "$(head -n 1 data/postmaster.pid)" = "$pid" ] && kill -INT "$pid"
      """
          .formatted(STARTED);

  private final Path folder;
  private final Path data;
  private final Path programs;
  private final FileChannel lock;
  private final String clusterName;
  private final boolean kept;
  private final CountDownLatch closed = new CountDownLatch(1);
  private int port;
  private String password = "";
  private @Nullable Process watchdog;

  private EmbeddedPostgres(Path folder, FileChannel lock, boolean kept) throws IOException {
    this.folder = folder;
    this.kept = kept;
    this.data = folder.resolve("data");
    this.lock = lock;
    this.programs = Binaries.unpack();
    this.clusterName = "weft-" + UUID.nameUUIDFromBytes(folder.toString().getBytes(UTF_8));
  }

  /** Starts the server in a folder, making a new database there if it has none. */
  public static EmbeddedPostgres start(Path folder) throws IOException {
    return start(folder, true, EmbeddedPostgres::freePort);
  }

  /**
   * The same in a folder that will be deleted. Commits are synced as ever, but the empty database
   * is not, and closing skips the last checkpoint.
   */
  public static EmbeddedPostgres startDisposable(Path folder) throws IOException {
    return start(folder, false, EmbeddedPostgres::freePort);
  }

  static EmbeddedPostgres start(Path folder, boolean kept, IOSupplier<Integer> ports)
      throws IOException {
    checkMajor(folder);
    Path real = Files.createDirectories(folder).toRealPath();
    Files.setPosixFilePermissions(real, PosixFilePermissions.fromString("rwx------"));
    FileChannel lock =
        FileChannel.open(real.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    try {
      if (!tryLock(lock)) {
        throw new IOException(
            folder + " is in use by another Weft; stop it, or use another folder");
      }
      var server = new EmbeddedPostgres(real, lock, kept);
      server.initialize();
      server.stop(); // An orphan would keep its old port and outlive this run too.
      server.startOnOneOf(ports);
      return server;
    } catch (IOException | RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  /** The JDBC URL of the server's first database. It holds the password, so never log it. */
  public String jdbcUrl() {
    return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=weft&password=" + password;
  }

  /** Starts the server again after {@link #stop}, at the same URL. */
  public synchronized void resume() throws IOException {
    String options = "-p " + port + " -c cluster_name=" + clusterName;
    ProcessBuilder start =
        command(
            "pg_ctl",
            "start",
            "--wait",
            "--timeout=600",
            "--log=server.log",
            "--options=" + options);
    start.command().addAll(0, List.of("sh", "-c", WATCHDOG, "watchdog"));
    watchdog = start.start();
    String output = output(watchdog);
    if (!output.endsWith(STARTED)) {
      stop(); // After a signal, pg_ctl does not wait for the server to end.
      throw new IOException(
          "PostgreSQL did not start: " + output + "\nSee " + folder.resolve("server.log"));
    }
  }

  /** From now until it is closed, starts the server again whenever it has ended, and says so. */
  public void keepRunning(Consumer<String> report) {
    Thread.ofPlatform().name("postgres-keeper").daemon().start(() -> keep(report));
  }

  private void keep(Consumer<String> report) {
    boolean failing = false;
    while (!awaitClosed()) {
      try {
        if (revive()) {
          report.accept("PostgreSQL had ended, and was started again");
        }
        failing = false;
      } catch (IOException e) {
        // It cannot start while the last one's backends linger, or while the disk is full.
        if (!failing) {
          report.accept("PostgreSQL has ended; still trying to start it. " + e.getMessage());
        }
        failing = true;
      }
    }
  }

  private boolean awaitClosed() {
    try {
      return closed.await(500, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return true;
    }
  }

  private synchronized boolean revive() throws IOException {
    if (closed.getCount() == 0 || postmaster().filter(this::servesThisFolder).isPresent()) {
      return false;
    }
    stop();
    resume();
    return true;
  }

  /** Stops this folder's server, whoever started it, and keeps the folder locked. */
  public void stop() throws IOException {
    stop("fast");
  }

  /**
   * Stops the server without the checkpoint that syncs every file. With many databases that takes
   * long, and is wasted on a folder that is about to be deleted. The next start would recover.
   */
  public void abort() throws IOException {
    stop("immediate");
  }

  private synchronized void stop(String mode) throws IOException {
    Optional<ProcessHandle> postmaster = postmaster();
    if (postmaster.filter(this::servesThisFolder).isPresent()) {
      try {
        run("pg_ctl", "stop", "--wait", "--timeout=600", "--mode=" + mode);
      } catch (IOException e) {
        if (postmaster().isPresent()) { // Otherwise its watchdog was quicker.
          throw e;
        }
      }
    } else if (postmaster.isPresent()) {
      // Another process has that id by now, and PostgreSQL would take it for a rival.
      Files.deleteIfExists(data.resolve("postmaster.pid"));
    }
    if (watchdog != null) {
      watchdog.destroyForcibly();
    }
  }

  @Override
  public void close() throws IOException {
    closed.countDown();
    try (lock) {
      if (kept) {
        stop();
      } else {
        abort();
      }
    }
  }

  /** Another program may take a free port before the server listens on it. */
  private void startOnOneOf(IOSupplier<Integer> ports) throws IOException {
    for (int triesLeft = 2; ; triesLeft--) {
      port = ports.get();
      try {
        resume();
        return;
      } catch (IOException e) {
        if (triesLeft == 0 || isFree(port)) {
          throw e;
        }
      }
    }
  }

  static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static boolean isFree(int port) throws IOException {
    try (var _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return true;
    } catch (BindException taken) {
      return false;
    }
  }

  private static void checkMajor(Path folder) throws IOException {
    Path mark = folder.resolve("data/PG_VERSION");
    String found = Files.exists(mark) ? Files.readString(mark).strip() : "" + MAJOR;
    if (!found.equals("" + MAJOR)) {
      throw new IOException(
          ("%s is from a newer Weft: it needs PostgreSQL %s, and this one has %d. Nothing was"
                  + " changed. Run the newer Weft, or use another folder")
              .formatted(folder, found, MAJOR));
    }
  }

  private static boolean tryLock(FileChannel lock) throws IOException {
    try {
      return lock.tryLock() != null;
    } catch (OverlappingFileLockException e) {
      return false;
    }
  }

  private void initialize() throws IOException {
    Path passwordFile = folder.resolve("password");
    if (!Files.exists(data)) {
      // Made aside and renamed, so that a crash never leaves half a database in place.
      Path partial = folder.resolve("partial");
      if (Files.exists(partial)) {
        PathUtils.deleteDirectory(partial);
      }
      Files.writeString(
          passwordFile,
          UUID.randomUUID().toString(),
          StandardOpenOption.CREATE,
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.SYNC);
      run(
          "initdb",
          "--pgdata=partial",
          "--username=weft",
          "--pwfile=password",
          "--auth=scram-sha-256",
          // Rounds slow the guessing of a person's password, and every login. This one is random.
          "--set=scram_iterations=1",
          kept ? "--sync-method=fsync" : "--no-sync",
          "--encoding=UTF8",
          "--locale=C");
      Files.writeString(
          partial.resolve("postgresql.conf"),
          SETTINGS,
          StandardOpenOption.APPEND,
          StandardOpenOption.SYNC);
      Files.move(partial, data, StandardCopyOption.ATOMIC_MOVE);
      if (kept) {
        // If a power cut undid the rename, the next start would delete the database as partial.
        try (var names = FileChannel.open(folder)) {
          names.force(true);
        }
      }
    }
    password = Files.readString(passwordFile).strip();
  }

  private Optional<ProcessHandle> postmaster() throws IOException {
    try {
      return Files.readAllLines(data.resolve("postmaster.pid")).stream()
          .findFirst()
          .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  private boolean servesThisFolder(ProcessHandle process) {
    return process.info().commandLine().orElse("").contains(clusterName);
  }

  private ProcessBuilder command(String program, String... arguments) {
    List<String> command = new ArrayList<>();
    if (new UnixSystem().getUid() == 0) {
      // PostgreSQL refuses root. In a user namespace it sees another id, and keeps its files.
      command.addAll(List.of("unshare", "--user"));
    }
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments));
    var builder = new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    // pg_ctl passes its arguments through a shell, so the user's path goes by the environment.
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.startsWith("PG"));
    environment.put("PGDATA", data.toString());
    environment.put("LC_ALL", "C");
    return builder;
  }

  private static String output(Process process) throws IOException {
    return new String(process.getInputStream().readAllBytes(), UTF_8).strip();
  }

  private void run(String program, String... arguments) throws IOException {
    Process process = command(program, arguments).start();
    process.getOutputStream().close();
    String output = output(process);
    try {
      if (process.waitFor() != 0) {
        throw new IOException("PostgreSQL's " + program + " failed: " + output);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while " + program + " ran");
    }
  }
}
