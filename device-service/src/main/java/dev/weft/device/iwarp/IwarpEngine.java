package dev.weft.device.iwarp;

import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Endpoint;
import dev.weft.device.offload.Engine;
import dev.weft.device.path.Route;
import dev.weft.device.rdmap.FaultReports;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QpAttributeChecks;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An RNIC: QPs with iWARP's states, and the streams that they run on. */
public class IwarpEngine extends Engine {
  private static final List<String> ATTRIBUTES =
      List.of("access", "maxDestRdAtomic", "maxRdAtomic");

  private final FabricLinks fabricLinks;

  /** Null unless it has a host address. */
  private final @Nullable SocketLinks sockets;

  private @Nullable LinkTap tap;
  private List<Fault> faults = List.of();

  public IwarpEngine(AdapterParts parts) {
    super(parts);
    fabricLinks = new FabricLinks(this, parts);
    sockets = parts.entry().getOnHost() ? new SocketLinks(this, parts) : null;
  }

  @Override
  public void receive(int port, byte[] bytes, int start, int length) {
    if (sockets == null) {
      fabricLinks.receive(bytes, start, length);
    }
  }

  /** A fault that stays in force stays the same object, by which streams keep its count. */
  @Override
  public void onFaults(List<Fault> inForce) {
    List<Fault> before = faults;
    faults =
        List.copyOf(
            inForce.stream()
                .map(f -> before.contains(f) ? before.get(before.indexOf(f)) : f)
                .toList());
  }

  /** Shows a tap what its links carry from now on. Null ends that. */
  public final void setTap(@Nullable LinkTap tap) {
    this.tap = tap;
  }

  /** The adapter's own IP address. */
  public final int address() {
    return parts.entry().getIpAddress();
  }

  /** Says how a new stream reports its faults. */
  protected FaultReports faultReports() {
    return new FaultReports();
  }

  /** Makes what stands between a new stream and its link. */
  protected SegmentReceiver newReceiver(TcpStream stream) {
    return new Resequencer(stream, parts.meters());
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
    var ends = new Ends(request.getPeerAddress(), request.getPeerPort(), localPort);
    return new TcpStream(
        this,
        tid,
        false,
        stream ->
            sockets == null
                ? fabricLinks.add(stream, ends, route, false)
                : new SocketLink(sockets, stream, ends, null));
  }

  @Override
  protected final void bindPort(int port) {
    if (sockets != null) {
      sockets.listen(port);
    }
  }

  @Override
  protected final void unbindPort(int port) {
    if (sockets != null) {
      sockets.stopListening(port);
    }
  }

  /** Offers the host a stream that a peer has opened. Says whether it could. */
  final boolean offer(Ends ends, Function<TcpStream, Link> newLink) {
    var facts =
        PassAcceptReq.newBuilder().setPeerAddress(ends.peerAddress()).setPeerPort(ends.peerPort());
    return offer(ends.localPort(), facts, tid -> new TcpStream(this, tid, true, newLink));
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

  public final @Nullable LinkTap tap() {
    return tap;
  }

  final Model model() {
    return parts.verbs().model();
  }

  final List<Fault> faults() {
    return faults;
  }

  EventLoop loop() {
    return parts.loop();
  }

  ModelMeters meters() {
    return parts.meters();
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
