package dev.weft.device.iwarp;

import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Endpoint;
import dev.weft.device.offload.Engine;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QpAttributeChecks;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An RNIC: QPs with iWARP's states, and the streams that they run on. */
public final class IwarpEngine extends Engine {
  private static final List<String> ATTRIBUTES =
      List.of("access", "maxDestRdAtomic", "maxRdAtomic");

  private final Map<Segment.Ends, TcpStream> streams = new HashMap<>();
  // Segments come in runs, so most need no look-up.
  private long lastFlow;
  private @Nullable TcpStream lastStream;

  public IwarpEngine(AdapterParts parts) {
    super(parts);
    parts.routes().carryStreams(Segment::withFcs);
  }

  @Override
  public void receive(int port, byte[] bytes, int start, int frameLength) {
    int length = Segment.check(bytes, start, frameLength);
    if (length < 0) {
      meters().dropped(Drop.BAD_FCS);
      return;
    }
    if (lastStream == null || lastFlow != Segment.flow(bytes, start)) {
      lastFlow = Segment.flow(bytes, start);
      lastStream = streams.get(Segment.ends(bytes, start));
    }
    if (lastStream != null) {
      lastStream.receive(bytes, start, length);
      return;
    }
    Segment.Ends ends = Segment.ends(bytes, start);
    int flags = Segment.flags(bytes, start);
    Route back = parts.routes().toAddress(parts.firstPort(), ends.peerAddress(), 0);
    var facts =
        PassAcceptReq.newBuilder().setPeerAddress(ends.peerAddress()).setPeerPort(ends.peerPort());
    if (flags == Segment.SYN
        && offer(ends.localPort(), facts, tid -> add(new TcpStream(this, tid, ends, back, true)))) {
      return;
    }
    meters().dropped(Drop.NO_STREAM);
    if ((flags & Segment.RST) == 0) {
      Outlet.sendOne(back, out -> Segment.add(out, address(), ends, Segment.RST, 0, 0, 0));
    }
  }

  @Override
  public void modify(QueuePair qp, State target, QpAttributes attributes) {
    List<String> given = QpAttributeChecks.namesIn(attributes);
    QpAttributeChecks.allowOnly("An iWARP QP", given, ATTRIBUTES);
    QpAttributeChecks.checkCommon(attributes, parts.verbs().limits());
    if (!given.isEmpty() && !qp.isIdle()) {
      throw Errors.wrongState(
              "%s is in %s, and its attributes can change only in RESET or INIT."
                  .formatted(qp.name(), qp.state()))
          .withErrno("EIO");
    }
    Runnable change = transition(qp, target);
    if (!given.isEmpty()) {
      qp.set(attributes);
    }
    change.run();
  }

  /** The flags cannot change in RTS, so those chosen beforehand are the only choice there is. */
  @Override
  protected boolean keepsAccess(QueuePair qp) {
    return qp.attributes().hasAccess();
  }

  @Override
  public void checkSend(QueuePair qp, WorkRequest request) {
    if (qp.state() == State.RTS) {
      QpAttributeChecks.checkCanRead(qp, request);
    } else if (!qp.isIdle()) {
      throw Errors.wrongState(
          "%s is in %s, and takes no more sends. Connect another QP."
              .formatted(qp.name(), qp.state()));
    }
  }

  @Override
  protected Endpoint newEndpoint(int tid, int localPort, ActOpenReq request, Route route) {
    var ends = new Segment.Ends(request.getPeerAddress(), request.getPeerPort(), localPort);
    return add(new TcpStream(this, tid, ends, route, false));
  }

  /** Moves a connection's QP from Idle to RTS, with the depths that MPA agreed. */
  QueuePair ready(String connection, RdmaInit terms) {
    QueuePair qp = bindings().require(connection);
    QpAttributes depths =
        QpAttributes.newBuilder()
            .setMaxDestRdAtomic(terms.getIrd())
            .setMaxRdAtomic(terms.getOrd())
            .build();
    QpAttributeChecks.checkCommon(depths, parts.verbs().limits());
    qp.set(depths);
    qp.enter(State.RTS);
    return qp;
  }

  void forget(TcpStream stream) {
    streams.remove(stream.ends(), stream);
    lastStream = null;
  }

  int address() {
    return parts.entry().getIpAddress();
  }

  EventLoop loop() {
    return parts.loop();
  }

  ModelMeters meters() {
    return parts.meters();
  }

  private TcpStream add(TcpStream stream) {
    streams.put(stream.ends(), stream);
    return stream;
  }

  /** Returns the effect of a change that a user may ask for, and refuses any other. */
  private Runnable transition(QueuePair qp, State target) {
    State from = qp.state();
    boolean toIdle = target == State.RESET || target == State.INIT;
    if (target == from || target == State.RTR) {
      return () -> {};
    }
    if (toIdle && qp.isIdle()) {
      return () -> qp.enter(target);
    }
    if (toIdle && from == State.ERR) {
      return () -> {
        bindings().withdraw(qp);
        qp.reset();
        qp.enter(target);
      };
    }
    if (target == State.ERR && (qp.isIdle() || from == State.RTS)) {
      return () -> {
        bindings().withdraw(qp);
        qp.fail("It was moved to ERR with :modify.");
      };
    }
    if (target == State.SQD && from == State.RTS) {
      return () -> {
        qp.enter(State.SQD);
        bindings().report(qp, QpEvent.Kind.CLOSE_REQUESTED);
      };
    }
    if (target == State.SQE && from == State.RTS && qp.transport() instanceof TcpStream stream) {
      return stream::terminate;
    }
    throw Errors.illegalTransition(
        from,
        target,
        "On iWARP only a connection gives RTS. From there it can go to SQD, SQE or ERR, and from"
            + " ERR to RESET.");
  }
}
