package dev.weft.cm.ib;

import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.ModifyQp;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.ConnectionRecord.IbIds;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Failures;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.tid.Device;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.CmMessage.Drep;
import dev.weft.wire.mad.CmMessage.Dreq;
import dev.weft.wire.mad.CmMessage.Mra;
import dev.weft.wire.mad.CmMessage.Patience;
import dev.weft.wire.mad.CmMessage.QpOffer;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Rep;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmMessage.Rtu;
import dev.weft.wire.mad.CmMessage.Subject;
import dev.weft.wire.mad.CmPath;
import dev.weft.wire.mad.IpCmHeader;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One end of an InfiniBand connection. */
public final class IbEndpoint extends Endpoint implements IbClient.MadReceiver {
  private static final int RESPONSE_TIMEOUT = 18; // About a second.
  private static final int SERVICE_TIMEOUT = 22; // About 17 seconds.
  private static final int MAX_RETRIES = 15;
  private static final int ACK_DELAY = 15;

  private enum Phase {
    /** No message has been sent or received, or the last one has. */
    IDLE,
    /** The REQ is repeated until an answer comes. */
    REQ_SENT,
    /** The REQ waits for the user, or for the QP. */
    REQ_RCVD,
    /** The REP is repeated until the RTU or the first packet comes. */
    REP_SENT,
    /** The REP waits for the QP. */
    REP_RCVD,
    /** Both QPs are ready. */
    ESTABLISHED,
    /** The DREQ is repeated until a DREP, or the peer's own DREQ, comes. */
    DREQ_SENT
  }

  private final Agent agent;
  private Phase phase = Phase.IDLE;
  private IbIds ids = new IbIds(0, 0, 0, 0);
  private long transactionId;
  private @Nullable Req req;

  IbEndpoint(IbClient client, Agent agent, Device device, ConnectionRecord record) {
    super(client, device, record);
    this.agent = agent;
  }

  @Override
  protected void sendRequest(ActEstablish route, int peerAddress, int qpn, byte[] data) {
    AdapterEntry adapter = device.adapter();
    ids = new IbIds(agent.newCommunicationId(record.fields().getTid()), 0, 0, route.getDlid());
    transactionId = Integer.toUnsignedLong(ids.localId());
    var path =
        new CmPath(
            port().getLid(),
            route.getDlid(),
            Gid.linkLocal(port().getGuid()),
            Gid.linkLocal(route.getPeerPortGuid()),
            /* flowLabel= */ 0,
            CmPath.rateCode(route.getRateMbps()),
            /* hopLimit= */ 0,
            route.getServiceLevel(),
            /* subnetLocal= */ true,
            QpSettings.ACK_TIMEOUT);
    req =
        new Req(
            ids.localId(),
            IpCmHeader.serviceId(record.fields().getPeerPort()),
            adapter.getNodeGuid(),
            QpSettings.offer(device.limits(), qpn, agent.newPsn()),
            Req.TRANSPORT_RC,
            new Patience(RESPONSE_TIMEOUT, RESPONSE_TIMEOUT, MAX_RETRIES),
            QpSettings.RETRY_COUNT,
            partition() | Pkey.at(port().getPkeysList(), pkeyIndex()),
            QpSettings.mtuCode(route.getMtu()),
            path,
            new IpCmHeader(route.getLocalPort(), adapter.getIpAddress(), peerAddress).encode(data));
    phase = Phase.REQ_SENT;
    repeat(req, MAX_RETRIES);
  }

  @Override
  protected void sendAccept(int qpn, byte[] data) {
    QpOffer theirs = requireNonNull(req).qp();
    QpOffer ours = QpSettings.answer(device.limits(), qpn, agent.newPsn(), theirs);
    long caGuid = device.adapter().getNodeGuid();
    readyQp(
        ours,
        theirs,
        () -> {
          phase = Phase.REP_SENT;
          repeat(
              new Rep(ids.localId(), ids.remoteId(), caGuid, ours, ACK_DELAY, data), MAX_RETRIES);
        });
  }

  @Override
  protected void sendReject(Reason reason, byte[] data) {
    int code =
        switch (reason) {
          case NO_LISTENER -> Rej.INVALID_SERVICE_ID;
          case NO_RESOURCES -> Rej.NO_RESOURCES;
          case TIMED_OUT -> Rej.TIMEOUT;
          default -> phase == Phase.REQ_SENT ? Rej.TIMEOUT : Rej.CONSUMER_DEFINED;
        };
    Subject subject =
        switch (phase) {
          case REQ_RCVD -> Subject.REQ;
          case REP_RCVD -> Subject.REP;
          default -> Subject.OTHER;
        };
    sendMad(new Rej(ids.localId(), ids.remoteId(), subject, code, data));
    release();
  }

  @Override
  protected void sendClose() {
    phase = Phase.DREQ_SENT;
    flushQp();
    repeat(dreq(), MAX_RETRIES);
  }

  /** InfiniBand has no reset: an abort is a REJ or a DREQ whose answer nobody waits for. */
  @Override
  protected void sendAbort(Reason reason) {
    if (phase == Phase.ESTABLISHED) {
      sendMad(dreq());
    }
    if (record.cameUp()) {
      release();
    } else {
      sendReject(reason, NO_DATA);
    }
  }

  @Override
  protected void resume() {
    ids = requireNonNull(record.ibIds());
    transactionId = Integer.toUnsignedLong(handshakeId());
    phase = Phase.ESTABLISHED;
    if (!isActive()) {
      agent.add(ids.peerLid(), ids.remoteId(), this);
    }
  }

  @Override
  protected void onWaiting() {
    sendMad(new Mra(ids.localId(), ids.remoteId(), Subject.REQ, SERVICE_TIMEOUT));
  }

  @Override
  protected void onFirstPacket() {
    if (phase == Phase.REP_SENT) {
      establish();
    }
  }

  @Override
  protected void onReleased() {
    phase = Phase.IDLE;
    agent.remove(ids.peerLid(), ids.remoteId(), this);
  }

  @Override
  protected int handshakeId() {
    return isActive() ? ids.localId() : ids.remoteId();
  }

  void onReq(ListenEndpoint listener, int tid, int peerLid, long transaction, Req request) {
    req = request;
    transactionId = transaction;
    ids = new IbIds(agent.newCommunicationId(tid), request.localId(), request.qp().qpn(), peerLid);
    agent.add(peerLid, ids.remoteId(), this);
    phase = Phase.REQ_RCVD;
    acceptTid(listener, tid, "REQ");
    requested(IpCmHeader.userData(request.privateData()));
  }

  /** The TID alone does not make a message this end's: it may be for the TID's previous user. */
  @Override
  public void onMad(Mad from, CmMad mad) {
    CmMessage message = mad.message();
    if (message.remoteId() == ids.localId()
        && (phase == Phase.REQ_SENT || message.localId() == ids.remoteId())) {
      receive(mad);
    } else {
      agent.onMad(from, mad);
    }
  }

  void receive(CmMad mad) {
    traceIn(CplCase.RX_MAD, mad.summary());
    switch (mad.message()) {
      case Req _ -> {
        if (phase == Phase.REQ_RCVD) {
          onWaiting();
        }
      }
      case Mra mra -> {
        if (phase == Phase.REQ_SENT) {
          // Each MRA renews the retries, so only the connect's own timeout ends the wait.
          timer.start(
              duration(mra.serviceTimeout()), () -> repeat(requireNonNull(req), MAX_RETRIES));
        }
      }
      case Rep rep -> onRep(rep);
      case Rtu _ -> onFirstPacket();
      case Rej rej -> onRej(rej);
      case Dreq _ -> onDreq(mad.transactionId());
      case Drep _ -> {
        if (phase == Phase.DREQ_SENT) {
          release();
        }
      }
    }
  }

  private void onRep(Rep rep) {
    if (phase == Phase.ESTABLISHED) {
      sendRtu();
    } else if (phase == Phase.REQ_SENT) {
      phase = Phase.REP_RCVD;
      timer.stop();
      ids = new IbIds(ids.localId(), rep.localId(), rep.qp().qpn(), ids.peerLid());
      setPeerData(rep.privateData());
      readyQp(
          requireNonNull(req).qp(),
          rep.qp(),
          () -> {
            sendRtu();
            establish();
          });
    }
  }

  private void onRej(Rej rej) {
    if (phase == Phase.REQ_SENT) {
      setPeerData(rej.privateData());
    }
    if (phase != Phase.DREQ_SENT) {
      blame(endingOf(rej).with("rejectCode", String.valueOf(rej.reason())));
    }
    release();
  }

  private Ending endingOf(Rej rej) {
    String code = " (REJ " + rej.reason() + ").";
    if (phase != Phase.REQ_SENT) {
      return Reason.RESET.because(peer() + " gave up the handshake" + code);
    }
    return switch (rej.reason()) {
      case Rej.INVALID_SERVICE_ID -> Failures.noListener(peer());
      case Rej.CONSUMER_DEFINED ->
          Reason.REJECTED.because(peer() + " rejected the request: its user said no" + code);
      case Rej.NO_RESOURCES ->
          Reason.REJECTED.because(
              peer() + " rejected the request: its backlog is full, or it has no QP left" + code);
      default -> Reason.REJECTED.because(peer() + " rejected the request" + code);
    };
  }

  private void onDreq(long transaction) {
    onFirstPacket(); // The peer was established, so only its RTU was lost.
    if (phase == Phase.ESTABLISHED) {
      flushQp();
    }
    if (record.cameUp()) {
      transactionId = transaction;
      sendMad(new Drep(ids.localId(), ids.remoteId()));
      release();
    }
  }

  private void establish() {
    phase = Phase.ESTABLISHED;
    req = null;
    record.setIbIds(ids);
    established();
  }

  private void readyQp(QpOffer ours, QpOffer theirs, Runnable onReady) {
    int pkeyIndex = pkeyIndex();
    if (pkeyIndex < 0) {
      abort(
          Failures.pkeyViolation(
              "the port of %s has left partition %s"
                  .formatted(device.adapter().getName(), record.fields().getPkey())));
      return;
    }
    Req request = requireNonNull(req);
    QpAttributes receiving =
        QpSettings.readyToReceive(request, ids.peerLid(), pkeyIndex, ours, theirs);
    modifyQp(Qp.State.RTR, receiving, expectQp(() -> {}));
    modifyQp(Qp.State.RTS, QpSettings.readyToSend(request, ours, theirs), expectQp(onReady));
  }

  private void flushQp() {
    modifyQp(Qp.State.ERR, QpAttributes.getDefaultInstance(), ignoreQpReply());
  }

  private void modifyQp(Qp.State state, QpAttributes attributes, long cookie) {
    var modify =
        ModifyQp.newBuilder()
            .setCookie(cookie)
            .setConnection(record.name())
            .setState(state)
            .setAttributes(attributes);
    send(HostMessage.newBuilder().setModifyQp(modify), state.name());
  }

  private void repeat(CmMessage message, int retriesLeft) {
    sendMad(message);
    timer.start(
        duration(RESPONSE_TIMEOUT),
        retriesLeft == 0
            ? () -> abort(Failures.noAnswer(peer()))
            : () -> repeat(message, retriesLeft - 1));
  }

  private void sendRtu() {
    sendMad(new Rtu(ids.localId(), ids.remoteId()));
  }

  private void sendMad(CmMessage message) {
    var mad = new CmMad(transactionId, message);
    var address =
        Mad.newBuilder()
            .setPort(port().getNumber())
            .setLid(ids.peerLid())
            .setPkey(partition())
            .setConnection(record.name());
    send(Agent.datagram(address, mad), mad.summary());
  }

  private int pkeyIndex() {
    return Pkey.indexIn(port().getPkeysList(), partition());
  }

  private Dreq dreq() {
    return new Dreq(ids.localId(), ids.remoteId(), ids.remoteQpn());
  }

  private AdapterEntry.Port port() {
    return device.adapter().getPorts(0);
  }

  private static Duration duration(int timeoutCode) {
    return Duration.ofNanos(4_096L << timeoutCode);
  }
}
