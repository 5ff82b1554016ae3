package dev.weft.cm.iwarp;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.internal.v1.RdmaTerminate;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.MpaOutcome.Terms;
import dev.weft.api.v1.MpaProfile;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Failures;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.tid.Device;
import dev.weft.wire.iwarp.Terminate;
import dev.weft.wire.mpa.MpaFrame;
import dev.weft.wire.mpa.MpaFrame.Kind;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One end of an iWARP connection, with the states of the T3's driver. */
final class IwarpEndpoint extends Endpoint {
  private static final Duration FALLBACK_PERIOD = Duration.ofSeconds(10);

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

  // The stream's first events can overtake the answer to RDMA_INIT, which waits for a commit.
  private final List<Runnable> afterInit = new ArrayList<>();
  private final IwarpClient client;
  private Phase phase = Phase.CONNECTING;
  private ByteString received = ByteString.EMPTY;
  private @Nullable MpaFrame request;
  private Mpa listenersChoices = Mpa.getDefaultInstance();
  private Mpa chosen = Mpa.getDefaultInstance();

  /** Connects again with revision 1, for as long as a hang-up could mean that the peer needs it. */
  private @Nullable Runnable fallback;

  private boolean finSent;
  private boolean finReceived;

  IwarpEndpoint(IwarpClient client, Device device, ConnectionRecord record) {
    super(client, device, record);
    this.client = client;
  }

  @Override
  public void choose(Mpa chosen) {
    this.chosen = chosen;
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
    Negotiation negotiation = negotiation();
    sendFrame(negotiation.request(data));
    if (negotiation.canFallBack()) {
      fallback = () -> reconnect(peerAddress, data);
      timer.start(FALLBACK_PERIOD, () -> fallback = null);
    } else if (client.timesTheReply()) {
      expectPeerTo("send an MPA reply");
    }
  }

  @Override
  protected void sendAccept(int qpn, byte[] data) {
    MpaFrame peerFrame = requireNonNull(request);
    Negotiation negotiation = negotiation();
    byte[] reply = negotiation.reply(peerFrame, Kind.REPLY, data).encode();
    initRdma(negotiation.settle(peerFrame), reply);
  }

  @Override
  protected void sendReject(Reason reason, byte[] data) {
    sendFrame(
        negotiation()
            .reply(
                requireNonNull(request),
                Kind.REJECT,
                profile().getDropsRejectData() ? NO_DATA : data));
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

  String stateName() {
    return switch (phase) {
      case RDMA_INIT_SENT -> isActive() ? "MPA_REQ_SENT" : "MPA_REP_SENT";
      case CLOSING -> finSent || finReceived ? "MORIBUND" : "CLOSING";
      default -> phase.name();
    };
  }

  void onSyn(ListenEndpoint listener, int tid) {
    listenersChoices = listener.view().getMpa();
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
    fallback = null;
    received = received.concat(bytes);
    try {
      MpaFrame frame = MpaFrame.decode(received.toByteArray());
      if (frame != null) {
        onFrame(frame);
      } else if (profile().getNeedsWholeFrames()) {
        throw new ProtocolException("it came in pieces, and this adapter needs it whole");
      }
    } catch (ProtocolException e) {
      abort(
          Reason.PROTOCOL_ERROR.because(
              "The MPA frame from %s cannot be used: %s.".formatted(peer(), e.getMessage())));
    }
  }

  void onPeerClose() {
    if (fallBack()) {
      return;
    }
    finReceived = true;
    switch (phase) {
      case MPA_REQ_WAIT, MPA_REQ_SENT, MPA_REQ_RCVD -> {
        blame(Failures.hungUp(peer()));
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
    if (phase != Phase.ABORTING && (status == Cpl.Status.CONN_TIMEDOUT || !fallBack())) {
      blame(
          status == Cpl.Status.CONN_TIMEDOUT
              ? timedOut()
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
    negotiation().check(frame);
    record.fields().getMpaBuilder().setPeer(Negotiation.view(frame));
    if (isActive()) {
      onReply(frame);
      return;
    }
    timer.stop();
    phase = Phase.MPA_REQ_RCVD;
    request = frame;
    if (negotiation().lacksRtr(frame)) {
      reject(
          Reason.PROTOCOL_ERROR.because("The peer offers no RTR that this adapter can use."),
          NO_DATA);
    } else {
      requested(frame.privateData());
    }
  }

  private void onReply(MpaFrame reply) {
    timer.stop();
    boolean rejected = reply.kind() == Kind.REJECT;
    setPeerData(rejected && profile().getDropsRejectData() ? NO_DATA : reply.privateData());
    if (rejected) {
      abort(
          Reason.REJECTED.because(
              peer()
                  + " rejected the request: its user said no, its listener was deleted or is full, or it cannot meet the MPA terms."));
      return;
    }
    Negotiation negotiation = negotiation();
    Terms terms = negotiation.settle(reply);
    Negotiation.Impasse impasse = negotiation.impasse(reply);
    if (impasse == null) {
      initRdma(terms, NO_DATA);
      return;
    }
    blame(
        Reason.PROTOCOL_ERROR.because(
            "The MPA reply from %s cannot be used: %s.".formatted(peer(), impasse.words())));
    sendBytes(
        Terminate.firstFpdu(impasse.cause(), terms.getCrc(), terms.getSendMarkers()), "Terminate");
    sendClose();
  }

  /** A peer that lacks revision 2 hangs up on it. One that has admitted the request does not. */
  private boolean fallBack() {
    Runnable reconnect = fallback;
    if (reconnect == null || phase != Phase.MPA_REQ_SENT || record.peer() != null) {
      return false;
    }
    fallback = null;
    timer.stop();
    phase = Phase.CONNECTING;
    chosen = chosen.toBuilder().setRevision(1).build();
    reconnect.run();
    return true;
  }

  private Ending timedOut() {
    return device.adapter().getOnHost() ? Failures.stalled(peer()) : Failures.noAnswer(peer());
  }

  private MpaProfile profile() {
    return device.adapter().getModel().getMpa();
  }

  /** The call's choices come first, then the QP's depths, then the listener's choices. */
  Negotiation negotiation() {
    Mpa standing =
        MpaChoices.over(client.depthsChosenFor(device, qpAttributes()), listenersChoices);
    return new Negotiation(device.adapter().getModel(), MpaChoices.over(chosen, standing));
  }

  private void initRdma(Terms terms, byte[] reply) {
    phase = Phase.RDMA_INIT_SENT;
    record.fields().getMpaBuilder().setAgreed(terms);
    var init =
        RdmaInit.newBuilder()
            .setInitiator(isActive())
            .setCrc(terms.getCrc())
            .setSendMarkers(terms.getSendMarkers())
            .setReceiveMarkers(terms.getReceiveMarkers())
            .setRtr(terms.getRtr())
            .setIrd(terms.getIrd())
            .setOrd(terms.getOrd())
            .setSendFirst(terms.getSendFirst())
            .setLastStreamData(ByteString.copyFrom(reply));
    init.setCookie(
        expectQp(
            () -> {
              phase = Phase.FPDU_MODE;
              established();
              afterInit.forEach(Runnable::run);
            }));
    send(HostMessage.newBuilder().setRdmaInit(init), isActive() ? "" : nameOf(Kind.REPLY));
  }

  private void releaseIfClosed() {
    if (finSent && finReceived) {
      release();
    }
  }

  private void expectPeerTo(String action) {
    timer.start(
        client.peerTimeout(device),
        () -> abort(Reason.TIMED_OUT.because(peer() + " did not " + action + " in time.")));
  }

  private void sendFrame(MpaFrame frame) {
    sendBytes(frame.encode(), nameOf(frame.kind()));
  }

  private void sendBytes(byte[] bytes, String detail) {
    send(HostMessage.newBuilder().setTxData(ByteString.copyFrom(bytes)), detail);
  }

  private static String nameOf(Kind kind) {
    return switch (kind) {
      case REQUEST -> "MPA request";
      case REPLY -> "MPA reply";
      case REJECT -> "MPA reject";
    };
  }
}
