package dev.weft.fabric.madsocket;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The addresses of a MAD socket on loopback: control at a UDP port, and the slots after it. */
final class UdpTransport implements Transport {
  private final int port;

  UdpTransport(int port) {
    this.port = port;
  }

  @Override
  public Socket openControl() throws IOException {
    return new UdpSocket(bind(port));
  }

  @Override
  public Socket openData(int slot, int clientId) throws IOException {
    InetSocketAddress client = loopback(clientId);
    DatagramChannel channel = bind(port + 1 + slot);
    try {
      return new UdpSocket(channel.connect(client));
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  /** A client is on this machine, so its port is free only once it has gone. */
  @Override
  public boolean isAlive(int clientId) {
    try (var _ = bind(clientId)) {
      return false;
    } catch (IOException taken) {
      return true;
    }
  }

  private static DatagramChannel bind(int port) throws IOException {
    InetSocketAddress address = loopback(port);
    DatagramChannel channel = DatagramChannel.open(StandardProtocolFamily.INET);
    try {
      return channel.bind(address);
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  private static InetSocketAddress loopback(int port) throws IOException {
    if (port < 1 || port > Character.MAX_VALUE) {
      throw new IOException(port + " is not a UDP port");
    }
    return new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port);
  }

  private static final class UdpSocket implements Socket {
    private final DatagramChannel channel;
    private volatile @Nullable SocketAddress target;

    UdpSocket(DatagramChannel channel) throws IOException {
      this.channel = channel;
      target = channel.getRemoteAddress();
    }

    @Override
    public boolean receive(ByteBuffer into) throws IOException {
      try {
        target = channel.receive(into.clear());
        into.flip();
        return true;
      } catch (ClosedChannelException closed) {
        return false;
      }
    }

    @Override
    public void send(ByteBuffer datagram) throws IOException {
      channel.send(datagram, sender());
    }

    @Override
    public SocketAddress sender() {
      return Objects.requireNonNull(target);
    }

    @Override
    public void close() {
      try {
        channel.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
