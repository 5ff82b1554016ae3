package dev.weft.device.iwarp;

import dev.weft.api.internal.v1.Cpl;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.loop.Poller;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.net.SocketErrors;
import dev.weft.device.path.HostCable;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Ipv4;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A link over a real TCP socket. Each system call moves as many FPDUs as there are. TCP's ACKs
 * cannot be seen, so bytes count as acknowledged once the kernel has taken them.
 */
final class SocketLink extends Link {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);
  private static final long CABLE_CHECK_NANOS = 50_000_000;

  /** After a read of this size, more is likely to be on its way. */
  private static final int BULK_BYTES = 32 * 1024;

  /** What it writes from when its loop has no buffer to lend. */
  private static final int SMALL_BUFFER_BYTES = 8 * 1024;

  private final SocketLinks links;
  private final HostCable cable;
  private final Poller poller;
  private final EventLoop.Alarm turn;
  private final Watchdog watchdog;
  private final boolean wasAccepted;
  private Ends ends;
  private @Nullable SocketChannel channel;
  private @Nullable SelectionKey key;

  /** What the socket has yet to take. An idle link has no buffer. */
  private @Nullable ByteBuffer unsent;

  private long sent;
  private long received;
  private int maxPayload;
  private boolean open;
  private boolean closed;
  private boolean woken;
  private boolean finReceived;

  /** Its cable is down, or not known to be up, and something waits for it. */
  private boolean paused;

  /** Takes an accepted socket, or with none, makes its own at {@link #connect}. */
  SocketLink(SocketLinks links, TcpStream stream, Ends ends, @Nullable SocketChannel accepted) {
    super(links.engine, stream);
    this.links = links;
    this.ends = ends;
    channel = accepted;
    wasAccepted = accepted != null;
    cable = links.cable();
    poller = engine.loop().poller();
    turn = engine.loop().alarm(this::takeTurn);
    watchdog =
        new Watchdog(
            engine.loop(), cable.route(), this::progress, stream::onStall, stream::timeOut);
  }

  @Override
  public Ends ends() {
    return ends;
  }

  @Override
  void connect() {
    try {
      links.network.checkAllowed(engine.address()); // A restart may have narrowed the networks.
      links.network.checkAllowed(ends.peerAddress());
      links.network.reserve(connecting());
      SocketChannel socket = openSocket();
      socket.bind(HostNetwork.socketAddress(engine.address(), 0));
      int localPort = ((InetSocketAddress) socket.getLocalAddress()).getPort();
      ends = new Ends(ends.peerAddress(), ends.peerPort(), localPort);
      register(SelectionKey.OP_CONNECT);
      watchdog.start();
      tap(true, SYN, 0, 0, NOTHING, 0, 0);
      if (socket.connect(HostNetwork.socketAddress(ends.peerAddress(), ends.peerPort()))) {
        establish(false);
      }
    } catch (ApiException refusal) {
      stream.onRefused(refusal);
    } catch (IOException e) {
      stream.onRefused(SocketErrors.explain(connecting(), e));
    }
  }

  @Override
  void accept() {
    if (!open && !closed) {
      try {
        tap(false, SYN, 0, 0, NOTHING, 0, 0);
        register(0);
        establish(true);
      } catch (IOException e) {
        fail(e);
      }
    }
  }

  @Override
  void wake() {
    if (open && !woken) {
      woken = true;
      turn.ringBy(engine.loop().now()); // After the tasks in hand, which may add to the batch.
    }
  }

  @Override
  void close(boolean reset) {
    closed = true;
    open = false;
    turn.cancel();
    watchdog.stop();
    dropUnsent();
    links.started(this);
    if (channel != null) {
      if (reset) {
        tap(true, RST, sent, received, NOTHING, 0, 0);
      }
      SocketLinks.shut(channel, reset);
      if (wasAccepted) {
        links.network.releaseFor(ends.peerAddress());
      } else {
        links.network.release();
      }
      channel = null;
    }
  }

  private SocketChannel openSocket() throws IOException {
    try {
      channel = SocketChannel.open(StandardProtocolFamily.INET);
      return channel;
    } catch (IOException e) {
      links.network.release();
      throw e;
    }
  }

  private void register(int interestOps) throws IOException {
    socket().setOption(StandardSocketOptions.TCP_NODELAY, true);
    socket().setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    key = poller.register(socket(), interestOps, this::onReady);
  }

  private void establish(boolean passive) throws IOException {
    maxPayload = links.maxPayload();
    open = true;
    tap(passive, SYN | ACK, 0, 0, NOTHING, 0, 0);
    tap(!passive, ACK, 0, 0, NOTHING, 0, 0);
    stream.onEstablished(links.mtu());
    wake();
  }

  private void onReady(int readyOps) {
    try {
      if (!open) {
        if (socket().finishConnect()) {
          establish(false);
        }
        return;
      }
      if ((readyOps & SelectionKey.OP_READ) != 0 && cable.isUp()) {
        read();
      }
      transmit();
    } catch (IOException e) {
      fail(e);
    }
  }

  private void takeTurn() {
    woken = false;
    try {
      transmit();
    } catch (IOException e) {
      fail(e);
    }
  }

  private void read() throws IOException {
    ByteBuffer bytes = poller.readBuffer();
    int length = socket().read(bytes.limit(Math.min(bytes.capacity(), stream.input.room())));
    if (length < 0) {
      finReceived = true;
      tap(false, FIN | ACK, received, sent, NOTHING, 0, 0);
      if (!stream.diverts(FIN | ACK, received, 0, NOTHING, 0, 0)) {
        stream.onFin(received);
      }
    } else if (length > 0) {
      long position = received;
      received += length;
      links.count(false, length);
      poller.expectMore(length >= BULK_BYTES);
      tap(false, ACK, position, sent, bytes, 0, length);
      stream.onSegment(position, bytes, 0, length);
      if (stream.input.hasStartupFrame()) {
        links.started(this);
      }
    }
  }

  /** Writes once, so that a loop's links take turns, and says what it now waits for. */
  private void transmit() throws IOException {
    if (!open) {
      return;
    }
    paused = !cable.isUp();
    if (!paused) {
      write();
    } else if (cable.route().isCurrent()) {
      turn.ringBy(engine.loop().now() + CABLE_CHECK_NANOS);
    } else {
      links.wakeWhenCableIsKnown(this);
    }
    if (open) {
      int reading = finReceived || stream.input.room() == 0 ? 0 : SelectionKey.OP_READ;
      int writing = unsent != null ? SelectionKey.OP_WRITE : 0;
      Objects.requireNonNull(key).interestOps(paused ? 0 : reading | writing);
      watchdog.start();
    }
  }

  private void write() throws IOException {
    ByteBuffer bytes = unsent != null ? unsent : fill();
    if (closed) {
      giveBack(bytes); // Building an FPDU can end the stream.
      return;
    }
    unsent = bytes;
    int length = bytes.hasRemaining() ? socket().write(bytes) : 0;
    if (length > 0) {
      links.count(true, length);
      sent += length;
      poller.expectMore(false); // A nap would delay the answer to this.
    }
    if (!bytes.hasRemaining()) {
      dropUnsent();
    }
    stream.output.acknowledge(sent);
    if (unsent != null) {
      return;
    }
    if (length > 0) {
      wake();
    } else if (open && stream.isFinDue()) {
      socket().shutdownOutput();
      tap(true, FIN | ACK, sent, received, NOTHING, 0, 0);
      stream.onFinSent();
    }
  }

  private ByteBuffer fill() {
    ByteBuffer bytes = poller.borrow();
    if (bytes == null) {
      bytes = ByteBuffer.allocate(SMALL_BUFFER_BYTES);
    }
    int limit = Math.min(maxPayload, bytes.capacity() / 2);
    int end = 0;
    for (int length;
        bytes.capacity() - end >= limit && (length = stream.nextPayload(bytes, end, limit)) > 0;
        end += length) {
      tap(true, ACK, sent + end, received, bytes, end, length);
      if (stream.output.choosesSegments()) {
        return bytes.limit(end + length); // A write of its own makes it a segment of its own.
      }
    }
    return bytes.limit(end);
  }

  private void dropUnsent() {
    if (unsent != null) {
      giveBack(unsent);
      unsent = null;
    }
  }

  private void giveBack(ByteBuffer bytes) {
    if (bytes.isDirect()) {
      poller.giveBack(bytes);
    }
  }

  /** How far it has come with what it awaits: room in the socket, or else bytes from the peer. */
  private long progress() {
    if (unsent != null) {
      wake(); // The kernel reports room only once there is a lot, which a slow reader delays.
      return sent;
    }
    if (!open
        || paused
        || links.isStarting(this)
        || stream.hasWorkBegun()
        || stream.input.isMidFpdu(received)) {
      return sent + received;
    }
    stream.input.trim();
    return Watchdog.NOT_WAITING;
  }

  private void fail(IOException cause) {
    tap(false, RST, received, sent, NOTHING, 0, 0);
    if (open || links.isStarting(this)) {
      stream.onFailure(Cpl.Status.CONN_RESET, "Its socket failed: " + cause.getMessage() + ".");
    } else {
      stream.onRefused(SocketErrors.explain(connecting(), cause));
    }
  }

  private String connecting() {
    return "connect to " + Ipv4.format(ends.peerAddress()) + ":" + ends.peerPort();
  }

  private SocketChannel socket() {
    return Objects.requireNonNull(channel);
  }
}
