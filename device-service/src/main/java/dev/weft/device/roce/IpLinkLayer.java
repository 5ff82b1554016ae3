package dev.weft.device.roce;

import dev.weft.device.ib.LinkLayer;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.path.Route;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.Errors;
import dev.weft.wire.ethernet.Ipv4Frame;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.ib.RoceFraming;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Ethernet, where a port has no LID and its GID is its IPv4 address. */
final class IpLinkLayer implements LinkLayer {
  /** Null if the adapter's packets cross the fabric. */
  final @Nullable UdpPort socket;

  private final AdapterParts parts;
  private final RoceFraming framing;
  private final Gid gid;

  IpLinkLayer(AdapterParts parts) {
    this.parts = parts;
    gid = Gid.ofIpv4(parts.entry().getIpAddress());
    framing = new RoceFraming(parts.entry().getOnHost());
    socket = parts.entry().getOnHost() ? new UdpPort(parts, framing) : null;
  }

  @Override
  public RoceFraming framing() {
    return framing;
  }

  @Override
  public String addressAttribute() {
    return "dgid";
  }

  @Override
  public void check(AddressVector to) {
    AddressVector.Grh grh = to.grh();
    if (to.isMulticast() || (grh != null && grh.dgid().isIpv4Multicast())) {
      throw Errors.invalid(
          "INVALID_ADDRESS",
          "A roce adapter has no multicast. Send to each peer, or use the model ib.");
    }
    if (grh == null || !grh.dgid().isIpv4()) {
      throw Errors.invalid(
          "INVALID_ADDRESS",
          "RoCE has no LIDs. Give the peer's IPv4 address as dgid, such as ::ffff:198.18.0.1.");
    }
    checkReachable(grh.dgid().ipv4());
  }

  /** Refuses a peer that a real socket may not or cannot send to. */
  void checkReachable(int address) {
    if (socket != null) {
      parts.network().checkAllowed(address);
      socket.open();
    }
  }

  @Override
  public Route route(AddressVector to, int partition) {
    return parts.routes().toAddress(to.port(), grhOf(to).dgid().ipv4(), 0);
  }

  @Override
  public void address(Envelope envelope, AddressVector to, Route route) {
    AddressVector.Grh grh = grhOf(to);
    envelope.global = true;
    envelope.sgid = gid;
    envelope.dgid = grh.dgid();
    envelope.flowLabel = grh.flowLabel();
    // A socket's IP header is the kernel's.
    envelope.trafficClass = socket == null ? grh.trafficClass() : 0;
    envelope.hopLimit = socket == null ? grh.hopLimit() : Ipv4Frame.USUAL_TTL;
  }

  @Override
  public boolean isFor(Envelope envelope, int port) {
    return envelope.dgid.equals(gid);
  }

  @Override
  public boolean isFrom(Envelope envelope, AddressVector peer) {
    return envelope.sgid.equals(grhOf(peer).dgid());
  }

  @Override
  public int senderOf(Envelope envelope) {
    return envelope.sgid.ipv4();
  }

  @Override
  public AddressVector toPeer(int port, int peer) {
    var grh = new AddressVector.Grh(Gid.ofIpv4(peer), 0, 0, Ipv4Frame.USUAL_TTL);
    return new AddressVector(port, 0, OptionalInt.empty(), grh);
  }

  @Override
  public List<Integer> pkeys(int port) {
    return parts.entry().getPorts(0).getPkeysList();
  }

  private static AddressVector.Grh grhOf(AddressVector checked) {
    return Objects.requireNonNull(checked.grh());
  }
}
