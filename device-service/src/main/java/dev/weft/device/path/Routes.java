package dev.weft.device.path;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.device.carrier.Burst;
import dev.weft.device.meters.ModelMeters;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One adapter's routes, so that each path is asked for once. */
public final class Routes {
  /** Sees each packet that the adapter sends or receives. The bytes are only lent. */
  @FunctionalInterface
  public interface PacketTap {
    void onPacket(boolean outbound, byte[] bytes, int start, int length);
  }

  final PathFinder finder;
  final Transmitter transmitter;
  final ModelMeters meters;

  /** Its transport counts on a lost packet's coming again, as a stream does on TCP. */
  boolean resendsLosses;

  /** Adds the link layer's check sequence to a packet, if its transport has not. */
  UnaryOperator<byte[]> framing = UnaryOperator.identity();

  Burst.@Nullable PacketReceiver exit;

  private final long adapterUid;
  private final long fabricUid;
  private final boolean onHost;
  private final Map<GetPathRequest, Route> routes = new HashMap<>();

  /** Null until its adapter has had to slow down. */
  @Nullable PacketGap gap;

  private @Nullable PacketTap tap;

  public Routes(
      AdapterEntry adapter, PathFinder finder, Transmitter transmitter, ModelMeters meters) {
    this.adapterUid = adapter.getUid();
    this.fabricUid = adapter.getFabricUid();
    this.onHost = adapter.getOnHost();
    this.finder = finder;
    this.transmitter = transmitter;
    this.meters = meters;
  }

  /** Makes these the routes of streams, whose lost segments come again. */
  public void carryStreams(UnaryOperator<byte[]> addCheckSequence) {
    resendsLosses = true;
    carryFrames(addCheckSequence);
  }

  /** Has a packet given its check sequence before a fault flips one of its bits. */
  public void carryFrames(UnaryOperator<byte[]> addCheckSequence) {
    framing = addCheckSequence;
  }

  /** Gives a real socket the packets that come to the end of {@link #toHost}. */
  public void leaveBy(Burst.PacketReceiver socket) {
    exit = socket;
  }

  /** Makes a second set of the adapter's routes, on which a lost packet stays lost. */
  public Routes forDatagrams(AdapterEntry adapter) {
    return new Routes(adapter, finder, transmitter, meters);
  }

  /** A partition is given by its 15-bit key: 0 on Ethernet. */
  public Route toAddress(int port, int ipAddress, int partition) {
    return onHost
        ? toHost(port)
        : route(port, GetPathRequest.newBuilder().setIpAddress(ipAddress).setPkey(partition));
  }

  /** The one route of real sockets, wherever they lead: the port's own cable. */
  public Route toHost(int port) {
    return route(port, GetPathRequest.newBuilder().setHost(true));
  }

  /** The same cable the other way, for the packets that a real socket has received. */
  public Route fromHost(int port) {
    return route(port, GetPathRequest.newBuilder().setFromHost(true));
  }

  /** The tree that a raw Ethernet frame with a group address floods. */
  public Route toEveryone(int port) {
    return route(port, GetPathRequest.newBuilder().setBroadcast(true));
  }

  public Route toLid(int port, int lid, int partition) {
    return route(port, GetPathRequest.newBuilder().setLid(lid).setPkey(partition));
  }

  /** Keeps the adapter's packets this far apart from now on, whichever routes they take. */
  public void setPacketGap(long nanos) {
    if (gap == null) {
      gap = new PacketGap(transmitter);
    }
    gap.set(nanos);
  }

  /** Lets go of a route that leads nowhere, so that mistyped addresses do not pile up. */
  public void forget(Route route) {
    routes.remove(route.request, route);
  }

  /** Shows a tap the adapter's packets from now on. Null ends that. */
  public void setTap(@Nullable PacketTap tap) {
    this.tap = tap;
  }

  /** Returns a receiver that shows each packet to the tap first. */
  public Burst.PacketReceiver tapped(Burst.PacketReceiver receiver) {
    return (port, bytes, start, length) -> {
      if (tap != null) {
        tap.onPacket(false, bytes, start, length);
      }
      receiver.receive(port, bytes, start, length);
    };
  }

  void tapSent(Burst burst) {
    PacketTap current = tap;
    if (current != null) {
      burst.deliver(0, (_, bytes, start, length) -> current.onPacket(true, bytes, start, length));
    }
  }

  void find(GetPathRequest request, Consumer<PathFinder.Found> then) {
    finder.find(fabricUid, request, found -> transmitter.loop.execute(() -> then.accept(found)));
  }

  private Route route(int port, GetPathRequest.Builder destination) {
    return routes.computeIfAbsent(
        destination.setAdapterUid(adapterUid).setPort(port).build(),
        request -> new Route(this, request));
  }
}
