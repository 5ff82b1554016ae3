package dev.weft.it.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Stands before one loopback port, with a link for each calling process. A worker gives all its
 * callers one address, so they are told apart by who owns the socket, which only Linux can say.
 */
final class Proxy implements AutoCloseable {
  private static final String STRANGER = "";

  private final ServerSocket listener =
      new ServerSocket(Program.freePorts(), 0, InetAddress.getLoopbackAddress());
  private final Map<String, Link> links = new ConcurrentHashMap<>();
  private final int target;
  private final Supplier<Map<String, Long>> pids;

  Proxy(int target, Supplier<Map<String, Long>> pids) throws IOException {
    this.target = target;
    this.pids = pids;
    Thread.ofPlatform().daemon().start(this::serve);
  }

  int port() {
    return listener.getLocalPort();
  }

  Link from(String caller) {
    return links.computeIfAbsent(caller, _ -> new Link());
  }

  @Override
  public void close() {
    links.values().forEach(Link::reset);
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void serve() {
    try {
      while (true) {
        Socket socket = listener.accept();
        Thread.ofPlatform().daemon().start(() -> from(callerOf(socket)).carry(socket, target));
      }
    } catch (IOException e) {
      if (!listener.isClosed()) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private String callerOf(Socket socket) {
    String ends = ":%04X \\w+:%04X ".formatted(socket.getPort(), port());
    // The kernel's table can skip a line while other sockets come and go.
    for (int tries = 0; tries < 3; tries++) {
      for (String table : new String[] {"/proc/net/tcp6", "/proc/net/tcp"}) {
        try (Stream<String> lines = Files.lines(Path.of(table))) {
          var line = lines.filter(Pattern.compile(ends).asPredicate()).findFirst();
          if (line.isPresent()) {
            return ownerOf("socket:[" + line.get().strip().split(" +", -1)[9] + "]");
          }
        } catch (IOException absent) {
          // A kernel without IPv6 has only the other table.
        }
      }
    }
    return STRANGER;
  }

  private String ownerOf(String socket) {
    for (var process : pids.get().entrySet()) {
      try (Stream<Path> open = Files.list(Path.of("/proc/" + process.getValue() + "/fd"))) {
        if (open.anyMatch(descriptor -> leadsTo(descriptor, socket))) {
          return process.getKey();
        }
      } catch (IOException | UncheckedIOException ended) {
        // A dead process owns nothing.
      }
    }
    return STRANGER;
  }

  private static boolean leadsTo(Path descriptor, String socket) {
    try {
      return Files.readSymbolicLink(descriptor).toString().equals(socket);
    } catch (IOException closed) {
      return false;
    }
  }
}
