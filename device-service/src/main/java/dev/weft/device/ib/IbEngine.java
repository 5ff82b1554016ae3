package dev.weft.device.ib;

import static dev.weft.wire.ib.TransportPacket.GSI_QKEY;
import static dev.weft.wire.ib.TransportPacket.GSI_QPN;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.v1.CreateAhRequest;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.carrier.Burst;
import dev.weft.device.meters.Drop;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Endpoint;
import dev.weft.device.offload.Engine;
import dev.weft.device.packet.ConnectedTransport;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Profile;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.unreliable.UcTransport;
import dev.weft.device.verbs.AddressHandle;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QpAttributeChecks;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Flaw;
import dev.weft.wire.ib.LrhFraming;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.MadHeader;
import dev.weft.wire.mad.PortSpace;
import java.net.ProtocolException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A channel adapter: RC, UC and UD QPs, and QP 1 for the connection manager's datagrams. */
public class IbEngine extends Engine {
  private static final int NO_TID = 0xFF_FFFF;

  final LinkLayer link;
  final Profile profile;
  private final PacketWriter writer;
  private final TransportPacket inbound = new TransportPacket();
  private final Envelope envelope = new Envelope();
  private final CmDrops cmDrops = new CmDrops();
  private int gsiPsn;

  public IbEngine(AdapterParts parts) {
    this(parts, new LidLinkLayer(parts, new LrhFraming()), Profile.STANDARD);
  }

  protected IbEngine(AdapterParts parts, LinkLayer link, Profile profile) {
    super(parts);
    this.link = link;
    this.profile = profile;
    writer = new PacketWriter(link.framing(), profile.psn());
  }

  @Override
  public void receive(int port, byte[] bytes, int start, int length) {
    Flaw flaw = link.framing().parse(bytes, start, length, envelope, inbound);
    if (flaw != null) {
      parts.meters().dropped(dropFor(flaw));
    } else if (!intercept(port, envelope, inbound)) {
      dispatch(port);
    }
  }

  /** Sees each intact packet before any QP does. Says whether that is the end of it. */
  protected boolean intercept(int port, Envelope envelope, TransportPacket packet) {
    return false;
  }

  /** Counts a packet whose P_Key was refused, at the port that the way back starts from. */
  protected void refusePkey(int port, Envelope envelope, TransportPacket packet, Route back) {
    back.countForeignPkey();
  }

  /**
   * Makes the transport of an RC or UC QP that has the attributes of RTR.
   *
   * @param migrate moves the QP to its alternate path, and says whether there was one
   */
  protected ConnectedTransport newTransport(QueuePair qp, BooleanSupplier migrate) {
    return qp.type() == Qp.Type.RC
        ? new RcTransport(qp, profile, migrate)
        : new UcTransport(qp, profile);
  }

  private void dispatch(int port) {
    if (inbound.destQp() == GSI_QPN) {
      if (!passUpMad(port)) {
        parts.meters().dropped(Drop.BAD_MAD);
      }
    } else if (!deliver(port)) {
      parts.meters().dropped(Drop.NO_QP);
    }
  }

  @Override
  public void modify(QueuePair qp, State target, QpAttributes attributes) {
    QpChange change = QpChange.of(this, qp, target, attributes);
    if (target == State.RESET) {
      bindings().withdraw(qp);
      qp.reset();
      return;
    }
    if (target == State.ERR) {
      qp.fail("It was moved to ERR with :modify.");
      return;
    }
    qp.set(change.kept());
    qp.enter(target);
    if (target == State.RTR) {
      qp.attach(
          qp.type() == Qp.Type.UD
              ? new DatagramDriver(this, qp)
              : new ConnectedDriver(this, parts.loop(), qp, change.partition()));
    }
    if (qp.transport() instanceof Driver driver) {
      driver.follow(change);
      driver.doorbell();
    }
  }

  public final AddressHandle createAh(CreateAhRequest request) {
    int port = request.getPort() == 0 ? parts.firstPort() : request.getPort();
    QpChange.checkPort("port", port, ports());
    return parts
        .verbs()
        .datagrams()
        .createAh(request.toBuilder().setPort(port).build(), link::check);
  }

  @Override
  public void checkSend(QueuePair qp, WorkRequest request) {
    if (qp.state() == State.ERR || qp.state() == State.SQE) {
      return;
    }
    if (qp.isIdle() || qp.state() == State.RTR) {
      throw Errors.wrongState(
          "%s is in %s, and takes sends from RTS on. Connect it first."
              .formatted(qp.name(), qp.state()));
    }
    QpAttributeChecks.checkCanRead(qp, request);
    AddressVector to = request.destination();
    if (to != null && to.port() != qp.attributes().getPort()) {
      throw Errors.invalid(
          "INVALID_AH",
          "ah is for port %d, but the QP is on port %d. Make one for that port."
              .formatted(to.port(), qp.attributes().getPort()));
    }
    Errors.checkSges(request.check(qp.memory()));
  }

  /** A connection lasts until its DREQ, even if its QP is draining or has failed. */
  @Override
  protected boolean isConnected(QueuePair qp) {
    return !qp.isIdle() && qp.state() != State.RTR;
  }

  @Override
  public void checkReceive(QueuePair qp) {
    if (qp.state() == State.RESET) {
      throw Errors.wrongState(
          qp.name()
              + " is in RESET, and takes receives from INIT on. Connect or :modify it first.");
    }
  }

  @Override
  protected QpAttributes initAttributes() {
    return QpAttributes.newBuilder().setPkeyIndex(0).setPort(parts.firstPort()).build();
  }

  @Override
  protected Endpoint newEndpoint(int tid, int localPort, ActOpenReq request, Route route) {
    return new Endpoint(this, tid) {
      @Override
      protected int fitMtu(int pathMtu) {
        return Math.min(pathMtu, profile.maxMtu());
      }

      @Override
      protected int fitServiceLevel(int pathLevel) {
        return link.levelForData(pathLevel);
      }
    };
  }

  @Override
  public void onFaults(List<Fault> faults) {
    cmDrops.follow(faults);
  }

  @Override
  protected void sendMad(Mad mad) {
    ByteString data = mad.getData();
    if (data.size() != MadHeader.MAD_LENGTH) {
      parts.meters().dropped(Drop.BAD_MAD);
      return;
    }
    if (!cmDrops.isEmpty() && cmDrops.drops(data.toByteArray())) {
      parts.meters().dropped(Drop.FAULT);
      return;
    }
    AddressVector to = link.toPeer(mad.getPort(), mad.getLid());
    Route route = link.route(to, mad.getPkey());
    Outlet.sendOne(
        route,
        out -> {
          TransportPacket packet =
              writer(out, to, route, true)
                  .begin(Opcode.UD_SEND_ONLY, data.size(), GSI_QPN, gsiPsn++, false)
                  .deth(GSI_QKEY, GSI_QPN);
          data.copyTo(packet.bytes(), packet.payloadOffset());
          writer.finish();
          if (route.violatesPartition()) {
            reportViolation(mad.getConnection(), route);
          }
        });
  }

  /** Readies the adapter's writer for one sender's turn on a current route. */
  protected final PacketWriter writer(Burst out, AddressVector to, Route route, boolean migrated) {
    link.address(writer.open(out, route.path().getPkey(), migrated), to, route);
    return writer;
  }

  /** Tells a connection, if there is one, that its partition refused a packet. */
  void reportViolation(String connection, Route route) {
    if (!connection.isEmpty()) {
      QpEvent.Builder event =
          QpEvent.newBuilder()
              .setConnection(connection)
              .setKind(QpEvent.Kind.PKEY_VIOLATION)
              .setViolation(route.path().getViolation());
      tellHost(0, DeviceMessage.newBuilder().setQpEvent(event));
    }
  }

  Limits limits() {
    return parts.verbs().limits();
  }

  List<AdapterEntry.Port> ports() {
    return parts.ports();
  }

  /** Says whether any QP had a use for the packet. */
  private boolean deliver(int port) {
    if (inbound.destQp() != TransportPacket.MULTICAST_QPN) {
      return link.isFor(envelope, port) && deliver(port, parts.verbs().qp(inbound.destQp()));
    }
    boolean taken = false;
    if (envelope.global) {
      for (QueuePair qp : parts.verbs().datagrams().attachedTo(envelope.dgid)) {
        taken |= deliver(port, qp);
      }
    }
    return taken;
  }

  private boolean deliver(int port, @Nullable QueuePair qp) {
    return qp != null
        && qp.transport() instanceof Driver driver
        && driver.receive(port, envelope, inbound);
  }

  /** Says whether the datagram was one that the host could be given. */
  private boolean passUpMad(int port) {
    if (inbound.opcode() != Opcode.UD_SEND_ONLY
        || !link.isFor(envelope, port)
        || inbound.qkey() != GSI_QKEY
        || inbound.payloadLength() != MadHeader.MAD_LENGTH
        || parts.host().session() == null) {
      return false;
    }
    ByteString data =
        ByteString.copyFrom(inbound.bytes(), inbound.payloadOffset(), MadHeader.MAD_LENGTH);
    Mad mad =
        Mad.newBuilder()
            .setPort(port)
            .setLid(link.senderOf(envelope))
            .setMtu(profile.maxMtu())
            .setPkey(Pkey.key(inbound.pkey()))
            .setData(data)
            .build();
    CmMessage message;
    try {
      message = CmMad.decode(data.toByteArray()).message();
    } catch (ProtocolException e) {
      return false;
    }
    int wanted =
        switch (message) {
          case CmMessage.Req req -> PortSpace.TCP.keyOf(req.serviceId());
          case CmMessage.SidrReq req -> PortSpace.UDP.keyOf(req.serviceId());
          default -> -1;
        };
    if (isListening(wanted)) {
      return offer(
          wanted, PassAcceptReq.newBuilder().setReq(mad), free -> new Endpoint(this, free));
    }
    int tid = message.remoteId() == 0 ? NO_TID : message.remoteId() & 0xFFFF;
    tellHost(tid, DeviceMessage.newBuilder().setRxMad(mad));
    return true;
  }

  private static Drop dropFor(Flaw flaw) {
    return switch (flaw) {
      case BAD_LENGTH -> Drop.BAD_LENGTH;
      case BAD_VCRC -> Drop.BAD_VCRC;
      case BAD_ICRC -> Drop.BAD_ICRC;
      case UNSUPPORTED -> Drop.UNSUPPORTED;
    };
  }
}
