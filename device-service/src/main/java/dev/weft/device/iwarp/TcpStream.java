package dev.weft.device.iwarp;

import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.internal.v1.RdmaTerminate;
import dev.weft.api.internal.v1.Signal;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.offload.Endpoint;
import dev.weft.device.path.Route;
import dev.weft.device.rdmap.RdmapTransport;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Transport;
import dev.weft.kit.error.ApiException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The life of one end of a stream: its opening, its hand-over to a QP at RDMA_INIT, and its close.
 * Its {@link Link} carries the bytes of its {@link StreamInput} and its {@link StreamOutput}.
 */
public final class TcpStream extends Endpoint implements Transport, StreamProgress {
  private enum Phase {
    OPENING,
    ESTABLISHED,
    CLOSED
  }

  final StreamInput input = new StreamInput();
  final StreamOutput output;

  private final IwarpEngine engine;
  private final boolean passive;
  private final Link link;
  private final SegmentReceiver receiver;

  private TcpRules rules = TcpRules.PLAIN;
  private Phase phase = Phase.OPENING;

  /** Where the peer's FIN stands in the stream, or -1. It may come ahead of the data. */
  private long finPosition = -1;

  private boolean closeRequested;
  private boolean finSent;
  private boolean finReceived;
  private @Nullable RdmapTransport rdmap;

  /** The QP, from RDMA_INIT until it leaves service. */
  private @Nullable QueuePair qp;

  /** What the QP had before MPA's depths, which must not pass for its user's choice later. */
  private QpAttributes idleAttributes = QpAttributes.getDefaultInstance();

  TcpStream(IwarpEngine engine, int tid, boolean passive, Function<TcpStream, Link> newLink) {
    super(engine, tid);
    this.engine = engine;
    this.passive = passive;
    output =
        new StreamOutput(engine, sent -> tellHost(DeviceMessage.newBuilder().setTxDmaAck(sent)));
    link = newLink.apply(this);
    receiver = engine.newReceiver(this);
  }

  /** Call it before the handshake. */
  public void follow(TcpRules rules) {
    this.rules = rules;
  }

  TcpRules rules() {
    return rules;
  }

  public Ends ends() {
    return link.ends();
  }

  /** How many bytes {@link #receive} has been given. */
  public long received() {
    return input.received();
  }

  /** Its QP, from RDMA_INIT until that leaves service. */
  public @Nullable QueuePair qp() {
    return qp;
  }

  /** Takes the next segment in order, from a receiver that {@link SegmentReceiver#diverts}. */
  public void takeBack(int flags, long ack, ByteBuffer bytes, int start, int length) {
    if ((flags & Link.RST) != 0) {
      onFailure(Cpl.Status.CONN_RESET, "Its peer reset the connection.");
      return;
    }
    link.acknowledge(ack);
    if (length > 0) {
      receive(bytes, start, length);
    }
    if ((flags & Link.FIN) != 0) {
      onFin(received());
    }
    link.wake();
  }

  /** Resets a stream that its receiver cannot go on with. */
  public void breakOff(String reason) {
    giveUp(Cpl.Status.CONN_RESET, reason, true);
  }

  /** Takes the next bytes of the stream, cut anywhere. */
  public void receive(ByteBuffer bytes, int start, int length) {
    if (phase != Phase.ESTABLISHED) {
      return;
    }
    ByteString forHost = input.take(bytes, start, length);
    if (!forHost.isEmpty()) {
      tellHost(DeviceMessage.newBuilder().setRxData(forHost));
    }
    takeFinIfNext();
  }

  @Override
  protected void connect(Route route) {
    link.connect();
  }

  @Override
  protected void accept() {
    link.accept();
  }

  @Override
  protected void handle(HostMessage message) {
    if (phase != Phase.ESTABLISHED || closeRequested) {
      throw streamClosed();
    }
    switch (message.getCplCase()) {
      case TX_DATA -> output.addData(message.getTxData());
      case RDMA_INIT -> handOver(message.getRdmaInit());
      case CLOSE_CON_REQ -> {
        closeRequested = true;
        input.onHostClosed();
        enterClosing();
      }
      default -> super.handle(message);
    }
    link.wake();
  }

  @Override
  protected void abort() {
    reset("Its connection was aborted.");
  }

  @Override
  protected void onRelease() {
    reset("Its connection ended.");
  }

  @Override
  protected boolean isOpen() {
    return phase == Phase.ESTABLISHED && !closeRequested && !finReceived;
  }

  @Override
  public void doorbell() {
    link.wake();
  }

  @Override
  public void stop() {
    Objects.requireNonNull(rdmap).stop();
    qp = null;
    link.wake(); // A FIN may have been waiting for its work.
  }

  @Override
  public boolean isPassive() {
    return passive;
  }

  @Override
  public byte[] startupFrame(boolean outbound) {
    return outbound ? output.startupFrame() : input.startupFrame();
  }

  @Override
  public long built() {
    return output.built();
  }

  @Override
  public long taken() {
    return input.taken();
  }

  @Override
  public boolean hasSegments() {
    return link instanceof FabricLink;
  }

  @Override
  public boolean isClosed() {
    return phase == Phase.CLOSED;
  }

  /** Sends a Terminate at its user's request. */
  void terminate() {
    Objects.requireNonNull(rdmap).terminate("it was moved to SQE with :modify");
  }

  void onEstablished(int mtu) {
    rules.onEstablished(mtu);
    phase = Phase.ESTABLISHED;
    if (passive) {
      tellHost(DeviceMessage.newBuilder().setPassEstablish(Signal.getDefaultInstance()));
    } else {
      engine.opened(this, ActEstablish.newBuilder().setMtu(mtu).setLocalPort(ends().localPort()));
    }
  }

  void onSegment(long position, ByteBuffer bytes, int start, int length) {
    input.noteArrival(position + length);
    receiver.onSegment(position, bytes, start, length);
  }

  boolean diverts(int flags, long position, long ack, ByteBuffer bytes, int start, int length) {
    return receiver.diverts(flags, position, ack, bytes, start, length);
  }

  /** The peer will send no more than this many bytes. */
  void onFin(long position) {
    finPosition = position;
    takeFinIfNext();
  }

  /** Builds what is to be sent next, to fit a TCP payload. Returns its length, or 0. */
  int nextPayload(ByteBuffer bytes, int start, int room) {
    return output.next(bytes, start, Math.min(room, rules.segmentSize()));
  }

  /** Says whether a FIN should follow, once {@link #nextPayload} has given all that it has. */
  boolean isFinDue() {
    return closeRequested && !finSent && output.isDrained(finReceived);
  }

  void onFinSent() {
    finSent = true;
    tellHost(DeviceMessage.newBuilder().setCloseConRpl(Cpl.Status.NONE));
    finishIfClosed();
  }

  /** Says whether its QP has work that the peer must finish. */
  boolean hasWorkBegun() {
    return qp != null && qp.sends().oldestBegun() != null;
  }

  /** A real socket could not be opened. */
  void onRefused(ApiException why) {
    fail(why.getMessage(), false);
    engine.openFailed(this, why);
  }

  void onStall() {
    rules.onStall();
  }

  void timeOut() {
    giveUp(Cpl.Status.CONN_TIMEDOUT, "Its peer did not answer for 8 s (ETIMEDOUT).", true);
  }

  /** The link has ended by itself. */
  void onFailure(Cpl.Status status, String reason) {
    giveUp(status, reason, false);
  }

  private void takeFinIfNext() {
    if (received() == finPosition && phase == Phase.ESTABLISHED && !finReceived) {
      if (input.isMidFpdu(finPosition)) {
        giveUp(Cpl.Status.CONN_RESET, "Its peer closed the stream inside an FPDU.", true);
        return;
      }
      finReceived = true;
      enterClosing();
      tellHost(DeviceMessage.newBuilder().setPeerClose(Signal.getDefaultInstance()));
      finishIfClosed();
    }
  }

  private void handOver(RdmaInit terms) {
    if (finReceived || rdmap != null) {
      throw streamClosed();
    }
    idleAttributes = engine.bindings().require(connection()).attributes();
    QueuePair bound = engine.ready(connection(), terms);
    qp = bound;
    bound.attach(this);
    rdmap =
        new RdmapTransport(bound, terms, engine.model(), engine.faultReports(), this::onTerminate);
    output.handOver(rdmap, terms.getLastStreamData());
    byte[] held = input.handOver(rdmap);
    engine.reply(terms.getCookie(), bound, false);
    if (held.length > 0) {
      // They are FPDUs, which the receiver has yet to see as such.
      onSegment(received(), ByteBuffer.wrap(held), 0, held.length);
    }
  }

  private void onTerminate(boolean sentHere, String description) {
    if (sentHere && finSent) {
      giveUp(Cpl.Status.CONN_RESET, description, true); // Nothing can follow a FIN but a reset.
      return;
    }
    tellHost(
        DeviceMessage.newBuilder()
            .setRdmaTerminate(
                RdmaTerminate.newBuilder().setSent(sentHere).setDescription(description)));
  }

  private void enterClosing() {
    if (qp != null) {
      qp.enter(Qp.State.SQD);
    }
  }

  private void finishIfClosed() {
    if (finSent && finReceived) {
      QueuePair closing = qp;
      close(false);
      if (closing != null) {
        closing.finishClose(idleAttributes);
      }
    }
  }

  private void reset(String reason) {
    if (phase != Phase.CLOSED) {
      fail(reason, rules.sendsReset());
    }
  }

  /** Ends the stream without the host's asking, and tells it. */
  void giveUp(Cpl.Status status, String reason, boolean reset) {
    if (phase == Phase.CLOSED) {
      return;
    }
    boolean opening = !passive && phase == Phase.OPENING;
    fail(reason, reset);
    if (opening) {
      engine.openFailed(this, status);
    } else {
      tellHost(DeviceMessage.newBuilder().setAbortReqRss(status));
    }
  }

  private void fail(String reason, boolean reset) {
    close(reset);
    if (qp != null) {
      qp.fail(reason);
    }
  }

  private void close(boolean reset) {
    phase = Phase.CLOSED;
    link.close(reset);
    receiver.onClose();
    QueuePair bound = engine.bindings().find(this);
    if (bound != null) {
      engine.bindings().release(bound);
    }
  }

  private static ApiException streamClosed() {
    return ApiException.of(Code.ABORTED, "CONNECTION_RESET", "The connection has closed.")
        .withErrno("ECONNRESET");
  }
}
