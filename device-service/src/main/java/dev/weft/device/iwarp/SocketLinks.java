package dev.weft.device.iwarp;

import com.google.common.net.InetAddresses;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.loop.Poller;
import dev.weft.device.meters.Drop;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.net.SocketErrors;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.path.HostCable;
import dev.weft.kit.resource.Ipv4;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real sockets of an adapter that has a host address: its listeners, and what they admit. */
final class SocketLinks {
  private static final Logger LOG = LoggerFactory.getLogger(SocketLinks.class);
  private static final int KERNEL_BACKLOG = 4_096;
  private static final int ACCEPTS_PER_TURN = 64;
  private static final int MAX_STARTING = 1_024;

  /** How long a peer has to send its MPA request before a newer one may take its place. */
  private static final long STARTING_GRACE_NANOS = 1_000_000_000;

  private static final long ACCEPT_PAUSE_NANOS = 10_000_000;
  private static final int IP_AND_TCP_HEADERS = 52; // With timestamps.
  private static final int FRAME_OVERHEAD = 18 + IP_AND_TCP_HEADERS;

  /** A larger FPDU is no faster, and more of it is copied when a read ends inside it. */
  private static final int MAX_FPDU = 32 * 1024;

  final IwarpEngine engine;
  final HostNetwork network;

  private final AdapterParts parts;
  private final HostCable cable;
  private final Map<Integer, SelectionKey> listeners = new HashMap<>();
  private final EventLoop.Alarm resumeAccepting;

  /** The passive links whose MPA request has not come, and since when. */
  private final SequencedMap<SocketLink, Long> starting = new LinkedHashMap<>();

  private final int maxStarting;
  private final Set<SocketLink> awaitingCable = new LinkedHashSet<>();
  private int mtu;

  SocketLinks(IwarpEngine engine, AdapterParts parts) {
    this.engine = engine;
    this.parts = parts;
    network = parts.network();
    cable = new HostCable(parts.routes().toHost(parts.firstPort()));
    resumeAccepting = parts.loop().alarm(() -> watchListeners(SelectionKey.OP_ACCEPT));
    int room = Math.min(network.maxSockets(), parts.verbs().limits().getMaxTid());
    maxStarting = Math.clamp(room / 2, 1, MAX_STARTING);
  }

  /** Binds a port, or refuses. */
  void listen(int port) {
    String action = "listen on " + Ipv4.format(engine.address()) + ":" + port;
    network.checkAllowed(engine.address());
    network.reserve(action);
    ServerSocketChannel socket = null;
    try {
      socket = ServerSocketChannel.open(StandardProtocolFamily.INET);
      socket.bind(HostNetwork.socketAddress(engine.address(), port), KERNEL_BACKLOG);
      ServerSocketChannel bound = socket;
      listeners.put(
          port, poller().register(socket, SelectionKey.OP_ACCEPT, _ -> accept(bound, port)));
    } catch (IOException e) {
      if (socket != null) {
        Poller.close(socket);
      }
      network.release();
      throw SocketErrors.explain(action, e);
    }
  }

  void stopListening(int port) {
    SelectionKey key = listeners.remove(port);
    if (key != null) {
      poller().closeNow(key.channel());
      network.release();
    }
  }

  HostCable cable() {
    return cable;
  }

  int mtu() throws IOException {
    if (mtu == 0) {
      mtu = HostNetwork.mtuOf(engine.address());
    }
    return mtu;
  }

  /** The longest FPDU, which MPA keeps within one TCP segment. */
  int maxPayload() throws IOException {
    return Math.min(mtu() - IP_AND_TCP_HEADERS, MAX_FPDU);
  }

  /** The kernel's segments cannot be seen, so one call's bytes count as the fewest frames. */
  void count(boolean outbound, int bytes) {
    int frames = Math.ceilDiv(bytes, mtu - IP_AND_TCP_HEADERS);
    long octets = bytes + (long) frames * FRAME_OVERHEAD;
    if (outbound) {
      cable.countSent(frames, octets);
    } else {
      cable.countReceived(frames, octets);
    }
  }

  void wakeWhenCableIsKnown(SocketLink link) {
    if (awaitingCable.add(link) && awaitingCable.size() == 1) {
      cable
          .route()
          .whenCurrent(
              () -> {
                List<SocketLink> waiting = List.copyOf(awaitingCable);
                awaitingCable.clear();
                waiting.forEach(SocketLink::wake);
              });
    }
  }

  boolean isStarting(SocketLink link) {
    return starting.containsKey(link);
  }

  /** A link has its peer's MPA frame, or never will. */
  void started(SocketLink link) {
    starting.remove(link);
  }

  private void accept(ServerSocketChannel listener, int port) {
    try {
      for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        if (starting.size() >= maxStarting && !evictOldest()) {
          pauseAccepting();
          return;
        }
        SocketChannel socket = listener.accept();
        if (socket == null) {
          return;
        }
        admit(socket, port);
      }
    } catch (IOException outOfDescriptors) {
      LOG.debug("Cannot accept on port {}", port, outOfDescriptors);
      pauseAccepting();
    }
  }

  private void admit(SocketChannel socket, int port) throws IOException {
    var peer = (InetSocketAddress) socket.getRemoteAddress();
    var ends = new Ends(InetAddresses.coerceToInteger(peer.getAddress()), peer.getPort(), port);
    if (!network.allows(ends.peerAddress())) {
      refuse(socket, Drop.NOT_ALLOWED);
    } else if (!network.tryReserveFor(ends.peerAddress())) {
      refuse(socket, Drop.NO_STREAM);
    } else if (!engine.offer(ends, stream -> newPassive(stream, ends, socket))) {
      refuse(socket, Drop.NO_STREAM);
      network.releaseFor(ends.peerAddress());
    }
  }

  private SocketLink newPassive(TcpStream stream, Ends ends, SocketChannel socket) {
    var link = new SocketLink(this, stream, ends, socket);
    starting.put(link, parts.loop().now());
    return link;
  }

  private void refuse(SocketChannel socket, Drop cause) {
    parts.meters().dropped(cause);
    shut(socket, true);
  }

  /** Silent peers thus never hold all the TIDs or descriptors. */
  private boolean evictOldest() {
    Map.Entry<SocketLink, Long> oldest = starting.firstEntry();
    if (parts.loop().now() - oldest.getValue() < STARTING_GRACE_NANOS) {
      return false;
    }
    oldest.getKey().stream.giveUp(Cpl.Status.CONN_TIMEDOUT, "It sent no MPA request.", true);
    return true;
  }

  /** New peers wait in the kernel's backlog meanwhile. */
  private void pauseAccepting() {
    watchListeners(0);
    resumeAccepting.ringBy(parts.loop().now() + ACCEPT_PAUSE_NANOS);
  }

  private void watchListeners(int interestOps) {
    listeners.values().forEach(key -> key.interestOps(interestOps));
  }

  private Poller poller() {
    return parts.loop().poller();
  }

  static void shut(SocketChannel socket, boolean reset) {
    try {
      if (reset && socket.isOpen()) {
        socket.setOption(StandardSocketOptions.SO_LINGER, 0);
      }
    } catch (IOException gone) {
      LOG.debug("A socket cannot be reset", gone);
    }
    Poller.close(socket);
  }
}
