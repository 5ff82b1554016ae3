package dev.weft.cm.ib;

import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Listener;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.CmClient;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.Owner;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Rep;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmMessage.SidrRep;
import dev.weft.wire.mad.CmMessage.SidrReq;
import dev.weft.wire.mad.IpCmHeader;
import dev.weft.wire.mad.RejectReason;
import dev.weft.wire.mad.SidrStatus;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Connects InfiniBand adapters. */
public final class IbClient extends CmClient {
  private static final DataLimits LIMITS =
      new DataLimits(IpCmHeader.MAX_USER_DATA, Rep.PRIVATE_LENGTH, Rej.PRIVATE_LENGTH);
  private static final DataLimits SIDR_LIMITS =
      new DataLimits(IpCmHeader.MAX_SIDR_USER_DATA, SidrRep.PRIVATE_LENGTH, SidrRep.PRIVATE_LENGTH);

  private final Registry registry;
  private final Map<Device, Agent> agents = new HashMap<>();

  /** The context that an RX_MAD is routed to. */
  interface MadReceiver {
    void onMad(Mad from, CmMad mad);
  }

  public IbClient(Registry registry, RandomGenerator random) {
    super(registry, random);
    this.registry = registry;
    on(
        CplCase.RX_MAD,
        MadReceiver.class,
        (receiver, message) -> {
          CmMad mad = decode(message.getRxMad());
          if (mad != null) {
            receiver.onMad(message.getRxMad(), mad);
          }
        });
  }

  @Override
  public DataLimits dataLimits(AdapterEntry adapter, Mpa request, Qp.Type type) {
    return type == Qp.Type.UD ? SIDR_LIMITS : LIMITS;
  }

  @Override
  public void checkIb(AdapterEntry adapter, IbParameters chosen) {
    Limits limits = adapter.getModel().getLimits();
    checkDepth("responderResources", chosen.getResponderResources(), limits.getMaxQpRdAtom());
    checkDepth("initiatorDepth", chosen.getInitiatorDepth(), limits.getMaxQpInitRdAtom());
  }

  @Override
  public void checkAddressed(AdapterEntry adapter) {
    if (!PeerAddress.isRoce(adapter) && adapter.getPorts(0).getLid() == 0) {
      throw ApiException.failedPrecondition(
              "PORT_NOT_CONFIGURED",
              "The port of %s has no LID. Start the fabric's subnet manager, and wait for SUBNET UP."
                  .formatted(adapter.getName()))
          .withErrno("ENETDOWN");
    }
  }

  @Override
  public String choosePartition(AdapterEntry adapter, String given) {
    if (PeerAddress.isRoce(adapter) && !given.isEmpty() && Names.parsePkey(given) != Pkey.DEFAULT) {
      return super.choosePartition(adapter, given);
    }
    int atIndex0 = Pkey.key(Pkey.at(adapter.getPorts(0).getPkeysList(), 0));
    int usual = atIndex0 == 0 ? Pkey.DEFAULT : atIndex0;
    return Names.pkey(given.isEmpty() ? usual : Names.parsePkey(given));
  }

  @Override
  public Endpoint newEndpoint(Device device, ConnectionRecord record) {
    return new IbEndpoint(this, agent(device), device, record);
  }

  @Override
  public Endpoint newInitiator(Device device, ConnectionRecord record, Qp.Type type) {
    return type == Qp.Type.UD
        ? new SidrEndpoint(this, agent(device), device, record)
        : newEndpoint(device, record);
  }

  @Override
  protected void add(Device device) {
    if (device.adapter().getModel().getTransport() == Model.Transport.INFINIBAND) {
      var agent = new Agent(device, registry, random);
      agents.put(device, agent);
      device.ownQp1(new Owner(this, agent));
    }
  }

  @Override
  protected void remove(Device device) {
    super.remove(device);
    Agent agent = agents.remove(device);
    if (agent != null) {
      agent.timeWait.clear();
      agent.farewells.clear();
    }
  }

  @Override
  protected void incoming(Device device, ListenEndpoint listener, DeviceMessage message) {
    Mad from = message.getPassAcceptReq().getReq();
    CmMad mad = decode(from);
    Agent agent = agent(device);
    int tid = message.getTid();
    if (mad == null || !listener.isOpen() || !agent.isNew(from, mad)) {
      device.refuseTid(tid);
      if (mad != null) {
        agent.onMad(from, mad);
      }
      return;
    }
    ConnectionRecord record =
        switch (mad.message()) {
          case Req req -> newPassive(device, req.privateData(), req.pkey());
          case SidrReq req -> newPassive(device, req.privateData(), req.pkey());
          default -> null;
        };
    RejectReason objection =
        mad.message() instanceof Req req ? objectionTo(req, listener.view(), from.getMtu()) : null;
    if (record == null || objection != null) {
      device.refuseTid(tid);
      RejectReason reason = objection == null ? RejectReason.CONSUMER_DEFINED : objection;
      agent.refuse(from, mad, reason, SidrStatus.REJECT);
    } else if (mad.message() instanceof Req req) {
      new IbEndpoint(this, agent, device, record).onRequest(listener, tid, from, mad, req);
    } else if (mad.message() instanceof SidrReq req) {
      new SidrEndpoint(this, agent, device, record).onRequest(listener, tid, from, mad, req);
    }
  }

  @Override
  protected boolean refuseForWantOfTid(Device device, PassAcceptReq request) {
    Mad from = request.getReq();
    CmMad mad = decode(from);
    if (mad == null) {
      return false;
    }
    Agent agent = agent(device);
    if (!agent.isNew(from, mad)) {
      agent.onMad(from, mad);
      return false;
    }
    agent.refuse(from, mad, RejectReason.NO_RESOURCES, SidrStatus.NO_QP);
    return true;
  }

  private Agent agent(Device device) {
    return requireNonNull(agents.get(device));
  }

  /** Returns null if the request has no partition, or no IP header that can be read. */
  private @Nullable ConnectionRecord newPassive(Device device, byte[] privateData, int pkey) {
    IpCmHeader ip;
    try {
      ip = IpCmHeader.decode(privateData);
    } catch (ProtocolException e) {
      return null;
    }
    if (Pkey.key(pkey) == 0) {
      return null;
    }
    ConnectionRecord record =
        newRecord(device, "", Connection.Side.PASSIVE, ip.sourceAddress(), ip.sourcePort());
    record.fields().setPkey(Names.pkey(Pkey.key(pkey)));
    return record;
  }

  private static @Nullable RejectReason objectionTo(Req req, Listener listener, int maxMtu) {
    Qp.Type type = QpSettings.typeOf(req);
    Qp.Type wanted = listener.hasIdleTimeout() ? Qp.Type.RC : listener.getIb().getQpType();
    if (type == Qp.Type.TYPE_UNSPECIFIED
        || (wanted != Qp.Type.TYPE_UNSPECIFIED && wanted != type)) {
      return RejectReason.INVALID_TRANSPORT_TYPE;
    }
    return QpSettings.fits(req.mtu(), maxMtu) ? null : RejectReason.INVALID_MTU;
  }

  private static void checkDepth(String field, int depth, int limit) {
    if (depth > limit) {
      throw invalidIb(
          "ib.%s is %d, but this adapter allows at most %d.".formatted(field, depth, limit));
    }
  }

  /** QP 1 drops what it cannot read, as any datagram service may. */
  private static @Nullable CmMad decode(Mad mad) {
    try {
      return CmMad.decode(mad.getData().toByteArray());
    } catch (ProtocolException e) {
      return null;
    }
  }
}
