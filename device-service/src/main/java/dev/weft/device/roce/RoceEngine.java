package dev.weft.device.roce;

import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Model;
import dev.weft.device.ib.IbEngine;
import dev.weft.device.meters.Drop;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Endpoint;
import dev.weft.device.offload.GenericModels;
import dev.weft.device.packet.Profile;
import dev.weft.device.path.Route;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.ethernet.Ipv4Frame;

/** A channel adapter on Ethernet. */
public final class RoceEngine extends IbEngine {
  private final IpLinkLayer link;
  private final int maxMtu;

  public RoceEngine(AdapterParts parts) {
    this(parts, new IpLinkLayer(parts));
  }

  private RoceEngine(AdapterParts parts, IpLinkLayer link) {
    this(parts, link, link.socket == null ? Profile.STANDARD : link.socket.profile());
  }

  private RoceEngine(AdapterParts parts, IpLinkLayer link, Profile profile) {
    super(parts, link, profile);
    this.link = link;
    maxMtu = profile.maxMtu();
    parts.routes().carryFrames(Ipv4Frame::withFcs);
  }

  public static Model.Builder describe() {
    Model.Builder model =
        GenericModels.ib()
            .setDescription("A RoCEv2 adapter that follows the standard, over IPv4.")
            .setLinkLayer(Fabric.LinkLayer.ETHERNET);
    model.getLimitsBuilder().clearMaxMcastGrp().clearMaxMcastQpAttach();
    return model;
  }

  @Override
  public void receive(int port, byte[] bytes, int start, int length) {
    if (Ipv4Frame.failsFcs(bytes, start, length)) {
      parts.meters().dropped(Drop.BAD_FCS);
    } else {
      super.receive(port, bytes, start, length);
    }
  }

  @Override
  public void close() {
    if (link.socket != null) {
      link.socket.close();
    }
  }

  /** Every listener is reached through the one socket. */
  @Override
  protected void bindPort(int port) {
    if (link.socket != null) {
      link.socket.open();
    }
  }

  @Override
  protected Endpoint newEndpoint(int tid, int localPort, ActOpenReq request, Route unused) {
    int peer = request.getPeerAddress();
    return new Endpoint(this, tid) {
      @Override
      protected void connect(Route route) {
        try {
          link.checkReachable(peer);
        } catch (ApiException refusal) {
          openFailed(this, refusal);
          return;
        }
        opened(
            this,
            ActEstablish.newBuilder()
                .setDlid(peer)
                .setMtu(maxMtu)
                .setRateMbps(route.path().getRateMbps()));
      }
    };
  }
}
