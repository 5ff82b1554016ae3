package dev.weft.cli.host;

import com.google.common.net.InetAddresses;
import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** A process's HTTP port, the gRPC port after it, and what guards both. */
public record Endpoints(InetAddress address, int httpPort, Security security) {
  // Kept from the garbage collector, which would close them.
  private static final Queue<DatagramSocket> CLAIMS = new ConcurrentLinkedQueue<>();

  /**
   * Who is let in, and how they are spoken to.
   *
   * @param token the one that opens everything
   */
  public record Security(Token token, Gate gate, @Nullable Tls tls) {}

  public Endpoints {
    if (httpPort < 1 || httpPort > 65_534) {
      throw new IllegalArgumentException(
          "--port must be from 1 to 65534, or 0 for any; gRPC takes the next");
    }
  }

  /**
   * Picks a pair at random, below the ports that kernels give to outgoing connections, one of which
   * could take it before the servers listen.
   */
  public static Endpoints onFreePorts(InetAddress address, Security security) throws IOException {
    return onFreePorts(address, security, new Random());
  }

  static Endpoints onFreePorts(InetAddress address, Security security, Random random)
      throws IOException {
    for (int triesLeft = 100; ; triesLeft--) {
      var pair = new Endpoints(address, 2 * random.nextInt(5_000, 16_000), security);
      try {
        pair.claim();
        return pair;
      } catch (IOException taken) {
        if (triesLeft == 0) {
          throw taken;
        }
      }
    }
  }

  public int grpcPort() {
    return httpPort + 1;
  }

  /** The base URL for a caller on this machine. */
  public String httpUrl() {
    return (security.tls() == null ? "http://" : "https://") + host() + ":" + httpPort;
  }

  /** The gRPC target for a caller on this machine. */
  public String grpcTarget() {
    return host() + ":" + grpcPort();
  }

  /** Fails at once, and in plain words, where the servers would fail late and in their own. */
  void checkFree() throws IOException {
    for (int port : new int[] {httpPort, grpcPort()}) {
      try {
        new ServerSocket(port, 1, address).close();
      } catch (IOException e) {
        throw new IOException(
            "cannot listen on %s port %d (%s). Is another Weft running? --port picks other ports."
                .formatted(address.getHostAddress(), port, e.getMessage()),
            e);
      }
    }
  }

  /**
   * The servers listen only seconds later, so another Weft would find the pair free too. Whoever
   * holds the UDP port of the same number has it. That holds between users, and ends with kill -9.
   */
  private void claim() throws IOException {
    var claim = new DatagramSocket(httpPort, InetAddress.getLoopbackAddress());
    try {
      checkFree();
    } catch (IOException taken) {
      claim.close();
      throw taken;
    }
    CLAIMS.add(claim);
  }

  private String host() {
    return address.isAnyLocalAddress() ? "127.0.0.1" : InetAddresses.toUriString(address);
  }
}
