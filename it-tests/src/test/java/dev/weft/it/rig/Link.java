package dev.weft.it.rig;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.HashSet;
import java.util.Set;

/** The TCP connections that one process of a cluster has opened to another. */
public final class Link {
  private enum State {
    UP,
    SILENT,
    RESET
  }

  private final Set<Socket> sockets = new HashSet<>();
  private State state = State.UP;

  /** Resets its connections, and each new one, until it is healed. */
  public synchronized void reset() {
    change(State.RESET);
    sockets.forEach(Link::abort);
  }

  /** Holds back all bytes and closes, both ways, until it is healed. */
  public synchronized void silence() {
    change(State.SILENT);
  }

  public synchronized void heal() {
    change(State.UP);
  }

  /** Joins a caller to a loopback port, and returns when both have closed. */
  void carry(Socket caller, int port) {
    var callee = new Socket();
    try (caller;
        callee) {
      synchronized (this) {
        sockets.add(caller);
        sockets.add(callee);
      }
      awaitUp();
      callee.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      Thread back = Thread.ofPlatform().daemon().start(() -> pump(callee, caller));
      pump(caller, callee);
      back.join();
    } catch (IOException | InterruptedException refused) {
      abort(caller);
    } finally {
      synchronized (this) {
        sockets.remove(caller);
        sockets.remove(callee);
      }
    }
  }

  private void pump(Socket from, Socket to) {
    try {
      try {
        to.setTcpNoDelay(true);
        byte[] bytes = new byte[65_536];
        for (int length; (length = from.getInputStream().read(bytes)) >= 0; ) {
          awaitUp();
          to.getOutputStream().write(bytes, 0, length);
        }
      } finally {
        awaitUp();
      }
      to.shutdownOutput();
    } catch (IOException | InterruptedException broken) {
      abort(from);
      abort(to);
    }
  }

  private synchronized void awaitUp() throws IOException, InterruptedException {
    while (state == State.SILENT) {
      wait();
    }
    if (state == State.RESET) {
      throw new IOException("The link is cut.");
    }
  }

  private void change(State next) {
    state = next;
    notifyAll();
  }

  private static void abort(Socket socket) {
    try (socket) {
      socket.setSoLinger(true, 0);
    } catch (IOException closed) {
      // The other direction was quicker.
    }
  }
}
