package dev.weft.cm.ib;

import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.cm.connection.CmClient;
import dev.weft.cm.connection.ConnectionRecord;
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
import dev.weft.wire.mad.IpCmHeader;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Connects InfiniBand adapters. */
public final class IbClient extends CmClient {
  private static final DataLimits LIMITS =
      new DataLimits(IpCmHeader.MAX_USER_DATA, Rep.PRIVATE_LENGTH, Rej.PRIVATE_LENGTH);

  private final Map<Device, Agent> agents = new HashMap<>();

  /** The context that an RX_MAD is routed to. */
  interface MadReceiver {
    void onMad(Mad from, CmMad mad);
  }

  public IbClient(Registry registry, RandomGenerator random) {
    super(registry, random);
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
  public DataLimits dataLimits(AdapterEntry adapter, Mpa request) {
    return LIMITS;
  }

  @Override
  public void checkAddressed(AdapterEntry adapter) {
    if (adapter.getPorts(0).getLid() == 0) {
      throw ApiException.failedPrecondition(
              "PORT_NOT_CONFIGURED",
              "The port of %s has no LID. Start the fabric's subnet manager, and wait for SUBNET UP."
                  .formatted(adapter.getName()))
          .withErrno("ENETDOWN");
    }
  }

  @Override
  public String choosePartition(AdapterEntry adapter, String given) {
    int atIndex0 = Pkey.key(Pkey.at(adapter.getPorts(0).getPkeysList(), 0));
    int usual = atIndex0 == 0 ? Pkey.DEFAULT : atIndex0;
    return Names.pkey(given.isEmpty() ? usual : Names.parsePkey(given));
  }

  @Override
  public IbEndpoint newEndpoint(Device device, ConnectionRecord record) {
    return new IbEndpoint(this, agent(device), device, record);
  }

  @Override
  protected void add(Device device) {
    if (device.adapter().getModel().getTransport() == Model.Transport.INFINIBAND) {
      var agent = new Agent(device, random);
      agents.put(device, agent);
      device.ownQp1(new Owner(this, agent));
    }
  }

  @Override
  protected void remove(Device device) {
    super.remove(device);
    agents.remove(device);
  }

  @Override
  protected void incoming(Device device, ListenEndpoint listener, DeviceMessage message) {
    Mad from = message.getPassAcceptReq().getReq();
    CmMad mad = decode(from);
    if (mad == null || !(mad.message() instanceof Req req)) {
      device.refuseTid(message.getTid());
      return;
    }
    Agent agent = agent(device);
    IpCmHeader ip = ipHeader(req);
    int objection = objectionTo(req);
    if (!listener.isOpen() || agent.knows(from, req)) {
      device.refuseTid(message.getTid());
      agent.onMad(from, mad);
    } else if (ip == null || objection != 0) {
      device.refuseTid(message.getTid());
      agent.reject(from, mad, ip == null ? Rej.CONSUMER_DEFINED : objection);
    } else {
      ConnectionRecord record =
          newRecord(device, "", Connection.Side.PASSIVE, ip.sourceAddress(), ip.sourcePort());
      record.fields().setPkey(Names.pkey(Pkey.key(req.pkey())));
      newEndpoint(device, record)
          .onReq(listener, message.getTid(), from.getLid(), mad.transactionId(), req);
    }
  }

  @Override
  protected boolean refuseForWantOfTid(Device device, PassAcceptReq request) {
    Mad from = request.getReq();
    CmMad mad = decode(from);
    if (mad == null || !(mad.message() instanceof Req req)) {
      return false;
    }
    Agent agent = agent(device);
    if (agent.knows(from, req)) {
      agent.onMad(from, mad);
      return false;
    }
    agent.reject(from, mad, Rej.NO_RESOURCES);
    return true;
  }

  private Agent agent(Device device) {
    return requireNonNull(agents.get(device));
  }

  /** Returns the reason for a REJ, or 0 if the REQ can be served. */
  private static int objectionTo(Req req) {
    if (req.transport() != Req.TRANSPORT_RC) {
      return Rej.INVALID_TRANSPORT_TYPE;
    }
    if (Pkey.key(req.pkey()) == 0) {
      return Rej.CONSUMER_DEFINED;
    }
    return QpSettings.isMtuCode(req.mtu()) ? 0 : Rej.INVALID_MTU;
  }

  private static @Nullable IpCmHeader ipHeader(Req req) {
    try {
      return IpCmHeader.decode(req.privateData());
    } catch (ProtocolException e) {
      return null;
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
