package dev.weft.device.roce;

import static dev.weft.wire.ib.RoceFraming.BTH;
import static dev.weft.wire.ib.RoceFraming.UDP_PORT;

import com.google.common.net.InetAddresses;
import dev.weft.device.carrier.Burst;
import dev.weft.device.loop.Poller;
import dev.weft.device.meters.Drop;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.net.SocketErrors;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.packet.Profile;
import dev.weft.device.path.Outlet;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ethernet.Ipv4Frame;
import dev.weft.wire.ib.RoceFraming;
import dev.weft.wire.ib.TransportPacket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one socket of an adapter that has a host address. It stands at the far end of the adapter's
 * cable, so packets cross that as whole frames both ways, and meet its faults, counters and taps.
 */
final class UdpPort {
  private static final Logger LOG = LoggerFactory.getLogger(UdpPort.class);
  private static final int RECEIVE_BUFFER = 8 << 20;
  private static final int READS_PER_TURN = 256;
  private static final int MAX_WAITING = 2_048;
  private static final int USUAL_LINK_MTU = 1_500;

  /** The least that Linux grants by default, which a socket that is not yet open can count on. */
  private static final int USUAL_RECEIVE_BUFFER = 212_992;

  // As on hardware, QP 1 has only so many receives, so a flood of MADs cannot swamp the host.
  private static final int MADS_PER_PERIOD = 2_048;
  private static final long MAD_PERIOD_NANOS = 100_000_000;

  private final AdapterParts parts;
  private final RoceFraming framing;
  private final int address;
  private final Outlet arrivals;
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(RoceFraming.MAX_DATAGRAM + 1);

  /** The frames for which the kernel has had no room yet. */
  private final Queue<byte[]> waiting = new ArrayDeque<>();

  private @Nullable SelectionKey key;
  private int receiveBuffer = USUAL_RECEIVE_BUFFER;
  private long madPeriod;
  private int mads;

  // The last addresses that were found to be allowed, so that most packets cost no search.
  private @Nullable InetSocketAddress source;
  private int sourceAddress;
  private @Nullable InetSocketAddress destination;
  private int destinationAddress;

  UdpPort(AdapterParts parts, RoceFraming framing) {
    this.parts = parts;
    this.framing = framing;
    address = parts.entry().getIpAddress();
    arrivals =
        new Outlet(parts.routes().fromHost(parts.firstPort()), Outlet.Lane.RESPONSES, this::read);
    parts.routes().leaveBy(this::send);
    try {
      open();
    } catch (ApiException refusal) { // Each use tries again, and is refused in the same words.
      LOG.warn("{} has no socket. {}", parts.entry().getName(), refusal.getMessage());
    }
  }

  /** Makes sure that it has its socket, or refuses. */
  void open() {
    if (key != null) {
      return;
    }
    DatagramChannel socket = parts.network().bindRoce(address);
    try {
      // Only then, and only if it is not connected, does Linux send the IP identification 0.
      socket.setOption(ExtendedSocketOptions.IP_DONTFRAGMENT, true);
      socket.setOption(StandardSocketOptions.SO_RCVBUF, RECEIVE_BUFFER);
      receiveBuffer = socket.getOption(StandardSocketOptions.SO_RCVBUF);
      key = parts.loop().poller().register(socket, SelectionKey.OP_READ, this::onReady);
    } catch (IOException e) {
      Poller.close(socket);
      parts.network().release();
      throw SocketErrors.explain("set up a UDP socket", e);
    }
  }

  void close() {
    if (key != null) {
      parts.loop().poller().closeNow(key.channel());
      parts.network().release();
      key = null;
    }
  }

  /** Fits packets to the interface, and a QP's window to a peer with a buffer like its own. */
  Profile profile() {
    int mtu = RoceFraming.pathMtu(linkMtu());
    // A read may follow a whole window, and Linux charges a packet about twice its size.
    return Profile.lossy(mtu, receiveBuffer / (2 * mtu + 1_024));
  }

  private int linkMtu() {
    try {
      return HostNetwork.mtuOf(address);
    } catch (IOException e) {
      LOG.warn("The MTU at {} is unknown", parts.entry().getName(), e);
      return USUAL_LINK_MTU;
    }
  }

  private void onReady(int readyOps) {
    if ((readyOps & SelectionKey.OP_READ) != 0) {
      watch(SelectionKey.OP_READ, false); // Until its turn has come.
      arrivals.wake();
    }
    while (!waiting.isEmpty() && write(waiting.element(), 0)) {
      waiting.remove();
    }
    watch(SelectionKey.OP_WRITE, !waiting.isEmpty());
  }

  /** Leaves what is left to the next poll, so that a flood cannot keep the loop to itself. */
  private boolean read(Burst out) {
    if (key == null) {
      return false;
    }
    watch(SelectionKey.OP_READ, true);
    try {
      for (int i = 0; i < READS_PER_TURN && out.hasRoom(); i++) {
        var from = (InetSocketAddress) ((DatagramChannel) key.channel()).receive(buffer.clear());
        if (from == null) {
          return false;
        }
        int datagram = buffer.position();
        Drop drop = screen(from, datagram);
        if (drop != null) {
          parts.meters().dropped(drop);
          continue;
        }
        buffer.get(0, out.bytes(), out.next() + BTH, datagram);
        int length =
            framing.restore(
                out.bytes(), out.next(), sourceAddress, from.getPort(), address, datagram);
        out.add(length, framing.countedOctets(length));
      }
    } catch (IOException e) {
      LOG.debug("{} could not receive", parts.entry().getName(), e);
      return false;
    }
    return !out.hasRoom();
  }

  private @Nullable Drop screen(InetSocketAddress from, int datagram) {
    if (!from.equals(source)) {
      int sender = InetAddresses.coerceToInteger(from.getAddress());
      if (!parts.network().allows(sender)) {
        return Drop.NOT_ALLOWED;
      }
      source = from;
      sourceAddress = sender;
    }
    if (!RoceFraming.isDatagramLength(datagram)) {
      return Drop.BAD_LENGTH;
    }
    boolean forQp1 = (buffer.getInt(4) & 0xFF_FFFF) == TransportPacket.GSI_QPN;
    return forQp1 && !takesMad() ? Drop.BAD_MAD : null;
  }

  private boolean takesMad() {
    long period = parts.loop().now() / MAD_PERIOD_NANOS;
    mads = period == madPeriod ? mads + 1 : 1;
    madPeriod = period;
    return mads <= MADS_PER_PERIOD;
  }

  private void send(int port, byte[] bytes, int start, int length) {
    if (!RoceFraming.isIntact(bytes, start, length)) {
      parts.meters().dropped(Drop.BAD_FCS); // Not even its address can be trusted.
    } else if (waiting.size() >= MAX_WAITING) {
      parts.meters().dropped(Drop.NO_PATH);
    } else if (!waiting.isEmpty() || !write(bytes, start)) {
      waiting.add(Arrays.copyOfRange(bytes, start, start + length));
      watch(SelectionKey.OP_WRITE, true);
    }
  }

  /** Sends or drops a frame's datagram, unless the kernel has no room. */
  private boolean write(byte[] bytes, int start) {
    int to = Bytes.get32(bytes, start + Ipv4Frame.DESTINATION);
    if (destination == null || to != destinationAddress) {
      if (!parts.network().allows(to)) {
        parts.meters().dropped(Drop.NOT_ALLOWED);
        return true;
      }
      destination = HostNetwork.socketAddress(to, UDP_PORT);
      destinationAddress = to;
    }
    buffer.clear().put(bytes, start + BTH, Ipv4Frame.end(bytes, start) - BTH).flip();
    try {
      if (key != null) {
        return ((DatagramChannel) key.channel()).send(buffer, destination) > 0;
      }
    } catch (IOException e) {
      LOG.debug("{} could not send to {}", parts.entry().getName(), destination, e);
    }
    parts.meters().dropped(Drop.NO_PATH);
    return true;
  }

  private void watch(int operation, boolean wanted) {
    if (key != null) {
      key.interestOps(wanted ? key.interestOps() | operation : key.interestOps() & ~operation);
    }
  }
}
