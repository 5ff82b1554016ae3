package dev.weft.cli.rping;

import com.google.common.net.InetAddresses;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.AdapterServiceGrpc;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.DeleteAdapterRequest;
import dev.weft.api.v1.GetAdapterRequest;
import dev.weft.kit.resource.Ipv4;
import dev.weft.kit.resource.Names;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;

/**
 * Finds the adapters that the options mean, or makes one for this run.
 *
 * @param adapter the id that {@code --adapter} gave, or an empty string
 * @param model the model to make on a real address
 * @param address what {@code -a} gave, or an empty string
 * @param source what {@code -I} gave, or an empty string
 */
public record Ends(Session session, String adapter, String model, String address, String source) {
  public Adapter server() {
    if (adapter.isEmpty()) {
      return onHost(address.isEmpty() ? "127.0.0.1" : address);
    }
    Adapter chosen = get(adapter);
    if (!address.isEmpty() && !address.equals(chosen.getIpAddress())) {
      throw new IllegalArgumentException(
          "%s has the address %s. Leave -a out."
              .formatted(chosen.getName(), chosen.getIpAddress()));
    }
    return chosen;
  }

  public Adapter client() throws IOException {
    if (!adapter.isEmpty()) {
      return get(adapter);
    }
    if (InetAddresses.isInetAddress(address)) {
      if (Ipv4.isMadeUp(Ipv4.parse("-a", address))) {
        throw new IllegalArgumentException(
            address
                + " has meaning only inside a fabric. Give its adapter's id in -a, or give --adapter.");
      }
      return onHost(sourceFor(address, model));
    }
    Adapter peer = get(address);
    return make(
        CreateAdapterRequest.newBuilder()
            .setModel(peer.getModel())
            .setFabric(peer.getFabric())
            .setHostAddress(
                peer.getHostAddress().isEmpty()
                    ? source
                    : sourceFor(peer.getHostAddress(), peer.getModel())));
  }

  public CreateConnectionRequest.Builder target() {
    var request = CreateConnectionRequest.newBuilder();
    return InetAddresses.isInetAddress(address)
        ? request.setPeerAddress(address)
        : request.setPeer(address);
  }

  /** A roce adapter has its address to itself, so on loopback its client takes the next one. */
  private String sourceFor(String server, String ownModel) throws IOException {
    if (!source.isEmpty()) {
      return source;
    }
    InetAddress peer = InetAddresses.forString(server);
    return ownModel.equals("roce") && peer.isLoopbackAddress()
        ? InetAddresses.increment(peer).getHostAddress()
        : kernelsSourceFor(peer);
  }

  /** Connecting a UDP socket sends nothing, but makes the kernel choose a source address. */
  private static String kernelsSourceFor(InetAddress peer) throws IOException {
    try (var probe = new DatagramSocket()) {
      probe.connect(new InetSocketAddress(peer, 1));
      return probe.getLocalAddress().getHostAddress();
    } catch (SocketException e) {
      throw new IOException(
          "this machine cannot reach %s. Check -a, or give --adapter."
              .formatted(peer.getHostAddress()),
          e);
    }
  }

  private Adapter onHost(String hostAddress) {
    return make(CreateAdapterRequest.newBuilder().setModel(model).setHostAddress(hostAddress));
  }

  private Adapter make(CreateAdapterRequest.Builder request) {
    request.setId(Names.chosenOrNewId("", "rping"));
    Adapter made = session.call(AdapterServiceGrpc.getCreateAdapterMethod(), request.build());
    session.atEnd(
        AdapterServiceGrpc.getDeleteAdapterMethod(),
        DeleteAdapterRequest.newBuilder().setName(made.getName()).setForce(true).build());
    return made;
  }

  private Adapter get(String id) {
    return session.call(
        AdapterServiceGrpc.getGetAdapterMethod(),
        GetAdapterRequest.newBuilder().setName(Names.qualify("adapters", id)).build());
  }
}
