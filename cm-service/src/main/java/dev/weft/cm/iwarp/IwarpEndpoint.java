package dev.weft.cm.iwarp;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.internal.v1.RdmaTerminate;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Failures;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.tid.Device;
import dev.weft.wire.mpa.MpaFrame;
import dev.weft.wire.mpa.MpaFrame.Kind;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One end of an iWARP connection, with the states of the T3's driver. */
final class IwarpEndpoint extends Endpoint {
  private static final Duration PEER_TIMEOUT = Duration.ofSeconds(60);

  private enum Phase {
    /** There is no stream yet. */
    CONNECTING,
    /** The passive end waits for the MPA request. */
    MPA_REQ_WAIT,
    /** The active end waits for the MPA reply. */
    MPA_REQ_SENT,
    /** The request waits for an accept or a reject. */
    MPA_REQ_RCVD,
    /** The adapter is handing the stream to the QP. */
    RDMA_INIT_SENT,
    /** The QP has the stream. */
    FPDU_MODE,
    /** Our FIN is asked for. It has to go, and the peer's has to come. */
    CLOSING,
    /** Our reset is asked for. */
    ABORTING,
    /** The TID is released. */
    DEAD
  }

  private final Negotiation negotiation;
  // The stream's first events can overtake the answer to RDMA_INIT, which waits for a commit.
  private final List<Runnable> afterInit = new ArrayList<>();
  private Phase phase = Phase.CONNECTING;
  private ByteString received = ByteString.EMPTY;
  private @Nullable MpaFrame request;
  private boolean finSent;
  private boolean finReceived;

  IwarpEndpoint(IwarpClient client, Device device, ConnectionRecord record) {
    super(client, device, record);
    negotiation = Negotiation.of(device.limits());
  }

  @Override
  public void disconnect() {
    if (phase == Phase.RDMA_INIT_SENT) {
      afterInit.add(this::disconnect);
    } else {
      super.disconnect();
    }
  }

  @Override
  protected void sendRequest(ActEstablish route, int peerAddress, int qpn, byte[] data) {
    phase = Phase.MPA_REQ_SENT;
    sendFrame(negotiation.request(data));
  }

  @Override
  protected void sendAccept(int qpn, byte[] data) {
    MpaFrame peerFrame = requireNonNull(request);
    byte[] reply = negotiation.reply(peerFrame, Kind.REPLY, data).encode();
    initRdma(
        negotiation.settle(peerFrame).setLastStreamData(ByteString.copyFrom(reply)),
        nameOf(Kind.REPLY));
  }

  @Override
  protected void sendReject(Reason reason, byte[] data) {
    sendFrame(negotiation.reply(requireNonNull(request), Kind.REJECT, data));
    sendClose();
  }

  @Override
  protected void sendClose() {
    phase = Phase.CLOSING;
    send(HostMessage.newBuilder().setCloseConReq(Device.SIGNAL), "FIN");
    expectPeerTo("close its side");
  }

  @Override
  protected void sendAbort(Reason reason) {
    if (phase != Phase.ABORTING) {
      phase = Phase.ABORTING;
      send(HostMessage.newBuilder().setAbortReq(Device.SIGNAL), "RST");
      timer.start(ADAPTER_TIMEOUT, this::release);
    }
  }

  @Override
  protected void resume() {
    phase = Phase.FPDU_MODE;
  }

  @Override
  protected void onReleased() {
    phase = Phase.DEAD;
  }

  void onSyn(ListenEndpoint listener, int tid) {
    acceptTid(listener, tid, "SYN");
    phase = Phase.MPA_REQ_WAIT;
    expectPeerTo("send an MPA request");
  }

  void onData(ByteString bytes) {
    traceIn(CplCase.RX_DATA, nameOf(isActive() ? Kind.REPLY : Kind.REQUEST));
    send(HostMessage.newBuilder().setRxDataAck(bytes.size()), "");
    if (phase != Phase.MPA_REQ_WAIT && phase != Phase.MPA_REQ_SENT) {
      return;
    }
    received = received.concat(bytes);
    try {
      MpaFrame frame = MpaFrame.decode(received.toByteArray());
      if (frame != null) {
        onFrame(frame);
      }
    } catch (ProtocolException e) {
      abort(
          Reason.PROTOCOL_ERROR.because(
              "The MPA frame from %s cannot be used: %s.".formatted(peer(), e.getMessage())));
    }
  }

  void onPeerClose() {
    finReceived = true;
    switch (phase) {
      case MPA_REQ_WAIT, MPA_REQ_SENT, MPA_REQ_RCVD -> {
        blame(Reason.RESET.because(peer() + " closed the stream during the handshake."));
        sendClose();
      }
      case RDMA_INIT_SENT, FPDU_MODE -> disconnect();
      case CLOSING -> releaseIfClosed();
      case CONNECTING, ABORTING, DEAD -> {}
    }
  }

  void onCloseReply() {
    finSent = true;
    if (phase == Phase.CLOSING) {
      releaseIfClosed();
    }
  }

  void onPeerAbort(Cpl.Status status) {
    send(HostMessage.newBuilder().setAbortRpl(Device.SIGNAL), "");
    if (phase != Phase.ABORTING) {
      blame(
          status == Cpl.Status.CONN_TIMEDOUT
              ? Failures.noAnswer(peer())
              : Reason.RESET.because(peer() + " reset the connection."));
      release();
    }
  }

  void onAbortReply() {
    if (phase == Phase.ABORTING) {
      release();
    }
  }

  void onTerminate(RdmaTerminate terminate) {
    if (phase == Phase.RDMA_INIT_SENT) {
      afterInit.add(() -> onTerminate(terminate));
    } else if (phase == Phase.FPDU_MODE || phase == Phase.CLOSING) {
      String sender = terminate.getSent() ? "This end" : "The peer";
      disconnect();
      blame(Reason.TERMINATED.because(sender + " sent a Terminate: " + terminate.getDescription()));
    }
  }

  private void onFrame(MpaFrame frame) throws ProtocolException {
    received = ByteString.EMPTY;
    if (isActive() == (frame.kind() == Kind.REQUEST)) {
      throw new ProtocolException("an " + nameOf(frame.kind()) + " is out of turn");
    }
    if (isActive()) {
      onReply(frame);
      return;
    }
    timer.stop();
    phase = Phase.MPA_REQ_RCVD;
    request = frame;
    if (frame.markers()) {
      reject(Reason.PROTOCOL_ERROR.because("The peer asks for MPA markers."), NO_DATA);
    } else {
      requested(frame.privateData());
    }
  }

  private void onReply(MpaFrame reply) throws ProtocolException {
    setPeerData(reply.privateData());
    if (reply.kind() == Kind.REJECT) {
      abort(
          Reason.REJECTED.because(
              peer()
                  + " rejected the request: its user said no, its listener was deleted, or it is full."));
    } else {
      negotiation.check(reply);
      initRdma(negotiation.settle(reply), "");
    }
  }

  private void initRdma(RdmaInit.Builder init, String detail) {
    phase = Phase.RDMA_INIT_SENT;
    init.setCookie(
        expectQp(
            () -> {
              phase = Phase.FPDU_MODE;
              established();
              afterInit.forEach(Runnable::run);
            }));
    send(HostMessage.newBuilder().setRdmaInit(init), detail);
  }

  private void releaseIfClosed() {
    if (finSent && finReceived) {
      release();
    }
  }

  private void expectPeerTo(String action) {
    timer.start(
        PEER_TIMEOUT,
        () -> abort(Reason.TIMED_OUT.because(peer() + " did not " + action + " in time.")));
  }

  private void sendFrame(MpaFrame frame) {
    send(
        HostMessage.newBuilder().setTxData(ByteString.copyFrom(frame.encode())),
        nameOf(frame.kind()));
  }

  private static String nameOf(Kind kind) {
    return switch (kind) {
      case REQUEST -> "MPA request";
      case REPLY -> "MPA reply";
      case REJECT -> "MPA reject";
    };
  }
}
