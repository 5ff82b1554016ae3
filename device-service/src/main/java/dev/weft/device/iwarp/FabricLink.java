package dev.weft.device.iwarp;

import dev.weft.api.internal.v1.Cpl;
import dev.weft.device.carrier.Burst;
import dev.weft.device.meters.Drop;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import java.nio.ByteBuffer;

/** A link of numbered segments that cross the fabric. Faults apart, each has one FPDU. */
final class FabricLink extends Link {
  private static final int WINDOW_BYTES = 512 * 1024;

  /** For a path that the fabric could not even look for, which has no MTU. */
  private static final int MIN_MTU = 576;

  private enum Phase {
    /** The peer has not heard from this end: the route or the host's verdict is awaited. */
    NEW,
    SYN_SENT,
    SYN_RECEIVED,
    ESTABLISHED,
    CLOSED
  }

  private final FabricLinks links;
  private final Ends ends;
  private final boolean passive;
  private final Outlet outlet;
  private final Watchdog watchdog;

  private Phase phase = Phase.NEW;

  /** The flags of a segment that must go even if there is no data, or 0. */
  private int controlDue;

  private long sent;
  private long acked;
  private long ackSent;
  private boolean finSent;
  private int peerMtu = Integer.MAX_VALUE;

  /** It had its turn to send while nothing could arrive. */
  private boolean heldBack;

  FabricLink(FabricLinks links, TcpStream stream, Ends ends, Route route, boolean passive) {
    super(links.engine, stream);
    this.links = links;
    this.ends = ends;
    this.passive = passive;
    outlet = new Outlet(route, Outlet.Lane.REQUESTS, this::transmit);
    watchdog = new Watchdog(engine.loop(), route, this::progress, stream::onStall, stream::timeOut);
  }

  @Override
  public Ends ends() {
    return ends;
  }

  @Override
  void connect() {
    phase = Phase.SYN_SENT;
    sendControl(SYN);
  }

  @Override
  void accept() {
    if (phase == Phase.NEW) {
      phase = Phase.SYN_RECEIVED;
      sendControl(SYN | ACK);
    }
  }

  @Override
  void wake() {
    watchdog.start();
    outlet.wake();
  }

  @Override
  void close(boolean reset) {
    boolean peerKnows = passive || phase != Phase.NEW;
    phase = Phase.CLOSED;
    controlDue = 0;
    watchdog.stop();
    links.forget(this);
    if (reset && peerKnows) {
      sendControl(RST);
    }
  }

  void receive(byte[] bytes, int start, int length) {
    int flags = Segment.flags(bytes, start);
    long position = stream.received() + (Segment.sequence(bytes, start) - (int) stream.received());
    long ack = acked + (Segment.ack(bytes, start) - (int) acked);
    ByteBuffer view = links.inbound.of(bytes);
    int payloadStart = start + Segment.HEADER_LENGTH;
    int payloadLength = length - Segment.HEADER_LENGTH;
    if ((flags & SYN) != 0) {
      takeOptions(bytes, start, length);
      payloadLength = 0;
    }
    tap(false, flags, position, ack, view, payloadStart, payloadLength);
    // An RST from an end that no longer knows the stream has no sequence number.
    if (phase == Phase.ESTABLISHED
        && (flags & SYN) == 0
        && ((flags & RST) == 0 || Segment.sequence(bytes, start) != 0)
        && stream.diverts(flags, position, ack, view, payloadStart, payloadLength)) {
      return;
    }
    if ((flags & RST) != 0) {
      // A peer that has closed in order answers a late segment so, perhaps ahead of its own FIN.
      if (!finSent || Segment.sequence(bytes, start) != 0) {
        stream.onFailure(Cpl.Status.CONN_RESET, "Its peer reset the connection.");
      }
      return;
    }
    if (!handshake(flags)) {
      engine.meters().dropped(Drop.OUT_OF_SEQUENCE);
      return;
    }
    acknowledge(ack);
    if (payloadLength > 0) {
      stream.onSegment(position, view, payloadStart, payloadLength);
    }
    if ((flags & FIN) != 0) {
      stream.onFin(position + payloadLength);
    }
    outlet.wake();
  }

  @Override
  void acknowledge(long position) {
    acked = Math.max(acked, position);
    stream.output.acknowledge(acked);
  }

  /** Reads the peer's SYN. */
  FabricLink takeOptions(byte[] bytes, int start, int length) {
    peerMtu = Segment.announcedMtu(bytes, start, length);
    return this;
  }

  private int mtu() {
    return Math.min(Math.max(outlet.route().path().getMtu(), MIN_MTU), peerMtu);
  }

  /** Moves the handshake on. Says whether the flags fit this phase. */
  private boolean handshake(int flags) {
    boolean syn = (flags & SYN) != 0;
    if (phase == Phase.SYN_SENT && flags == (SYN | ACK)) {
      controlDue = ACK;
      establish();
      return true;
    }
    if (phase == Phase.SYN_RECEIVED && !syn) {
      establish();
    }
    return phase == Phase.ESTABLISHED && !syn;
  }

  private void establish() {
    phase = Phase.ESTABLISHED;
    stream.onEstablished(mtu());
  }

  /** How far it has come with what it awaits: an ACK, or else the handshake or a read's data. */
  private long progress() {
    if (sent > acked) {
      return acked;
    }
    boolean awaitsPeer =
        phase != Phase.ESTABLISHED
            || heldBack
            || stream.hasWorkBegun()
            || (outlet.isWaiting() && !outlet.route().delivers());
    return awaitsPeer ? acked + stream.received() : Watchdog.NOT_WAITING;
  }

  private boolean transmit(Burst out) {
    heldBack = phase != Phase.CLOSED && !stream.rules().reachesPeer();
    watchdog.start();
    if (heldBack) {
      return false;
    }
    if ((controlDue & SYN) != 0) {
      tap(true, controlDue, 0, 0, links.outbound.of(out.bytes()), 0, 0);
      Segment.addSyn(out, engine.address(), ends, controlDue, stream.rules().announcedMss());
    } else if (controlDue != 0) {
      add(out, controlDue, 0);
    }
    controlDue = 0;
    if (phase != Phase.ESTABLISHED) {
      return false;
    }
    ByteBuffer view = links.outbound.of(out.bytes());
    int limit = Segment.maxPayload(mtu());
    while (out.hasRoom()
        && !finSent
        && (sent - acked < WINDOW_BYTES || stream.output.passesShutWindow())) {
      int length = stream.nextPayload(view, out.next() + Segment.HEADER_LENGTH, limit);
      if (length == 0) {
        break;
      }
      add(out, ACK, length);
    }
    if (!out.hasRoom()) {
      return true;
    }
    if (stream.isFinDue()) {
      add(out, FIN | ACK, 0);
      finSent = true;
      stream.onFinSent();
    } else if (ackSent != stream.taken()) {
      add(out, ACK, 0);
    }
    return false;
  }

  private void add(Burst out, int flags, int payloadLength) {
    ackSent = stream.taken();
    int payloadStart = out.next() + Segment.HEADER_LENGTH;
    long position = payloadLength == 0 ? sent : sent + stream.output.displacement();
    tap(
        true,
        flags,
        position,
        ackSent,
        links.outbound.of(out.bytes()),
        payloadStart,
        payloadLength);
    Segment.add(out, engine.address(), ends, flags, position, ackSent, payloadLength);
    sent += payloadLength;
  }

  private void sendControl(int flags) {
    controlDue = flags;
    outlet.wake();
  }
}
