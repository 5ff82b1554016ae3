package dev.weft.device.net;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.net.InetAddresses;
import com.sun.management.UnixOperatingSystemMXBean;
import dev.weft.device.loop.Poller;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Ipv4;
import dev.weft.wire.ib.RoceFraming;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;

/** What a worker's sockets may use: some networks, and some descriptors. Any thread may ask. */
public final class HostNetwork {
  /** "This network", which Linux takes for loopback, and multicast with all that is above it. */
  private static final List<Cidr> NO_HOSTS =
      List.of(Cidr.parse("0.0.0.0/8"), Cidr.parse("224.0.0.0/3"));

  private static final int LOOPBACK_MTU = 65_536;

  private final List<Cidr> allowed;
  private final int maxSockets;
  private final Semaphore descriptors;
  private final Multiset<Integer> acceptedFrom = ConcurrentHashMultiset.create();

  /** Takes half of the process's descriptors, so that peers cannot starve the API. */
  public HostNetwork(List<Cidr> allowed) {
    this.allowed = List.copyOf(allowed);
    var system = ManagementFactory.getPlatformMXBean(UnixOperatingSystemMXBean.class);
    maxSockets = Math.clamp(system.getMaxFileDescriptorCount() / 2, 1, Integer.MAX_VALUE);
    descriptors = new Semaphore(maxSockets);
  }

  public static InetSocketAddress socketAddress(int address, int port) {
    return new InetSocketAddress(InetAddresses.fromInteger(address), port);
  }

  /** The MTU of the interface that has an address of this machine. */
  public static int mtuOf(int address) throws IOException {
    InetAddress local = InetAddresses.fromInteger(address);
    // Linux answers at all of 127.0.0.0/8, and lists only 127.0.0.1.
    NetworkInterface owner = NetworkInterface.getByInetAddress(local);
    return owner == null ? LOOPBACK_MTU : owner.getMTU();
  }

  public boolean allows(int address) {
    return !Ipv4.isMadeUp(address) && !within(NO_HOSTS, address) && within(allowed, address);
  }

  /** Refuses an address that no socket may bind to or reach. */
  public void checkAllowed(int address) {
    if (allows(address)) {
      return;
    }
    String text = Ipv4.format(address);
    String why;
    if (Ipv4.isMadeUp(address)) {
      why =
          "%s is in 198.18.0.0/15, whose addresses exist only in Weft's fabrics. Give a real one."
              .formatted(text);
    } else if (within(NO_HOSTS, address)) {
      why = text + " is not the address of one host. Give one that is.";
    } else {
      why =
          "%s is outside the allowed networks (%s). Start Weft with an --allow-network that has it."
              .formatted(
                  text, allowed.stream().map(Cidr::toString).collect(Collectors.joining(", ")));
    }
    throw ApiException.failedPrecondition("ADDRESS_NOT_ALLOWED", why).withErrno("EACCES");
  }

  /** Refuses an address that an adapter cannot have as its own. */
  public void checkLocal(int address) {
    checkAllowed(address);
    try (var probe = DatagramChannel.open(StandardProtocolFamily.INET)) {
      probe.bind(socketAddress(address, 0));
    } catch (IOException e) {
      throw SocketErrors.explain("bind to " + Ipv4.format(address), e);
    }
  }

  /** Refuses an address at which another socket has RoCEv2's port. */
  public void checkRoceIsFree(int address) {
    Poller.close(bindRoce(address));
    release();
  }

  /** Takes a descriptor and binds RoCEv2's port, or refuses. */
  public DatagramChannel bindRoce(int address) {
    String action = "bind UDP " + Ipv4.format(address) + ":" + RoceFraming.UDP_PORT;
    checkAllowed(address);
    reserve(action);
    DatagramChannel socket = null;
    try {
      socket = DatagramChannel.open(StandardProtocolFamily.INET);
      return socket.bind(socketAddress(address, RoceFraming.UDP_PORT));
    } catch (IOException e) {
      if (socket != null) {
        Poller.close(socket);
      }
      release();
      ApiException refusal = SocketErrors.explain(action, e);
      throw refusal.reason().equals("PORT_IN_USE") ? roceIsTaken(action) : refusal;
    }
  }

  public int maxSockets() {
    return maxSockets;
  }

  /**
   * Takes the descriptor for a socket that a peer has opened, if it may have one. An address that
   * holds an eighth of all cannot take the last eighth, so one peer never keeps the others out.
   */
  public boolean tryReserveFor(int peerAddress) {
    int eighth = maxSockets / 8;
    boolean hasHadItsShare =
        descriptors.availablePermits() <= eighth && acceptedFrom.count(peerAddress) >= eighth;
    if (hasHadItsShare || !descriptors.tryAcquire()) {
      return false;
    }
    acceptedFrom.add(peerAddress);
    return true;
  }

  public void releaseFor(int peerAddress) {
    acceptedFrom.remove(peerAddress);
    release();
  }

  /** Takes the descriptor for one more socket, or refuses the action that needs it. */
  public void reserve(String action) {
    if (!descriptors.tryAcquire()) {
      throw SocketErrors.EMFILE.refusal(
          action, "the worker has all the %d sockets that it may".formatted(maxSockets));
    }
  }

  public void release() {
    descriptors.release();
  }

  private static ApiException roceIsTaken(String action) {
    return ApiException.alreadyExists(
            "ADDRESS_IN_USE",
            "Cannot %s: another roce adapter or program has it (EADDRINUSE). RoCEv2's port is fixed, so give each adapter an address of its own, such as 127.0.0.2."
                .formatted(action))
        .withErrno("EADDRINUSE");
  }

  private static boolean within(List<Cidr> networks, int address) {
    return networks.stream().anyMatch(network -> network.contains(address));
  }
}
