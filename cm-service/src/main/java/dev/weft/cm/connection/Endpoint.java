package dev.weft.cm.connection;

import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.PassAcceptRpl;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.internal.v1.QpRpl;
import dev.weft.api.v1.CmEvent;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.Connection.State;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.QpAttributes;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.Owner;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The life cycle of one end of a connection. It says when the end takes and gives back its TID, its
 * QP and its place in a backlog; a subclass speaks the transport's handshakes in between.
 */
public abstract class Endpoint {
  protected static final byte[] NO_DATA = {};

  /** How long an adapter may take over a message that involves no peer. */
  protected static final Duration ADAPTER_TIMEOUT = Duration.ofSeconds(10);

  private static final Ending DISCONNECTED =
      Reason.DISCONNECTED.because("It was closed in an orderly way.");

  protected final Device device;
  protected final ConnectionRecord record;

  /** For the step of the protocol that is under way. */
  protected final Timers.Timer timer;

  private final CmClient client;
  private final Registry registry;
  private final Messenger messenger;
  private final TidBinding tids;
  private final QpBinding binding;
  private final Pairing pairing;
  private final Timers.Timer connectTimer;
  private @Nullable ListenEndpoint listener;
  private Consumer<ActEstablish> whenOpened = _ -> {};
  private boolean released;

  protected Endpoint(CmClient client, Device device, ConnectionRecord record) {
    this.device = device;
    this.record = record;
    this.client = client;
    registry = client.registry;
    var owner = new Owner(client, this);
    messenger = client.newMessenger(device, record);
    tids = new TidBinding(messenger, owner);
    binding = new QpBinding(messenger, owner);
    pairing = new Pairing(registry, device, record);
    timer = registry.timers().newTimer();
    connectTimer = registry.timers().newTimer();
    record.endpoint = this;
  }

  /** Starts the handshake of an active end, which has its TID and its QP. */
  protected abstract void sendRequest(ActEstablish route, int peerAddress, int qpn, byte[] data);

  /** Answers the peer's request with a yes. The end has its QP. */
  protected abstract void sendAccept(int qpn, byte[] data);

  /** Answers the peer's request with a no, and goes on to {@link #release}. */
  protected abstract void sendReject(Reason reason, byte[] data);

  /** Starts the orderly close of an established end, which leads to {@link #release}. */
  protected abstract void sendClose();

  /** Tells the peer that it is over, in any state with a TID, and goes on to {@link #release}. */
  protected abstract void sendAbort(Reason reason);

  /** Takes up an established connection from an earlier stream. */
  protected abstract void resume();

  /** Takes the user's MPA choices, ahead of a connect or an accept. */
  public void choose(Mpa chosen) {}

  /** Takes the user's choices for the InfiniBand CM, in the same way. */
  public void choose(IbParameters chosen) {}

  /** Says what kind of QP it needs. */
  protected void describeQp(BindQp.Builder bind) {}

  /** The request will wait for the user. */
  protected void onWaiting() {}

  /** Says whether the peer would have answered by now, even with its user yet to accept. */
  protected boolean isUnanswered() {
    return false;
  }

  /** The QP has received its first request. */
  protected void onFirstPacket() {}

  /** The end will take no more messages. It may be called twice. */
  protected void onReleased() {}

  /** A number that both ends know, where addresses alone do not tell two handshakes apart. */
  protected int handshakeId() {
    return 0;
  }

  /** Starts an active end, or throws if the tables have no room for it. */
  public final void connect(int peerAddress, String qp, byte[] data, Duration timeout) {
    tids.checkRoom();
    registry.checkRoom();
    messenger.admit();
    tids.takeAtid();
    registry.add(record);
    connectTimer.start(
        timeout,
        () ->
            abort(
                isUnanswered()
                    ? Failures.notAnswered(peer(), timeout)
                    : Failures.notAccepted(peer(), timeout)));
    bindAndOpen(peerAddress, qp, data);
  }

  /** Gives back an active end's TID and opens another, with the same QP and the same deadline. */
  protected final void reconnect(int peerAddress, byte[] data) {
    pairing.withdraw();
    if (tids.startOver()) {
      bindAndOpen(peerAddress, record.ownsQp() ? "" : record.fields().getQp(), data);
    } else {
      abort(Reason.NO_RESOURCES.because("The ATID table is full."));
    }
  }

  /** The attributes that its QP came with. */
  protected final QpAttributes qpAttributes() {
    return boundQp().getAttributes();
  }

  protected final QpRpl boundQp() {
    return binding.bound();
  }

  private BindQp.Builder wanted(String qp) {
    var bind = BindQp.newBuilder().setQp(qp);
    describeQp(bind);
    return bind;
  }

  private void bindAndOpen(int peerAddress, String qp, byte[] data) {
    binding.bind(
        wanted(qp),
        qpn -> {
          whenOpened = route -> sendRequest(route, peerAddress, qpn, data);
          if (device.adapter().getModel().getTransport() == Model.Transport.IWARP) {
            resolved(); // Its open is the TCP handshake, which comes after both steps.
          }
          registry.changed(record);
          tids.open(
              ActOpenReq.newBuilder()
                  .setConnection(record.name())
                  .setPeerAddress(peerAddress)
                  .setPeerPort(record.fields().getPeerPort())
                  .setPkey(partition())
                  .setPrivateData(ByteString.copyFrom(data)));
        },
        error -> abort(new Ending(Reason.ADAPTER_ERROR, error, true)));
  }

  public final Messenger messenger() {
    return messenger;
  }

  /** An active end has its QP, so nothing in its request can be at fault any more. */
  public final boolean isUnderWay() {
    return tids.isOpenSent();
  }

  /** It is REQUESTED, and no accept has begun. */
  public final boolean awaitsUser() {
    return record.state() == State.REQUESTED && !binding.isHeld();
  }

  /** Accepts a request. If the QP cannot be used, the request stays as it was. */
  public final void accept(String qp, byte[] data, Consumer<ApiException> onBadQp) {
    binding.bind(
        wanted(qp),
        qpn -> {
          leaveBacklog();
          sendAccept(qpn, data);
        },
        onBadQp);
  }

  /** Refuses a request. */
  public final void reject(Ending ending, byte[] data) {
    blame(ending);
    sendReject(ending.reason(), data);
  }

  /** Starts an orderly close, if the end is established. */
  public void disconnect() {
    if (record.state() == State.ESTABLISHED) {
      setState(State.DISCONNECTING);
      sendClose();
    }
  }

  /** Takes up the TID and the QP that the adapter still holds for an established record. */
  public final void adopt() {
    tids.adopt();
    binding.hold();
    resume();
  }

  protected final void abort(Ending ending) {
    if (released) {
      return;
    }
    blame(ending);
    if (tids.hasTid()) {
      sendAbort(ending.reason());
    } else {
      release();
    }
  }

  /** Starts a passive end on the TID of a PASS_ACCEPT_REQ. */
  protected final void acceptTid(ListenEndpoint listener, int newTid, String detail) {
    this.listener = listener;
    record
        .fields()
        .setListener(listener.view().getName())
        .setStid(listener.view().getStid())
        .setLocalPort(listener.view().getPort());
    traceIn(CplCase.PASS_ACCEPT_REQ, detail);
    tids.takeTid(newTid);
    var reply = PassAcceptRpl.newBuilder().setConnection(record.name());
    send(HostMessage.newBuilder().setPassAcceptRpl(reply), "");
  }

  /** Puts the peer's request before the listener. */
  protected final void requested(byte[] peerData) {
    if (listener == null || !listener.isOpen()) {
      refuseForWantOfListener();
      return;
    }
    try {
      listener.backlog.checkRoom();
      registry.checkRoom();
    } catch (ApiException full) {
      reject(Reason.NO_RESOURCES.because(full.getMessage()), NO_DATA);
      return;
    }
    setPeerData(peerData);
    raise(CmEvent.Type.CONNECT_REQUEST);
    registry.add(record);
    pairing.join(handshakeId());
    if (listener.view().getAutoAccept()) {
      accept(listener.view().getQp(), NO_DATA, this::refuseForWantOfQp);
    } else {
      listener.backlog.add(this);
      onWaiting();
    }
  }

  protected final void established() {
    endHandshake();
    timer.stop();
    setState(State.ESTABLISHED);
    raise(CmEvent.Type.ESTABLISHED);
    record.announce();
  }

  /** Notes why the connection is ending, unless an earlier cause is known. */
  protected final void blame(Ending ending) {
    record.blame(registry.explain(device, record, client.report(record, ending)));
    endHandshake();
    leaveBacklog();
    if (record.state() == State.ESTABLISHED) {
      setState(State.DISCONNECTING);
    }
  }

  /** Gives back the TID and the QP, and closes the record once the adapter has confirmed it. */
  protected final void release() {
    blame(DISCONNECTED);
    released = true;
    onReleased();
    tids.release();
    Runnable finish = () -> registry.end(record, DISCONNECTED);
    if (binding.isHeld()) {
      binding.unbind(finish);
      timer.start(ADAPTER_TIMEOUT, finish);
    } else {
      finish.run();
    }
  }

  /** Returns the cookie for a QP message whose failure aborts the connection. */
  protected final long expectQp(Runnable onSuccess) {
    return binding.expect(
        _ -> onSuccess.run(),
        error ->
            abort(
                error.reason().equals("CONNECTION_RESET")
                    ? Failures.hungUp(peer())
                    : Reason.ADAPTER_ERROR
                        .because("The QP could not be readied: " + error.getMessage())
                        .with(Errno.named(error.metadata("errno")))));
  }

  /** Returns the cookie for a QP message whose outcome changes nothing. */
  protected final long ignoreQpReply() {
    return binding.expect(_ -> {}, _ -> {});
  }

  protected final void send(HostMessage.Builder message, String detail) {
    tids.send(message, detail);
  }

  protected final void traceIn(CplCase opcode, String detail) {
    messenger.received(opcode, detail);
  }

  protected final void setPeerData(byte[] data) {
    record.fields().setPeerPrivateData(ByteString.copyFrom(data));
  }

  protected final boolean isActive() {
    return record.fields().getSide() == Connection.Side.ACTIVE;
  }

  /** The 15-bit key of its partition, or 0 if its transport has none. */
  protected final int partition() {
    String pkey = record.fields().getPkey();
    return pkey.isEmpty() ? 0 : Names.parsePkey(pkey);
  }

  /** The peer's address and port, for messages. */
  protected final String peer() {
    return record.fields().getPeerAddress() + ":" + record.fields().getPeerPort();
  }

  final void refuseForWantOfListener() {
    reject(Reason.NO_LISTENER.because("Its listener was deleted."), NO_DATA);
  }

  final void onOpened(DeviceMessage message) {
    if (!tids.isOpenSent() || released) {
      tids.decline(message.getTid());
      return;
    }
    tids.onOpened(message.getTid());
    record.fields().setLocalPort(message.getActEstablish().getLocalPort());
    resolved();
    whenOpened.accept(message.getActEstablish());
    pairing.offer(handshakeId());
  }

  final void onOpenFailed(DeviceMessage reply) {
    tids.onOpenFailed(reply);
    if (tids.isOpenSent()) {
      abort(
          reply.hasError()
              ? Failures.ofSocket(ApiException.from(reply.getError()))
              : Failures.ofOpen(reply.getActOpenRpl(), device, peer()));
    }
  }

  final void onQpEvent(QpEvent event) {
    switch (event.getKind()) {
      case PKEY_VIOLATION -> {
        if (!released) {
          blame(Failures.pkeyViolation(event.getViolation()));
          release(); // A REJ or a DREQ would meet the same end.
        }
      }
      case RESPONDER_FAILED -> {
        if (record.ending == null) {
          abort(Reason.RESPONDER_FAILED.because(event.getViolation()));
        }
      }
      case COMM_EST -> onFirstPacket();
      case CLOSE_REQUESTED -> disconnect();
      case WITHDRAWN ->
          abort(Reason.QP_WITHDRAWN.because("Its QP was deleted, reset or moved to ERR."));
      case KIND_UNSPECIFIED, UNRECOGNIZED -> {}
    }
  }

  /** Its adapter can no longer be reached. An established connection goes on carrying data. */
  final void detach() {
    if (record.state() == State.ESTABLISHED) {
      stop();
    } else {
      registry.end(record, Ending.INTERRUPTED);
    }
  }

  /** Lets go of the record. */
  final void stop() {
    released = true;
    onReleased();
    endHandshake();
    leaveBacklog();
    timer.stop();
    binding.drop();
    messenger.close();
    record.endpoint = null;
  }

  /** A reject cannot say "try again", so an initiator that is Weft's is told of an outage here. */
  private void refuseForWantOfQp(ApiException error) {
    ConnectionRecord initiator = record.peer();
    reject(Reason.NO_RESOURCES.because(error.getMessage()), NO_DATA);
    if (initiator != null && error.code() == Code.UNAVAILABLE) {
      registry.abort(
          initiator,
          Reason.INTERRUPTED.because(
              "The listener's adapter could not make a QP. " + error.getMessage()));
    }
  }

  private void resolved() {
    if (record.fields().getCmEventsCount() == 0) {
      raise(CmEvent.Type.ADDR_RESOLVED);
      raise(CmEvent.Type.ROUTE_RESOLVED);
    }
  }

  private void raise(CmEvent.Type type) {
    CmEvents.raise(record, type, 0, registry.timers().wallTime());
  }

  final void setState(State state) {
    record.fields().setState(state);
    registry.changed(record);
  }

  private void endHandshake() {
    connectTimer.stop();
    pairing.withdraw();
  }

  private void leaveBacklog() {
    if (listener != null) {
      listener.backlog.remove(this);
    }
  }
}
