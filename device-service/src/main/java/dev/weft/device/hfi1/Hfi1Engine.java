package dev.weft.device.hfi1;

import static dev.weft.wire.ib.TransportPacket.GSI_QPN;

import dev.weft.api.v1.GetHfi1Request;
import dev.weft.api.v1.Hfi1;
import dev.weft.api.v1.Hfi1Options;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.ib.IbEngine;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.packet.ConnectedTransport;
import dev.weft.device.packet.Profile;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.tid.ReceiveContext;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.VerbsHooks;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Page;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.OpaLid;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.TransportPacket;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** An hfi1 and its driver. */
public final class Hfi1Engine extends IbEngine {
  private static final int DEFAULT_PIO_THRESHOLD = 256;
  private static final int MAX_QUERIED_MTU = 4_096;
  private static final int MAX_WAITING_CNPS = 1_024;

  final Chip chip;
  private final Hfi1Options options;
  private final Profile profile;
  private final OpaLinkLayer link;
  private final CongestionControl congestion;
  private final Map<QueuePair, Hfi1Connection> connections = new HashMap<>();
  private final ReceiveContext tidRdma;
  private int waitingCnps;

  // Of the packet that is being received.
  private Envelope arrived = new Envelope();
  private int arrivedAt;

  public Hfi1Engine(AdapterParts parts) {
    Hfi1Options given = parts.entry().getOptions().getHfi1();
    var newChip = new Chip(new ServiceClasses(given.getSlToScList()), new PkeyGuard(parts));
    this(parts, newChip, new OpaLinkLayer(parts, newChip), Hfi1Model.profile(given));
  }

  private Hfi1Engine(AdapterParts parts, Chip chip, OpaLinkLayer link, Profile profile) {
    super(parts, link, profile);
    this.chip = chip;
    this.link = link;
    this.profile = profile;
    options = parts.entry().getOptions().getHfi1();
    congestion = new CongestionControl(options, parts.loop(), parts.routes()::setPacketGap);
    tidRdma =
        new ReceiveContext(
            options.getTidRdma(), parts.verbs().random(), parts.loop()::now, this::hasPlainPath);
    parts.verbs().use(new Hooks());
  }

  public PkeyGuard pkeys() {
    return chip.pkeys;
  }

  public Hfi1 view(GetHfi1Request request) {
    Page<QueuePair> page = parts.verbs().qps().page(request.getPageSize(), request.getPageToken());
    Hfi1.Builder view =
        Hfi1.newBuilder()
            .setPciVendor("0x8086")
            .setPciDevice("0x24f0")
            .setAbiVersion(2)
            .setLinkMtu(Hfi1Model.linkMtu(options))
            .setActiveMtu(Math.min(MAX_QUERIED_MTU, Hfi1Model.linkMtu(options)))
            .addAllSlToSc(chip.classes.view())
            .addAllReceived(chip.received.view())
            .addAllTransmitted(chip.transmitted.view())
            .setSendPath(chip.sent.view())
            .setCongestion(congestion.view())
            .setTidRdma(tidRdma.view())
            .setNextPageToken(page.nextPageToken());
    chip.pkeys.describe(view);
    for (QueuePair qp : page.items()) {
      Hfi1.QpDetail.Builder detail = view.addQpsBuilder().setName(qp.name());
      Hfi1Connection connection = connections.get(qp);
      if (connection != null && !qp.isIdle()) {
        connection.describe(detail);
      }
      tidRdma.negotiationOf(qp).ifPresent(detail::setOpfn);
    }
    return view.build();
  }

  @Override
  public void modify(QueuePair qp, Qp.State target, QpAttributes attributes) {
    boolean resumes = qp.state() == Qp.State.SQD && target == Qp.State.RTS;
    super.modify(
        qp,
        target,
        Hfi1Model.isLowered(attributes.getPathMtu(), profile)
            ? attributes.toBuilder().setPathMtu(profile.maxMtu()).build()
            : attributes);
    if (target == Qp.State.RTR) {
      // Asked for now, so that no completion comes ahead of what its packet adds to a counter.
      ownCable(qp.attributes().getPort()).refresh();
    } else if (resumes) {
      tidRdma.renegotiate(qp);
    }
  }

  @Override
  protected ConnectedTransport newTransport(QueuePair qp, BooleanSupplier migrate) {
    int threshold = options.hasPioThreshold() ? options.getPioThreshold() : DEFAULT_PIO_THRESHOLD;
    ConnectedTransport inner =
        qp.type() == Qp.Type.RC
            ? tidRdma.newTransport(qp, profile, migrate)
            : super.newTransport(qp, migrate);
    var connection = new Hfi1Connection(this, qp, inner, threshold);
    connections.put(qp, connection);
    return connection;
  }

  @Override
  protected boolean intercept(int port, Envelope envelope, TransportPacket packet) {
    arrived = envelope;
    arrivedAt = port;
    if (envelope.fecn || envelope.becn) {
      ownCable(port).countCongestion(envelope.fecn, envelope.becn);
    }
    if (!chip.pkeys.admits(port, packet.pkey())) {
      refusePkey(port, envelope, packet, ownCable(port));
      return true;
    }
    if (envelope.fecn || envelope.becn) {
      noteCongestion(packet);
    }
    return packet.opcode() == Opcode.CNP;
  }

  @Override
  protected void refusePkey(int port, Envelope envelope, TransportPacket packet, Route back) {
    super.refusePkey(port, envelope, packet, back);
    chip.pkeys.refuseToReceive(port, envelope, packet);
  }

  boolean arrivedWithFecn() {
    return arrived.fecn;
  }

  /** Tells the sender of the packet that is being received that it met congestion. */
  void sendCnp(TransportPacket marked, int destQp) {
    if (waitingCnps == MAX_WAITING_CNPS) {
      return;
    }
    waitingCnps++;
    AddressVector to = AddressVector.back(arrivedAt, arrived);
    Route route = link.route(to, Pkey.key(marked.pkey()));
    Outlet.sendOne(
        route,
        out -> {
          waitingCnps--;
          var writer = writer(out, to, route, false);
          var _ = writer.begin(Opcode.CNP, 0, destQp, 0, false);
          writer.finish();
        });
  }

  /** A connected QP answers FECN itself. Multicast names no QP, and so has no effect. */
  private void noteCongestion(TransportPacket packet) {
    QueuePair qp = parts.verbs().qp(packet.destQp());
    if (qp == null ? packet.destQp() != GSI_QPN : qp.isIdle()) {
      return;
    }
    if (arrived.becn) {
      // A 9B header has room for only half of the SLs.
      int sl =
          qp != null && qp.attributes().hasSl() ? qp.attributes().getSl() : arrived.serviceLevel;
      congestion.onBecn(sl, packet.destQp(), arrived.slid);
    }
    if (arrived.fecn && packet.opcode().service() == Opcode.Service.UD) {
      sendCnp(packet, packet.sourceQp());
    }
  }

  /** Says whether a QP's packets are 9B, have no GRH, and go to another port. */
  private boolean hasPlainPath(QueuePair qp) {
    QpAttributes path = qp.attributes();
    int lid = parts.port(path.getPort()).getLid();
    return path.getDgid().isEmpty()
        && lid != 0
        && lid != path.getDlid()
        && !OpaLid.isExtended(lid)
        && !OpaLid.isExtended(path.getDlid());
  }

  private Route ownCable(int port) {
    return parts.routes().toHost(port);
  }

  private final class Hooks implements VerbsHooks {
    private static final int FIRST_KDETH_QPN = 0x80_0000;
    private static final int LAST_KDETH_QPN = 0x81_FFFF;

    @Override
    public boolean reservesQpn(int qpn) {
      return qpn >= FIRST_KDETH_QPN && qpn <= LAST_KDETH_QPN;
    }

    @Override
    public void destroyed(Object object) {
      if (object instanceof QueuePair qp) {
        connections.remove(qp);
      }
    }

    @Override
    public void closed(ApiException why) {
      congestion.stop();
      chip.pkeys.stop();
    }
  }
}
