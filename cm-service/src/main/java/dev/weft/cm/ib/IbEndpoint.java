package dev.weft.cm.ib;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.ModifyQp;
import dev.weft.api.v1.IbOutcome.State;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Failures;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.tid.Device;
import dev.weft.kit.resource.Names;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.CmMessage.Apr;
import dev.weft.wire.mad.CmMessage.Drep;
import dev.weft.wire.mad.CmMessage.Dreq;
import dev.weft.wire.mad.CmMessage.Lap;
import dev.weft.wire.mad.CmMessage.Mra;
import dev.weft.wire.mad.CmMessage.Patience;
import dev.weft.wire.mad.CmMessage.QpOffer;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Rep;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmMessage.Rtu;
import dev.weft.wire.mad.CmMessage.SidrRep;
import dev.weft.wire.mad.CmMessage.SidrReq;
import dev.weft.wire.mad.CmMessage.Subject;
import dev.weft.wire.mad.IpCmHeader;
import dev.weft.wire.mad.PortSpace;
import dev.weft.wire.mad.RejectReason;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One end of an RC or a UC connection. Its states are those of {@link State}. */
final class IbEndpoint extends MadEndpoint {
  private static final int SERVICE_TIMEOUT = 22; // About 17 seconds.
  private static final int ACK_DELAY = 15;

  /** What this end asks for until the two agree, and from then on what they agreed. */
  private IbParameters terms = IbParameters.getDefaultInstance();

  private @Nullable Req req;

  IbEndpoint(IbClient client, Agent agent, Device device, ConnectionRecord record) {
    super(client, agent, device, record);
  }

  void onRequest(ListenEndpoint listener, int tid, Mad from, CmMad mad, Req request) {
    req = request;
    beginPassive(listener, tid, from, mad, request.serviceId());
    terms = QpSettings.askedIn(request);
    ib().setQpType(terms.getQpType()).setPeer(terms);
    ib().getAhBuilder().setSl(request.path().serviceLevel());
    enter(State.REQ_RCVD);
    if (claim(request.caGuid(), request.qp())) {
      requested(IpCmHeader.userData(request.privateData()));
    }
  }

  @Override
  protected void sendRequest(ActEstablish route, int peerAddress, int qpn, byte[] data) {
    long serviceId = PortSpace.TCP.serviceId(record.fields().getPeerPort());
    byte[] privateData = beginActive(route, serviceId, peerAddress, data);
    Qp.Type type = boundQp().getType();
    ib().setQpType(type).setLocalQpn(qpn);
    terms = QpSettings.ofConnect(device.limits(), chosen.toBuilder().setQpType(type).build());
    req =
        new Req(
            localId(),
            serviceId,
            device.adapter().getNodeGuid(),
            offer(qpn),
            type == Qp.Type.UC ? Req.TRANSPORT_UC : Req.TRANSPORT_RC,
            new Patience(terms.getCmTimeout(), terms.getCmTimeout(), terms.getCmRetries()),
            terms.getRetryCount(),
            pkey(),
            QpSettings.mtuCode(route.getMtu()),
            address.path(device.adapter(), route, terms.getAckTimeout()),
            /* alternatePath= */ null,
            privateData);
    enter(State.REQ_SENT);
    repeatReq();
  }

  @Override
  protected void sendAccept(int qpn, byte[] data) {
    Req request = requireNonNull(req);
    ib().setLocalQpn(qpn);
    terms = QpSettings.ofAccept(device.limits(), chosen, ib().getPeer());
    QpOffer ours = offer(qpn);
    long guid = device.adapter().getNodeGuid();
    int failover = request.alternatePath() == null ? 0 : Rep.FAILOVER_UNSUPPORTED;
    var rep = new Rep(localId(), remoteId(), guid, ours, ACK_DELAY, failover, data);
    readyQp(
        ours,
        request.qp(),
        () -> {
          enter(State.REP_SENT);
          repeat(new CmMad(transactionId, rep), answerTime(), terms.getCmRetries());
        });
  }

  @Override
  protected void sendReject(Reason reason, byte[] data) {
    RejectReason why =
        switch (reason) {
          case NO_LISTENER -> RejectReason.INVALID_SERVICE_ID;
          case NO_RESOURCES -> RejectReason.NO_RESOURCES;
          case STALE_CONNECTION -> RejectReason.STALE_CONN;
          default -> awaitsRep() ? RejectReason.TIMEOUT : RejectReason.CONSUMER_DEFINED;
        };
    Subject subject =
        switch (state()) {
          case REQ_RCVD, MRA_REQ_SENT -> Subject.REQ;
          case REP_RCVD, MRA_REP_SENT -> Subject.REP;
          default -> Subject.OTHER;
        };
    // It does not know the peer's id, so Linux finds its end by this GUID.
    byte[] info = awaitsRep() ? Longs.toByteArray(device.adapter().getNodeGuid()) : NO_DATA;
    ib().setRejectReason(why.name());
    sendMad(new Rej(localId(), remoteId(), subject, why.code(), info, data));
    finish(awaitsRtu());
  }

  @Override
  protected void sendClose() {
    enter(State.DREQ_SENT);
    flushQp();
    repeat(dreq(), answerTime(), terms.getCmRetries());
  }

  /**
   * InfiniBand has no reset: an abort is a REJ or a DREQ whose answer the end does not wait for.
   */
  @Override
  protected void sendAbort(Reason reason) {
    if (state() == State.ESTABLISHED) {
      enter(State.DREQ_SENT);
      sendMad(dreq());
    }
    if (state() == State.DREQ_SENT) {
      repeatOnceGone(dreq(), answerTime(), terms.getCmRetries());
    }
    if (record.cameUp()) {
      finish(true);
    } else {
      sendReject(reason, NO_DATA);
    }
  }

  @Override
  protected void resume() {
    address = PeerAddress.of(ib().getAh());
    terms = ib().getAgreed();
    transactionId = Integer.toUnsignedLong(handshakeId());
    agent.remoteQps.put(remoteQp(), this);
    if (!isActive()) {
      agent.passiveEnds.put(remote(), this);
    }
  }

  @Override
  protected void onWaiting() {
    enter(State.MRA_REQ_SENT);
    sendMad(new Mra(localId(), remoteId(), Subject.REQ, SERVICE_TIMEOUT));
  }

  /** A request that waits for its user gets an MRA. */
  @Override
  protected boolean isUnanswered() {
    return state() == State.REQ_SENT;
  }

  @Override
  protected void onFirstPacket() {
    if (awaitsRtu()) {
      establish();
    }
  }

  @Override
  protected void onReleased() {
    super.onReleased();
    agent.remoteQps.remove(remoteQp(), this);
  }

  @Override
  void giveUp() {
    finish(state() == State.DREQ_SENT);
  }

  @Override
  boolean isFromPeer(CmMessage message) {
    return awaitsRep()
        ? message instanceof Rep || message instanceof Rej || message instanceof Mra
        : message.localId() == remoteId();
  }

  @Override
  void handle(CmMad mad) {
    switch (mad.message()) {
      case Req _ -> {
        if (state() == State.MRA_REQ_SENT) {
          onWaiting();
        }
      }
      case Mra mra -> onMra(mra);
      case Rep rep -> onRep(rep);
      case Rtu _ -> onFirstPacket();
      case Rej rej -> onRej(mad.transactionId(), rej);
      case Dreq dreq -> onDreq(mad.transactionId(), dreq);
      case Drep _ -> {
        if (state() == State.DREQ_SENT) {
          finish(true);
        }
      }
      case Lap _ ->
          sendMad(new CmMad(mad.transactionId(), new Apr(localId(), remoteId(), Apr.UNSUPPORTED)));
      case SidrReq _, SidrRep _, Apr _ -> {}
    }
  }

  private void onMra(Mra mra) {
    Duration wait = Timeouts.of(mra.serviceTimeout()).plus(roundTrip());
    if (mra.subject() == Subject.REQ && awaitsRep()) {
      enter(State.MRA_REQ_RCVD);
      // Each one renews the retries, so only the connect's own timeout ends the wait.
      timer.start(wait, this::repeatReq);
    } else if (mra.subject() == Subject.REP && state() == State.REP_SENT) {
      enter(State.MRA_REP_RCVD);
      prolong(wait);
    }
  }

  private void onRep(Rep rep) {
    if (awaitsRep()) {
      timer.stop();
      ib().setRemoteCommId(rep.localId()).setPeer(QpSettings.askedIn(rep.qp()));
      enter(State.REP_RCVD);
      setPeerData(rep.privateData());
      if (claim(rep.caGuid(), rep.qp())) {
        readyQp(
            requireNonNull(req).qp(),
            rep.qp(),
            () -> {
              sendMad(new Rtu(localId(), remoteId()));
              establish();
            });
      }
    } else if (hasRep()) {
      enter(State.MRA_REP_SENT);
      sendMad(new Mra(localId(), remoteId(), Subject.REP, SERVICE_TIMEOUT));
    } else if (state() == State.ESTABLISHED && isActive()) {
      sendMad(new Rtu(localId(), remoteId()));
    }
  }

  private void onRej(long transaction, Rej rej) {
    int mtu = QpSettings.mtuAskedIn(rej);
    if (awaitsRep() && mtu > 0) {
      if (transaction != transactionId) {
        return; // It answers a copy of a REQ whose MTU has been lowered since.
      }
      if (mtu < requireNonNull(req).mtu()) {
        req = req.withMtu(mtu);
        transactionId += 2L << 32; // Apart from its DREQ's.
        repeatReq();
        return;
      }
    }
    if (awaitsRep()) {
      setPeerData(rej.privateData());
    }
    boolean waits = rej.reason() == RejectReason.STALE_CONN.code() || hasRep() || record.cameUp();
    if (state() != State.DREQ_SENT) {
      ib().setRejectReason(RejectReason.nameOf(rej.reason()));
      blame(Refusals.ofRej(peer(), rej.reason(), awaitsRep()));
    }
    finish(waits);
  }

  private void onDreq(long transaction, Dreq dreq) {
    if (dreq.remoteQpn() != ib().getLocalQpn()) {
      return;
    }
    onFirstPacket(); // The peer was established, so only its RTU was lost.
    if (state() == State.ESTABLISHED) {
      flushQp();
    }
    if (record.cameUp()) {
      enter(State.DREQ_RCVD);
      sendMad(new CmMad(transaction, new Drep(localId(), remoteId())));
      finish(true);
    }
  }

  /**
   * Notes the peer's QP. If another end is connected to it, the peer has forgotten that one: it is
   * ended, and this one is refused.
   */
  private boolean claim(long caGuid, QpOffer theirs) {
    ib().setRemoteCaGuid(Names.guid(caGuid)).setRemoteQpn(theirs.qpn()).setRemoteSrq(theirs.srq());
    IbEndpoint stale = agent.remoteQps.putIfAbsent(remoteQp(), this);
    if (stale != null) {
      String old = stale.record.name();
      stale.abort(Reason.STALE_CONNECTION.because("Its peer's QP began another connection."));
      abort(
          Reason.STALE_CONNECTION.because(
              "The peer's QP was still in " + old + ". Connect again."));
    }
    return stale == null;
  }

  private void establish() {
    enter(State.ESTABLISHED);
    req = null;
    established();
  }

  private void finish(boolean timeWait) {
    enter(timeWait ? State.TIMEWAIT : State.IDLE);
    if (timeWait) {
      // An end that never learned its peer's id is told apart by its own.
      var id = remoteId() == 0 ? new Agent.RemoteId(PeerAddress.UNKNOWN, localId()) : remote();
      agent.timeWait.enter(id, record, roundTrip());
    }
    release();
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
    terms = QpSettings.agree(terms, ib().getPeer());
    ib().setAgreed(terms);
    QpAttributes.Builder vector = address.vector(request.path()).setPkeyIndex(pkeyIndex);
    QpAttributes receiving = QpSettings.readyToReceive(vector, terms, request.mtu(), ours, theirs);
    modifyQp(Qp.State.RTR, receiving, expectQp(() -> {}));
    modifyQp(Qp.State.RTS, QpSettings.readyToSend(terms, theirs), expectQp(onReady));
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

  private void repeatReq() {
    var mad = new CmMad(transactionId, requireNonNull(req));
    repeat(mad, answerTime().plus(roundTrip()), terms.getCmRetries());
  }

  private Duration answerTime() {
    return Timeouts.of(terms.getCmTimeout());
  }

  /** The ACK timeout is twice the packet lifetime. */
  private Duration roundTrip() {
    return Timeouts.of(terms.getAckTimeout());
  }

  private boolean awaitsRep() {
    return state() == State.REQ_SENT || state() == State.MRA_REQ_RCVD;
  }

  private boolean hasRep() {
    return state() == State.REP_RCVD || state() == State.MRA_REP_SENT;
  }

  private boolean awaitsRtu() {
    return state() == State.REP_SENT || state() == State.MRA_REP_RCVD;
  }

  private QpOffer offer(int qpn) {
    return QpSettings.offer(terms, qpn, agent.newPsn(), boundQp().getSrq());
  }

  /** A DREQ begins a transaction of its own. */
  private CmMad dreq() {
    long transaction = 1L << 32 | Integer.toUnsignedLong(localId());
    return new CmMad(transaction, new Dreq(localId(), remoteId(), ib().getRemoteQpn()));
  }

  private Agent.RemoteQp remoteQp() {
    return new Agent.RemoteQp(address.dgid(), ib().getRemoteCaGuid(), ib().getRemoteQpn());
  }
}
