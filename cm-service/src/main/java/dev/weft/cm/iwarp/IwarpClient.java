package dev.weft.cm.iwarp;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.MpaProfile;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.cm.connection.CmClient;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.tid.Device;
import dev.weft.wire.mpa.MpaFrame;
import java.time.Duration;
import java.util.random.RandomGenerator;

/** Connects iWARP adapters. A model whose driver differs has a subclass. */
public class IwarpClient extends CmClient {
  private static final Duration PEER_TIMEOUT = Duration.ofSeconds(60);

  public IwarpClient(Registry registry, RandomGenerator random) {
    super(registry, random);
    Class<IwarpEndpoint> type = IwarpEndpoint.class;
    on(CplCase.RX_DATA, type, (endpoint, message) -> endpoint.onData(message.getRxData()));
    traced(CplCase.PASS_ESTABLISH, type, (_, _) -> {});
    traced(CplCase.TX_DMA_ACK, type, (_, _) -> {});
    traced(CplCase.PEER_CLOSE, type, (endpoint, _) -> endpoint.onPeerClose());
    traced(CplCase.CLOSE_CON_RPL, type, (endpoint, _) -> endpoint.onCloseReply());
    traced(CplCase.ABORT_RPL_RSS, type, (endpoint, _) -> endpoint.onAbortReply());
    traced(
        CplCase.ABORT_REQ_RSS,
        type,
        (endpoint, message) -> endpoint.onPeerAbort(message.getAbortReqRss()));
    traced(
        CplCase.RDMA_TERMINATE,
        type,
        (endpoint, message) -> endpoint.onTerminate(message.getRdmaTerminate()));
  }

  @Override
  public DataLimits dataLimits(AdapterEntry adapter, Mpa request, Qp.Type type) {
    MpaProfile profile = adapter.getModel().getMpa();
    int most =
        MpaChoices.revision(profile, request) == 1
            ? profile.getMaxPrivateData()
            : Math.min(profile.getMaxPrivateData(), MpaFrame.MAX_USER_DATA);
    return new DataLimits(most, most, most);
  }

  @Override
  public void checkMpa(AdapterEntry adapter, Mpa chosen) {
    MpaChoices.check(adapter.getModel(), chosen);
  }

  @Override
  public Endpoint newEndpoint(Device device, ConnectionRecord record) {
    return new IwarpEndpoint(this, device, record);
  }

  /** How long an end waits for the peer's MPA request or FIN. */
  protected Duration peerTimeout(Device device) {
    return PEER_TIMEOUT;
  }

  /** Says whether that also bounds the wait for the MPA reply, whatever the connect allows. */
  protected boolean timesTheReply() {
    return false;
  }

  /** The depths that a QP's user has given it. */
  Mpa depthsChosenFor(Device device, QpAttributes qp) {
    return MpaChoices.of(qp);
  }

  /** Refuses an IRD or an ORD that is past the adapter's limit. */
  protected static void checkDepths(AdapterEntry adapter, Mpa chosen) {
    MpaChoices.checkDepths(adapter.getModel().getLimits(), chosen);
  }

  /** The state of one of its endpoints, by the T3 driver's name. */
  protected static String stateOf(Endpoint endpoint) {
    return ((IwarpEndpoint) endpoint).stateName();
  }

  @Override
  protected void incoming(Device device, ListenEndpoint listener, DeviceMessage message) {
    if (!listener.isOpen()) {
      device.refuseTid(message.getTid());
      return;
    }
    PassAcceptReq syn = message.getPassAcceptReq();
    ConnectionRecord record =
        newRecord(device, "", Connection.Side.PASSIVE, syn.getPeerAddress(), syn.getPeerPort());
    new IwarpEndpoint(this, device, record).onSyn(listener, message.getTid());
  }
}
