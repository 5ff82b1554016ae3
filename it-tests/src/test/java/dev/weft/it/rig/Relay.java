package dev.weft.it.rig;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/** Joins a loopback port here to the same one in another network namespace, through netcat. */
final class Relay implements AutoCloseable {
  private final ServerSocket listener;
  private final Queue<Process> netcats = new ConcurrentLinkedQueue<>();

  Relay(List<String> inNamespace, int port) {
    var netcat =
        new ProcessBuilder(
            Stream.concat(inNamespace.stream(), Stream.of("busybox", "nc", "127.0.0.1", "" + port))
                .toList());
    try {
      listener = new ServerSocket(port, 0, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Thread.ofPlatform().daemon().start(() -> serve(netcat));
  }

  @Override
  public void close() {
    netcats.forEach(Process::destroy);
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void serve(ProcessBuilder netcat) {
    try {
      while (true) {
        Socket client = listener.accept();
        client.setTcpNoDelay(true);
        Process far = netcat.start();
        netcats.add(far);
        copy(client.getInputStream(), far.getOutputStream());
        copy(far.getInputStream(), client.getOutputStream());
      }
    } catch (IOException e) {
      if (!listener.isClosed()) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static void copy(InputStream from, OutputStream to) {
    Runnable pump =
        () -> {
          try (to) {
            byte[] bytes = new byte[65_536];
            for (int length; (length = from.read(bytes)) >= 0; to.flush()) {
              to.write(bytes, 0, length);
            }
          } catch (IOException closed) {
            // Closing one stream tells the other end.
          }
        };
    Thread.ofPlatform().daemon().start(pump);
  }
}
