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
import dev.weft.device.carrier.Burst;
import dev.weft.device.meters.Drop;
import dev.weft.device.offload.Endpoint;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.rdmap.RdmapTransport;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Transport;
import dev.weft.kit.error.ApiException;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One end of a stream, with TCP's handshake, window, FIN and reset. It carries the host's MPA
 * frames, and from RDMA_INIT on a QP's FPDUs, each in a segment of its own.
 */
final class TcpStream extends Endpoint implements Transport {
  private static final int WINDOW_BYTES = 512 * 1024;

  private enum Phase {
    /** The peer has not heard from this end: the route or the host's verdict is awaited. */
    NEW,
    SYN_SENT,
    SYN_RECEIVED,
    ESTABLISHED,
    CLOSED
  }

  private final IwarpEngine engine;
  private final Segment.Ends ends;
  private final boolean passive;
  private final Outlet outlet;
  private final StartupBytes startup = new StartupBytes();
  private final Watchdog watchdog;

  /** Segments that came ahead of their turn, by position. The peer's window bounds them. */
  private final Map<Long, byte[]> early = new TreeMap<>();

  private Phase phase = Phase.NEW;

  /** The flags of a segment that must go even if there is no data, or 0. */
  private int controlDue;

  private ByteString startupDue = ByteString.EMPTY;
  private int dmaAckDue;
  private long startupSent;
  private long sent;
  private long acked;
  private long received;
  private long ackSent;
  private boolean closeRequested;
  private boolean finSent;
  private boolean finReceived;
  private @Nullable RdmapTransport rdmap;

  /** The QP, from RDMA_INIT until it leaves service. */
  private @Nullable QueuePair qp;

  TcpStream(IwarpEngine engine, int tid, Segment.Ends ends, Route route, boolean passive) {
    super(engine, tid);
    this.engine = engine;
    this.ends = ends;
    this.passive = passive;
    outlet = new Outlet(route, Outlet.Lane.REQUESTS, this::transmit);
    watchdog = new Watchdog(engine.loop(), route, this::progress, this::timeOut);
  }

  Segment.Ends ends() {
    return ends;
  }

  @Override
  protected void connect(Route route) {
    phase = Phase.SYN_SENT;
    sendControl(Segment.SYN);
  }

  @Override
  protected void accept() {
    if (phase == Phase.NEW) {
      phase = Phase.SYN_RECEIVED;
      sendControl(Segment.SYN | Segment.ACK);
    }
  }

  @Override
  protected void handle(HostMessage message) {
    if (phase != Phase.ESTABLISHED || closeRequested) {
      throw streamClosed();
    }
    switch (message.getCplCase()) {
      case TX_DATA -> {
        if (rdmap == null) {
          startupDue = startupDue.concat(message.getTxData());
          dmaAckDue += message.getTxData().size();
        }
      }
      case RDMA_INIT -> handOver(message.getRdmaInit());
      case CLOSE_CON_REQ -> {
        closeRequested = true;
        enterClosing();
      }
      default -> super.handle(message);
    }
    outlet.wake();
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
    watchdog.start();
    outlet.wake();
  }

  @Override
  public void stop() {
    Objects.requireNonNull(rdmap).stop();
    qp = null;
    outlet.wake(); // A FIN may have been waiting for its work.
  }

  /** Sends a Terminate at its user's request. */
  void terminate() {
    Objects.requireNonNull(rdmap).terminate("it was moved to SQE with :modify");
  }

  void receive(byte[] bytes, int start, int length) {
    int flags = Segment.flags(bytes, start);
    if ((flags & Segment.RST) != 0) {
      // A peer that has closed in order answers a late segment so, perhaps ahead of its own FIN.
      if (!finSent || Segment.sequence(bytes, start) != 0) {
        giveUp(Cpl.Status.CONN_RESET, "Its peer reset the connection.");
      }
      return;
    }
    int ahead = Segment.sequence(bytes, start) - (int) received;
    boolean onlyAck = length == Segment.HEADER_LENGTH && (flags & Segment.FIN) == 0;
    if (!handshake(flags) || (!onlyAck && (ahead < 0 || finReceived))) {
      engine.meters().dropped(Drop.OUT_OF_SEQUENCE);
    } else if (ahead > 0 && !onlyAck) {
      early.put(received + ahead, Arrays.copyOfRange(bytes, start, start + length));
    } else {
      process(bytes, start, length);
      for (byte[] next; !early.isEmpty() && (next = early.remove(received)) != null; ) {
        process(next, 0, next.length);
      }
    }
  }

  private void process(byte[] bytes, int start, int length) {
    acked += Math.max(0, Segment.ack(bytes, start) - (int) acked);
    if (rdmap != null) {
      rdmap.acknowledge(acked - startupSent);
    }
    if (length > Segment.HEADER_LENGTH) {
      take(bytes, start + Segment.HEADER_LENGTH, length - Segment.HEADER_LENGTH);
    }
    if ((Segment.flags(bytes, start) & Segment.FIN) != 0 && phase == Phase.ESTABLISHED) {
      finReceived = true;
      enterClosing();
      tellHost(DeviceMessage.newBuilder().setPeerClose(Signal.getDefaultInstance()));
      finishIfClosed();
    }
    outlet.wake();
  }

  /** Moves the handshake on. Says whether the flags fit this phase. */
  private boolean handshake(int flags) {
    boolean syn = (flags & Segment.SYN) != 0;
    if (phase == Phase.SYN_SENT && flags == (Segment.SYN | Segment.ACK)) {
      phase = Phase.ESTABLISHED;
      controlDue = Segment.ACK;
      engine.opened(this, ActEstablish.newBuilder().setMtu(outlet.route().path().getMtu()));
      return true;
    }
    if (phase == Phase.SYN_RECEIVED && !syn) {
      phase = Phase.ESTABLISHED;
      tellHost(DeviceMessage.newBuilder().setPassEstablish(Signal.getDefaultInstance()));
    }
    return phase == Phase.ESTABLISHED && !syn;
  }

  private void take(byte[] bytes, int start, int length) {
    received += length;
    if (rdmap != null) {
      rdmap.receive(bytes, start, length);
      return;
    }
    ByteString forHost = startup.add(bytes, start, length);
    if (!forHost.isEmpty()) {
      tellHost(DeviceMessage.newBuilder().setRxData(forHost));
    }
  }

  private void handOver(RdmaInit terms) {
    if (finReceived || rdmap != null) {
      throw streamClosed();
    }
    QueuePair bound = engine.ready(connection(), terms);
    qp = bound;
    bound.attach(this);
    rdmap = new RdmapTransport(bound, terms, this::onTerminate);
    startupDue = startupDue.concat(terms.getLastStreamData());
    startupSent = sent + startupDue.size();
    engine.reply(terms.getCookie(), bound, false);
    byte[] held = startup.takeHeld();
    rdmap.receive(held, 0, held.length);
  }

  private void onTerminate(boolean sentHere, String description) {
    if (sentHere && finSent) {
      resetUnasked(description); // Nothing can follow a FIN but a reset.
      return;
    }
    tellHost(
        DeviceMessage.newBuilder()
            .setRdmaTerminate(
                RdmaTerminate.newBuilder().setSent(sentHere).setDescription(description)));
  }

  /** How far it has come with what it awaits: an ACK, or else the handshake or a read's data. */
  private long progress() {
    if (sent > acked) {
      return acked;
    }
    boolean awaitsPeer =
        phase != Phase.ESTABLISHED
            || (qp != null && qp.sends().oldestBegun() != null)
            || (outlet.isWaiting() && !outlet.route().delivers());
    return awaitsPeer ? acked + received : Watchdog.NOT_WAITING;
  }

  private void timeOut() {
    giveUp(Cpl.Status.CONN_TIMEDOUT, "Its peer did not answer for 8 s (ETIMEDOUT).");
    sendControl(Segment.RST);
  }

  private boolean transmit(Burst out) {
    watchdog.start();
    if (controlDue != 0) {
      add(out, controlDue, 0);
      controlDue = 0;
    }
    if (phase != Phase.ESTABLISHED) {
      return false;
    }
    while (out.hasRoom() && !finSent) {
      int length = nextPayload(out.bytes(), out.next() + Segment.HEADER_LENGTH);
      if (length == 0) {
        break;
      }
      add(out, Segment.ACK, length);
    }
    if (!out.hasRoom()) {
      return true;
    }
    if (closeRequested && !finSent && (rdmap == null || rdmap.isDrained(finReceived))) {
      add(out, Segment.FIN | Segment.ACK, 0);
      finSent = true;
      tellHost(DeviceMessage.newBuilder().setCloseConRpl(Cpl.Status.NONE));
      finishIfClosed();
    } else if (ackSent != taken()) {
      add(out, Segment.ACK, 0);
    }
    return false;
  }

  private int nextPayload(byte[] bytes, int start) {
    int limit = Segment.maxPayload(outlet.route().path().getMtu());
    if (!startupDue.isEmpty()) {
      int length = Math.min(limit, startupDue.size());
      startupDue.substring(0, length).copyTo(bytes, start);
      startupDue = startupDue.substring(length);
      if (startupDue.isEmpty() && dmaAckDue > 0) {
        tellHost(DeviceMessage.newBuilder().setTxDmaAck(dmaAckDue));
        dmaAckDue = 0;
      }
      return length;
    }
    // A Terminate passes a shut window, which a peer that has itself stopped would never open.
    boolean open = rdmap != null && (sent - acked < WINDOW_BYTES || rdmap.isStopped());
    return open ? Objects.requireNonNull(rdmap).nextFpdu(bytes, start, limit) : 0;
  }

  private void add(Burst out, int flags, int payloadLength) {
    ackSent = taken();
    Segment.add(out, engine.address(), ends, flags, sent, ackSent, payloadLength);
    sent += payloadLength;
  }

  /** Only bytes that have been acted on are acknowledged, so the window bounds what is held. */
  private long taken() {
    return startup.passedUp() + (rdmap == null ? 0 : rdmap.taken());
  }

  private void sendControl(int flags) {
    controlDue = flags;
    outlet.wake();
  }

  private void enterClosing() {
    if (qp != null) {
      qp.enter(Qp.State.SQD);
    }
  }

  private void finishIfClosed() {
    if (finSent && finReceived) {
      QueuePair closing = qp;
      close();
      if (closing != null) {
        closing.finishClose();
      }
    }
  }

  private void reset(String reason) {
    if (phase != Phase.CLOSED) {
      boolean peerKnows = passive || phase != Phase.NEW;
      fail(reason);
      if (peerKnows) {
        sendControl(Segment.RST);
      }
    }
  }

  private void resetUnasked(String reason) {
    giveUp(Cpl.Status.CONN_RESET, reason);
    sendControl(Segment.RST);
  }

  /** Ends the stream without the host's asking, and tells it. */
  private void giveUp(Cpl.Status status, String reason) {
    if (phase == Phase.CLOSED) {
      return;
    }
    boolean opening = !passive && phase != Phase.ESTABLISHED;
    fail(reason);
    if (opening) {
      engine.openFailed(this, status);
    } else {
      tellHost(DeviceMessage.newBuilder().setAbortReqRss(status));
    }
  }

  private void fail(String reason) {
    close();
    if (qp != null) {
      qp.fail(reason);
    }
  }

  private void close() {
    phase = Phase.CLOSED;
    controlDue = 0;
    early.clear();
    watchdog.stop();
    engine.forget(this);
    QueuePair bound = engine.bindings().find(connection());
    if (bound != null) {
      engine.bindings().release(bound);
    }
  }

  private static ApiException streamClosed() {
    return ApiException.of(Code.ABORTED, "CONNECTION_RESET", "The connection has closed.")
        .withErrno("ECONNRESET");
  }
}
