package dev.weft.cm.ib;

import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.v1.IbOutcome.State;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.tid.Device;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.CmMessage.SidrRep;
import dev.weft.wire.mad.CmMessage.SidrReq;
import dev.weft.wire.mad.IpCmHeader;
import dev.weft.wire.mad.PortSpace;
import dev.weft.wire.mad.SidrStatus;
import java.time.Duration;

/** One end of a service id resolution. Nothing is connected, so it is over with the SIDR_REP. */
final class SidrEndpoint extends MadEndpoint {
  /** Longer than the longest wait between repeats. No message says that an asker has given up. */
  private static final Duration ASKER_SILENCE = Duration.ofMinutes(3);

  private long serviceId;

  SidrEndpoint(IbClient client, Agent agent, Device device, ConnectionRecord record) {
    super(client, agent, device, record);
    ib().setQpType(Qp.Type.UD);
  }

  void onRequest(ListenEndpoint listener, int tid, Mad from, CmMad mad, SidrReq request) {
    serviceId = request.serviceId();
    beginPassive(listener, tid, from, mad, serviceId);
    enter(State.SIDR_REQ_RCVD);
    requested(IpCmHeader.userData(request.privateData()));
  }

  @Override
  protected void sendRequest(ActEstablish route, int peerAddress, int qpn, byte[] data) {
    serviceId = PortSpace.UDP.serviceId(record.fields().getPeerPort());
    byte[] privateData = beginActive(route, serviceId, peerAddress, data);
    IbParameters ours = QpSettings.ofConnect(device.limits(), chosen);
    enter(State.SIDR_REQ_SENT);
    repeat(
        new CmMad(transactionId, new SidrReq(localId(), pkey(), serviceId, privateData)),
        Timeouts.of(ours.getCmTimeout()),
        ours.getCmRetries());
  }

  @Override
  protected void sendAccept(int qpn, byte[] data) {
    ib().setLocalQpn(qpn);
    int qkey = qpAttributes().getQkey();
    sendMad(new SidrRep(remoteId(), SidrStatus.SUCCESS.code(), qpn, serviceId, qkey, data));
    blame(Reason.RESOLVED.because("%s was told of QP %d.".formatted(peer(), qpn)));
    release();
  }

  @Override
  protected void sendReject(Reason reason, byte[] data) {
    SidrStatus status =
        switch (reason) {
          case NO_LISTENER -> SidrStatus.UNSUPPORTED;
          case NO_RESOURCES -> SidrStatus.NO_QP;
          default -> SidrStatus.REJECT;
        };
    ib().setRejectReason(status.name());
    sendMad(new SidrRep(remoteId(), status.code(), 0, serviceId, 0, data));
    release();
  }

  @Override
  protected void sendAbort(Reason reason) {
    if (isActive()) {
      release();
    } else {
      sendReject(reason, NO_DATA);
    }
  }

  @Override
  protected void sendClose() {
    throw new IllegalStateException("a resolution is never established");
  }

  @Override
  protected void resume() {
    throw new IllegalStateException("a resolution is never established");
  }

  @Override
  protected void onWaiting() {
    timer.start(
        ASKER_SILENCE, () -> abort(Reason.TIMED_OUT.because(peer() + " has stopped asking.")));
  }

  @Override
  boolean isFromPeer(CmMessage message) {
    return message instanceof SidrRep;
  }

  @Override
  void handle(CmMad mad) {
    if (mad.message() instanceof SidrReq && awaitsUser()) {
      onWaiting();
    } else if (mad.message() instanceof SidrRep rep && state() == State.SIDR_REQ_SENT) {
      setPeerData(rep.privateData());
      if (rep.status() == SidrStatus.SUCCESS.code()) {
        ib().setRemoteQpn(rep.qpn()).setRemoteQkey(rep.qkey());
        blame(Reason.RESOLVED.because("QP %d serves %s.".formatted(rep.qpn(), peer())));
      } else {
        ib().setRejectReason(SidrStatus.nameOf(rep.status()));
        blame(Refusals.ofSidr(peer(), rep.status()));
      }
      release();
    }
  }

  @Override
  void giveUp() {
    release();
  }
}
