package dev.weft.cm.ib;

import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.v1.IbOutcome;
import dev.weft.api.v1.IbOutcome.State;
import dev.weft.api.v1.IbParameters;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Failures;
import dev.weft.cm.connection.IbStates;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.tid.Device;
import dev.weft.kit.resource.Names;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.IpCmHeader;
import java.time.Duration;

/** What connections and SIDR share: ids, the peer's address, and messages that are repeated. */
abstract class MadEndpoint extends Endpoint implements IbClient.MadReceiver {
  final Agent agent;
  PeerAddress address = PeerAddress.UNKNOWN;

  /** The user's choices, over its listener's. */
  IbParameters chosen = IbParameters.getDefaultInstance();

  /** That of the handshake. */
  long transactionId;

  private IbParameters ofListener = IbParameters.getDefaultInstance();
  private Runnable onSilence = () -> {};
  private boolean live = true;

  MadEndpoint(IbClient client, Agent agent, Device device, ConnectionRecord record) {
    super(client, device, record);
    this.agent = agent;
    if (!record.fields().hasIb()) {
      ib().setState(State.IDLE);
    }
  }

  /** Takes a message that is this end's. */
  abstract void handle(CmMad mad);

  /** Says whether a message with this end's id is also from this end's peer. */
  abstract boolean isFromPeer(CmMessage message);

  /** The retries have run out. */
  abstract void giveUp();

  @Override
  public final void choose(IbParameters given) {
    chosen = ofListener.toBuilder().mergeFrom(given).build();
  }

  @Override
  protected final void describeQp(BindQp.Builder bind) {
    bind.setType(isActive() ? chosen.getQpType() : ib().getQpType())
        .setPkeyIndex(Math.max(0, pkeyIndex()));
  }

  @Override
  protected final int handshakeId() {
    return isActive() ? localId() : remoteId();
  }

  @Override
  protected void onReleased() {
    live = false;
    agent.passiveEnds.remove(remote(), this);
  }

  /** The TID alone does not make a message this end's: it may be for the TID's previous user. */
  @Override
  public final void onMad(Mad from, CmMad mad) {
    CmMessage message = mad.message();
    if (mad.classVersion() == CmMad.CLASS_VERSION
        && message.remoteId() == localId()
        && isFromPeer(message)) {
      receive(mad);
    } else {
      agent.onMad(from, mad);
    }
  }

  final void receive(CmMad mad) {
    traceIn(CplCase.RX_MAD, mad.summary());
    handle(mad);
  }

  /** Gives an active end its id and its peer. Returns its request's private data. */
  final byte[] beginActive(ActEstablish route, long serviceId, int peerAddress, byte[] data) {
    address = PeerAddress.of(device.adapter(), route);
    ib().setLocalCommId(agent.newCommunicationId(record.fields().getTid()))
        .setServiceId(Names.guid(serviceId))
        .setAh(address.view().setSl(route.getServiceLevel()));
    transactionId = Integer.toUnsignedLong(localId());
    return new IpCmHeader(route.getLocalPort(), device.adapter().getIpAddress(), peerAddress)
        .encode(data);
  }

  /** Starts a passive end on the TID that its request came with. */
  final void beginPassive(ListenEndpoint listener, int tid, Mad from, CmMad mad, long serviceId) {
    address = PeerAddress.of(device.adapter(), from);
    transactionId = mad.transactionId();
    ofListener = listener.view().getIb();
    chosen = ofListener;
    ib().setLocalCommId(agent.newCommunicationId(tid))
        .setRemoteCommId(mad.message().localId())
        .setServiceId(Names.guid(serviceId))
        .setAh(address.view());
    agent.passiveEnds.put(remote(), this);
    acceptTid(listener, tid, mad.summary());
  }

  /** Sends a message now, and again after each wait. */
  final void repeat(CmMad mad, Duration wait, int retries) {
    sendMad(mad);
    onSilence =
        retries > 0
            ? () -> repeat(mad, wait, retries - 1)
            : () -> {
              blame(Failures.noAnswer(peer()));
              giveUp();
            };
    timer.start(wait, onSilence);
  }

  /** Has a message that has been sent repeated after this end has let go. */
  final void repeatOnceGone(CmMad mad, Duration wait, int retries) {
    HostMessage.Builder datagram = Agent.datagram(address.datagram().setPkey(partition()), mad);
    agent.farewells.repeat(localId(), () -> device.send(0, datagram), wait, retries);
  }

  /** Gives the message that is being repeated another wait, from now. */
  final void prolong(Duration wait) {
    timer.start(wait, onSilence);
  }

  final void sendMad(CmMessage message) {
    sendMad(new CmMad(transactionId, message));
  }

  final void sendMad(CmMad mad) {
    Mad.Builder to = address.datagram().setPkey(partition()).setConnection(record.name());
    send(Agent.datagram(to, mad), mad.summary());
  }

  /** An end that has let go acts as IDLE, whatever its record shows. */
  final State state() {
    return live ? IbStates.of(record) : State.IDLE;
  }

  final void enter(State state) {
    IbStates.enter(record, state);
  }

  final IbOutcome.Builder ib() {
    return record.fields().getIbBuilder();
  }

  final int localId() {
    return ib().getLocalCommId();
  }

  final int remoteId() {
    return ib().getRemoteCommId();
  }

  final Agent.RemoteId remote() {
    return new Agent.RemoteId(address, remoteId());
  }

  /** The P_Key for a request, with the membership that the port has. */
  final int pkey() {
    return partition() | Pkey.at(port().getPkeysList(), pkeyIndex());
  }

  final int pkeyIndex() {
    return Pkey.indexIn(port().getPkeysList(), partition());
  }

  private AdapterEntry.Port port() {
    return device.adapter().getPorts(0);
  }
}
